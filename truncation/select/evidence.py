"""Decides which lines are evidence, what each is worth, and which few must always be shown."""

from bisect import bisect_left
from collections.abc import Container, Iterable
from heapq import nlargest
from itertools import groupby
from math import exp, log
from operator import attrgetter

from truncation.classify.cues import Severity
from truncation.select.dominant_error import first_of_flood
from truncation.select.failures import core_of, repeated_traces_in
from truncation.select.features import Column, Features
from truncation.select.lines import FLOOD_LINES, MAX_COMMONNESS, MIN_REPEATS, Line

_CONFIDENCE = 0.8  # in the ranking's odds
_HEDGE_SHARE = 0.2  # worth shared among the distinct alarms, against 1 for the ranking
_FIRST_IN_BLOCK, _NEXT_IN_BLOCK = 0.3, 0.85  # worth that a line inherits from the one it continues
_ENDING_LINES = 40  # so many last lines are evidence whenever something went wrong
# A routine line is evidence if more heat than this reaches it: see `Features.after`.
_MIN_HEAT, _MIN_HEAT_AFTER_ERROR, _MIN_HEAT_BEFORE_ERROR = 0.2, 0.02, 0.1
_LONG_FAILURE_LINES = 60
_MAX_LIBRARY_DEPTH = log(6)  # deeper library frames of a long failure are no evidence
_TOP_FAILURES, _MAX_CORES = 5, 8
_LONG_TRACE_FRAMES = 20
_MAX_RARE_SHOWN, _MAX_FAILED_TESTS = 20, 8
_MAX_KEY_LINES = 6
_SAME_ALARM_WORDS = 6  # log lines that begin with so many equal words are one alarm
_RECURRENCE_WEIGHT = 1.5  # how much more an error that recurs counts for in a headline
_CAUSES = frozenset({"exception", "cause"})
_SUMMARY_CUES = frozenset({"trace_start", "verdict", "tally"})  # they say that it failed, not why


