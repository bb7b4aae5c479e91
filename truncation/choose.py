"""Spends a budget: first on what must show, then on evidence, then as the strategy says."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from heapq import heapify, heappop, heappush, nlargest
from itertools import chain
from math import exp, log
from operator import attrgetter

from truncation.cues import Severity
from truncation.features import Column, Signals
from truncation.lines import Line
from truncation.page import FOLD, Page, Style
from truncation.policy import FIRST_LAST, FIRST_ONLY, LAST_ONLY

_ROOMY = Style(width=700, tight=False)
_TIGHT = Style(width=300, tight=True)
_HEAD_SHARE = {FIRST_ONLY: 1.0, FIRST_LAST: 0.2, LAST_ONLY: 0.0}
_SHARPNESS = 0.85
_ALIKE = 0.85  # what a line keeps of its worth for each like it that is already shown
_HEDGE = 0.3
_HEDGE_SHARP = 0.4
_SEV = 2
_FL = 0.15
_FLOOD = 50
_MOST_ODD = 20
_ADRIFT = 0.3
_MOST_ALIKE = 12
_ENDING = 40  # the last lines are evidence whenever something went wrong
_RUN = 24  # routine lines of one shape that an end may hold


class Chooser:
    def __init__(self, signals: Signals, scores: Column, strategy: str, failed: bool) -> None:
        self._signals = signals
        self._lines = signals.lines
        self._scores = scores
        self._strategy = strategy
        self._listing = strategy == FIRST_ONLY and not failed
        self._evidence = self._find_evidence(failed)
        self._worth = self._appraise()

    def choose(self, room: int, latest: Mapping[int, bytes]) -> Page:
        """Lines stand in full if the evidence fits so, and are trimmed if it does not."""
        for style in _ROOMY, _TIGHT:
            style = style._replace(width=max(20, min(style.width, room // 4)))
            page = Page(self._signals.total, room, style, latest)
            self._add_essentials(page)
            if self._add_evidence(page, page.room * 2 // 3 if self._listing else 0):
                break
        self._close_small_gaps(page)
        if not self._listing:
            self._widen(page, page.room // 2)
            self._add_variety(page, page.room // 2)
        self._add_ends(page)
        self._close_small_gaps(page)
        self._widen(page, 0)
        return page

    def key_lines(self, shown: Container[int]) -> tuple[int, ...]:
        best: dict[str, int] = {}
        for place in self._by_score(self._evidence):
            line = self._lines[place]
            if line.severity and line.number in shown:
                best.setdefault(self._signals.wordings[place], line.number)
        return tuple(sorted(list(best.values())[:6]))

    def _find_evidence(self, failed: bool) -> list[int]:
        own, total = self._signals.own, self._signals.total
        if self._listing:
            return [n for n, line in enumerate(self._lines) if line.severity >= Severity.ERROR]
        failed = failed or any(own["error"])
        has_baseline = any(line.known for line in self._lines)
        return [
            place
            for place, line in enumerate(self._lines)
            if line.message
            and not line.superseded
            and not ("library" in line.cues and own["depth_in_trace"][place] > log(40))
            and (
                line.severity
                or own["after_error"][place] > 0.02
                or own["before_error"][place] > 0.1
                or own["after_trouble"][place] > 0.2
                or own["before_verdict"][place] > 0.2
                or (failed and line.number > total - _ENDING)
                or (has_baseline and not line.known)
            )
        ]

    def _appraise(self) -> dict[int, float]:
        """Each line's chance by the ranking, and a share for each distinct trouble in case it errs."""
        lines, top = self._lines, max(self._scores)
        worth = {n: exp((self._scores[n] - top) * _SHARPNESS) for n in self._evidence}
        heads: dict[str, int] = {}
        for place in self._by_score(self._evidence):
            if lines[place].severity and not lines[place].known:
                heads.setdefault(self._signals.wordings[place], place)
        shares = {
            n: exp((self._scores[n] - top) * _HEDGE_SHARP)
            * _SEV ** lines[n].severity
            * self._signals.alike[n] ** _FL
            for n in heads.values()
        }
        scale = _HEDGE * sum(worth.values()) / (sum(shares.values()) or 1)
        return {n: value + scale * shares.get(n, 0.0) for n, value in worth.items()}

    def _add_essentials(self, page: Page) -> None:
        """What no ranking may lose: the ends, the worst and first errors, and what is rare."""
        floor = page.room * 3 // 4
        written = [line for line in self._lines if line.message.strip()]
        troubles = [self._lines[n] for n in self._by_score(self._evidence)]
        troubles = [line for line in troubles if line.severity and not line.known]
        critical = [line for line in troubles if line.severity == Severity.CRITICAL]
        errors = [line for line in troubles if line.severity >= Severity.ERROR]
        for line in [*critical[:1], *errors[:1]]:
            page.add(line if line.repeats < FOLD else self._first_like(line))
        for line in written[:1] if self._listing else written[-1:]:
            page.add(line)
        errors.sort(key=attrgetter("number"))
        endings = [
            [line for line in errors if cue in line.cues][-1:] for cue in ("tally", "verdict")
        ]
        floods = [line for line in troubles if line.repeats > _FLOOD]
        flood = map(self._first_like, nlargest(1, floods, attrgetter("repeats")))
        for line in chain(
            errors[:1], *endings, flood, critical[1:2], written[:1], self._oddities()
        ):
            if line.shape not in page.shapes and page.room - page.cost(line) > floor:
                page.add(line)

    def _first_like(self, line: Line) -> Line:
        return next(other for other in self._lines if other.shape == line.shape)

    def _oddities(self) -> list[Line]:
        """The few lines that stand out, where nearly all are repeats of a few templates."""
        rare = [
            line
            for line in self._lines
            if line.number == line.shape and line.repeats < FOLD and line.message and not line.known
            if line.crowd * 20 < self._signals.total
        ]
        rare.sort(key=attrgetter("crowd"))
        odd = [line for line in rare if line.crowd <= 16 * rare[0].crowd]
        return rare[:_MOST_ODD] if len(odd) <= _MOST_ODD else []

    def _add_evidence(self, page: Page, floor: int) -> bool:
        """Takes the most worth for each character. Says whether all the evidence fitted."""
        lines, wordings, worth = self._lines, self._signals.wordings, self._worth
        said = {line.message.strip() for line in page.lines.values()}
        alike: Counter[str] = Counter()

        def rate(place: int) -> float:
            line = lines[place]
            value = worth[place] * _ALIKE ** alike[wordings[place]]
            if not line.severity and not page.is_near(line, 2):
                value *= _ADRIFT
            return -value / max(10, page.cost(line))

        queue = [(-value / (10 + min(len(lines[n].message), 100)), n) for n, value in worth.items()]
        heapify(queue)
        misses = 0
        while queue and misses < (20 if page.style.tight else 1):
            _, place = heappop(queue)
            line = lines[place]
            if line.number in page.lines or self._is_repeat(page, line, said):
                continue
            if alike[wordings[place]] >= _MOST_ALIKE and self._signals.alike[place] > 200:
                continue
            if queue and (now := rate(place)) > queue[0][0]:
                heappush(queue, (now, place))
            elif page.room - page.cost(line) < floor:
                misses += 1
            else:
                page.add(line)
                said.add(line.message.strip())
                alike[wordings[place]] += 1
                for neighbour in worth.keys() & range(
                    place - 2, place + 3
                ):  # these just got cheaper
                    heappush(queue, (rate(neighbour), neighbour))
        return not misses

    def _is_repeat(self, page: Page, line: Line, said: set[str]) -> bool:
        if line.shape not in page.shapes:
            return False
        if line.message.strip() in said:
            return True
        beside = page.is_near(line, 1)
        return line.repeats > _FLOOD and (
            line.severity > 0 or not beside or page.shapes[line.shape] >= FOLD
        )

    def _close_small_gaps(self, page: Page) -> None:
        for line in self._lines:
            beside = page.is_near(line, 1)
            if beside and line.number not in page.lines and page.cost(line) <= 0:
                page.add(line)

    def _widen(self, page: Page, floor: int) -> None:
        shown = [n for n, line in enumerate(self._lines) if line.number in page.lines]
        for place in self._by_score(shown):
            line = self._lines[place]
            if line.severity or len(shown) < 10:
                page.widen(line, page.style.width + max(0, page.room - floor) // 2)

    def _add_variety(self, page: Page, floor: int) -> None:
        """Where lines mostly repeat, one of each kind says more than a stretch of them does."""
        kinds: dict[str, Line] = {}
        for line, words in zip(self._lines, self._signals.wordings, strict=True):
            if line.message.strip() and not (line.superseded or line.in_trace):
                kinds.setdefault(words if line.crowd > 100 else str(line.shape), line)
        if len(kinds) * 4 > self._signals.total:
            return
        commonest = sorted(kinds.values(), key=lambda line: -line.repeats)
        for line in [*commonest[:8], *commonest[:7:-1]]:
            if line.shape not in page.shapes and page.room - page.cost(line) >= floor:
                page.add(line)

    def _add_ends(self, page: Page) -> None:
        share = _HEAD_SHARE[self._strategy]
        if share:
            self._add_run(page, self._lines, 1, round(page.room * (1 - share)), share)
        if share < 1:
            self._add_run(page, self._lines[::-1], self._signals.total, 0, 1 - share)

    def _add_run(
        self, page: Page, lines: Sequence[Line], start: int, floor: int, share: float
    ) -> None:
        """Lines from one end, until the room is spent or they only repeat themselves."""
        taken: Counter[int] = Counter()
        same: Counter[str] = Counter()
        for distance, line in enumerate(lines):
            folded = line.severity and line.repeats >= FOLD and line.shape in page.shapes
            if line.superseded or (folded and not self._listing):
                continue
            taken[line.shape] += bool(line.message)
            same[line.message] += 1
            if same[line.message] > FOLD and line.message == lines[distance - 1].message:
                continue
            if abs(line.number - start) != distance:
                return
            if (
                taken[line.shape] > _RUN * share
                and not self._listing
                and line.repeats * 10 > self._signals.total
            ):
                return
            if line.number not in page.lines and page.room - page.cost(line) < floor:
                return
            page.add(line)

    def _by_score(self, places: Iterable[int]) -> list[int]:
        return sorted(places, key=self._scores.__getitem__, reverse=True)