class RankedLines:
    """An output's lines with their scores. An index is a position in `lines`.

    `worth` holds the lines that are evidence, by index, each with the value of showing it.
    """

    def __init__(
        self,
        features: Features,
        scores: Column,
        *,
        failed: bool,
        listing: bool,
        surge_start: int = 0,
    ) -> None:
        """Weighs the lines. In a `listing`, such as search results, alarms are mostly data."""
        self.features = features
        self.lines = features.lines
        self.listing = listing
        self._failed = failed
        self._scores = scores
        self._failures = {index: failure for failure in features.failures for index in failure}
        self.repeated_traces = repeated_traces_in(self.lines, features.failures)
        self._firsts = {line.shape: n for n, line in reversed(list(enumerate(self.lines)))}
        self.worth = self._estimate_worth(self._errors() if listing else self._near_alarms(failed))
        self._alarms = [
            n
            for n in self.best_first(self.worth)
            if self.lines[n].severity and not self.lines[n].in_baseline
        ]
        self._credit_originals()
        self.known_surge = surge_start  # by a finding, which goes by times and not by lines
        self.surge = self._find_surge(surge_start)

    def head_of(self, index: int) -> Line:
        """Returns the first line of the failure that this line is part of, or the line itself."""
        return self.lines[self._failures.get(index, [index])[0]]

    def cores(self) -> list[list[Line]]:
        """Returns the core of the likeliest failure of several lines, then of buried ones."""
        indexes = map(self._original, self._alarms)
        # The first of a shape may be no alarm: "Task 0 failed" reads as a count.
        failures = list(dict.fromkeys(filter(None, map(self._failures.get, indexes))))
        likeliest = [failure for failure in failures[:_TOP_FAILURES] if len(failure) > 1][:1]
        long = list(filter(self._is_buried, failures))[:_MAX_CORES]
        blocks = (
            [self.lines[n] for n in one if n not in self.repeated_traces]
            for one in likeliest + long
        )
        return list(map(core_of, blocks))

    def best_first(self, indexes: Iterable[int]) -> list[int]:
        return sorted(indexes, key=self._scores.__getitem__, reverse=True)

    def essential(self) -> list[Line]:
        """Returns the worst line, the likeliest error, the last line, and any surge's start."""
        errors = sorted(self._at_least(Severity.ERROR), key=lambda line: "trace_start" in line.cues)
        worst = [*self._at_least(Severity.CRITICAL)[:1], *map(self._root_cause, errors[:1])]
        ends = self._non_blank()[:1] if self.listing else self._non_blank()[-1:]
        return [*map(self._first_like, worst), *ends, *filter(None, [self.surge])]

    def expected(self) -> list[Line]:
        """Returns what an engineer looks for: the start, the end, the commonest and the rare."""
        errors = sorted(self._at_least(Severity.ERROR), key=attrgetter("number"))
        floods = [line for line in self._at_least(Severity.WARNING) if line.repeats > FLOOD_LINES]
        tests = [line for line in errors if "test_failed" in line.cues]
        rare = self._rare_lines()
        return [
            *[line for line in rare if self.surge and line.number < self.surge.number][-1:],
            *errors[:1],
            *[line for line in errors if "tally" in line.cues][-1:],
            *[line for line in errors if "verdict" in line.cues][-1:],
            *map(self._first_like, nlargest(1, floods, attrgetter("repeats"))),
            *self._at_least(Severity.CRITICAL)[1:2],
            *(tests if len(tests) <= _MAX_FAILED_TESTS else ()),
            *self._failed_step(),
            *[line for line in self._non_blank()[:1] if not line.is_background],
            *rare,
            *self._non_blank()[:1],
        ]

    def key_lines(self, shown: Container[int]) -> tuple[int, ...]:
        """Returns a shown line's number for each distinct alarm, but for a trace's heading."""
        best: dict[str, int] = {}
        worst = [n for n in self._alarms if self.lines[n].severity >= Severity.CRITICAL][:1]
        for index in [*worst, *self._alarms]:
            line = self.lines[index]
            line = line if line.number in shown else self.lines[self._original(index)]
            if line.number in shown and "trace_start" not in line.cues:
                words = self.features.line_words[index].split()
                best.setdefault(
                    " ".join(words[: _SAME_ALARM_WORDS if line.timed else None]), line.number
                )
        ending = [
            line.number for line in self._non_blank()[-1:] if self._failed and line.number in shown
        ]
        return tuple(sorted(list(best.values())[:_MAX_KEY_LINES]) or ending)

    def headline(self) -> Line | None:
        """Returns the likeliest error that gives a cause. Each repeat makes one likelier."""

        def headline_score(index: int) -> tuple[bool, bool, float]:
            line = self.lines[index]
            names_cause = not line.cues.isdisjoint(_CAUSES)
            repeats = line.kind.count if line.in_flood else line.repeats
            recurs = line.is_foldable or line.in_flood or names_cause
            bonus = _RECURRENCE_WEIGHT * (recurs * log(repeats) + names_cause)
            explains = line.cues.isdisjoint(_SUMMARY_CUES)
            return line.severity >= Severity.ERROR, explains, self._scores[index] + bonus

        if self._alarms and (self._failed or self._at_least(Severity.ERROR)):
            return self.lines[max(self._alarms, key=headline_score)]
        return self._non_blank()[-1] if self._failed and self._non_blank() else None

    def _find_surge(self, surge_start: int) -> Line | None:
        """Returns where errors surged: at a new kind of error, or where old ones sped up."""
        errors = {line.number: line for line in self._at_least(Severity.ERROR)}
        if surge_start in errors:
            return errors[surge_start]
        flood = first_of_flood({line.kind for line in errors.values()})
        return errors.get(flood or 0)

    def _errors(self) -> list[int]:
        return [n for n, line in enumerate(self.lines) if line.severity >= Severity.ERROR]

    def _near_alarms(self, failed: bool) -> list[int]:
        columns = self.features.columns
        ending = self.features.total - (_ENDING_LINES if failed or any(columns["error"]) else 0)
        has_baseline = any(line.in_baseline for line in self.lines)

        def is_evidence(index: int, line: Line) -> bool:
            if line.severity or (has_baseline and not (line.in_baseline or line.is_background)):
                return True
            if "library" in line.cues and len(self._failures.get(index, ())) > _LONG_FAILURE_LINES:
                return (
                    0
                    < max(columns["depth_in_trace"][index], columns["height_in_trace"][index])
                    < _MAX_LIBRARY_DEPTH
                )
            if line.is_background:
                return any(
                    other.severity >= Severity.ERROR and other.kind.count < MIN_REPEATS
                    for other in self.lines[max(0, index - 1) : index + 3]
                    if -1 <= other.number - line.number <= 2
                )
            return (
                line.number > ending
                or columns["after_error"][index] > _MIN_HEAT_AFTER_ERROR
                or columns["before_error"][index] > _MIN_HEAT_BEFORE_ERROR
                or columns["after_alarm"][index] > _MIN_HEAT
                or columns["before_verdict"][index] > _MIN_HEAT
            )

        return [
            index
            for index, line in enumerate(self.lines)
            if line.message and not line.superseded and is_evidence(index, line)
        ]

    def _estimate_worth(self, indexes: list[int]) -> dict[int, float]:
        """Returns the ranking's odds, hedged in case it has backed the wrong failure."""
        lines, top = self.lines, max(self._scores)
        worth = {n: exp((self._scores[n] - top) * _CONFIDENCE) for n in indexes}
        heads: dict[str, int] = {}
        for index in self.best_first(indexes):
            if lines[index].severity and not lines[index].in_baseline:
                heads.setdefault(self.features.line_words[index], index)
        shares = {
            n: worth[n] ** 0.5 * 2 ** lines[n].severity * self.features.similar[n] ** 0.15
            for n in heads.values()
        }
        scale = _HEDGE_SHARE * sum(worth.values()) / (sum(shares.values()) or 1)
        for index in indexes:
            worth[index] += scale * shares.get(index, 0.0)
            if index - 1 in worth and lines[index].continues(lines[index - 1]):
                inherited = _FIRST_IN_BLOCK if lines[index - 1].severity else _NEXT_IN_BLOCK
                worth[index] = max(worth[index], inherited * worth[index - 1])
        self._favour_application_frames(worth)
        return worth

    def _favour_application_frames(self, worth: dict[int, float]) -> None:
        """Raises the application's frames, however deep, in a trace that is mostly libraries."""
        for in_trace, run in groupby(range(len(self.lines)), lambda n: self.lines[n].in_trace):
            trace = list(run) if in_trace else []
            own = [n for n in trace if "library" not in self.lines[n].cues]
            if len(trace) - len(own) > max(_LONG_TRACE_FRAMES, len(own)):
                failure = max(worth.get(n, 0.0) for n in (trace[0] - 1, *trace, trace[-1] + 1))
                for count, index in enumerate(n for n in own if n in worth):
                    worth[index] = max(worth[index], failure * _NEXT_IN_BLOCK**count)

    def _is_buried(self, failure: range) -> bool:
        """Whether its few lines that matter stand among far more library frames."""
        libraries = sum("library" in self.lines[index].cues for index in failure)
        return len(failure) > _LONG_FAILURE_LINES and libraries * 4 > len(failure) * 3

    def _original(self, index: int) -> int:
        if index in self.repeated_traces:
            return self.repeated_traces[index]
        return self._firsts[self.lines[index].shape] if self.lines[index].is_foldable else index

    def _credit_originals(self) -> None:
        """Moves a repeat's worth to where it first stood, next to whatever set it off."""
        for index in list(self.worth):
            if (first := self._original(index)) != index:
                self.worth[first] = max(self.worth.get(first, 0.0), self.worth.pop(index))

    def _at_least(self, severity: Severity) -> list[Line]:
        return [self.lines[n] for n in self._alarms if self.lines[n].severity >= severity]

    def _non_blank(self) -> list[Line]:
        return [line for line in self.lines if line.message]

    def _place_of(self, line: Line) -> int:
        return bisect_left(self.lines, line.number, key=attrgetter("number"))

    def _root_cause(self, line: Line) -> Line:
        block = (self.lines[index] for index in reversed(self._failures[self._place_of(line)]))
        return next((other for other in block if "cause" in other.cues and other.severity), line)

    def _first_like(self, line: Line) -> Line:
        index = self._place_of(line)
        return self.lines[
            self._firsts[line.shape] if line.repeats >= MIN_REPEATS else self._original(index)
        ]

    def _failed_step(self) -> list[Line]:
        """Returns the last command before the likeliest error, unless a gap may hide one."""
        for error in self._at_least(Severity.ERROR)[:1]:
            above = [line for line in self.lines if line.number < error.number]
            for distance, line in enumerate(reversed(above), 1):
                if line.number != error.number - distance:
                    break
                if "command" in line.cues:
                    return [line]
        return []

    def _rare_lines(self) -> list[Line]:
        """Returns the few lines that stand out, where nearly all repeat a few shapes."""
        usual = max(
            [
                self.features.total,
                *(line.commonness for line in self.lines if line.commonness < MAX_COMMONNESS),
            ]
        )
        rare = [
            line
            for line in self._non_blank()
            if line.number == line.shape and line.repeats < MIN_REPEATS and not line.in_baseline
            if line.commonness * 20 < usual and not line.in_trace and line.kind.count <= FLOOD_LINES
        ]
        rare.sort(key=attrgetter("commonness"))
        if len(rare) > _MAX_RARE_SHOWN:  # start-up is full of one-off lines; later ones are events
            rare = [line for line in rare if line.number > self.features.total // 20]
        if len(rare) > _MAX_RARE_SHOWN:
            rare = [line for line in rare if line.commonness <= 8 * rare[0].commonness]
        return rare if len(rare) <= _MAX_RARE_SHOWN else []
