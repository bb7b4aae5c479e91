"""Chooses the lines to show: the essential ones, then evidence, then as the strategy says."""

from collections import Counter
from collections.abc import Collection, Sequence
from heapq import heapify, heappop, heappush
from itertools import chain, zip_longest
from operator import attrgetter

from truncation.findings.log_findings import LogFindings
from truncation.select.evidence import RankedLines
from truncation.select.lines import FLOOD_LINES, MIN_REPEATS, Line
from truncation.select.page import Page, PageStyle
from truncation.select.survey import Survey
from truncation.text.policy import FIRST_LAST, FIRST_ONLY, LAST_ONLY

_FULL_STYLE = PageStyle(width=700, tight=False)
_TIGHT_STYLE = PageStyle(width=300, tight=True)
_HEAD_SHARE = {FIRST_ONLY: 1.0, FIRST_LAST: 0.2, LAST_ONLY: 0.0}
_SIMILAR_DISCOUNT = 0.93  # a line's worth is multiplied by this for each like it that is shown
_ISOLATED_DISCOUNT = 0.3  # and a routine line's by this, with no shown line near it
_MIN_CHARS_FOR_CORE, _MIN_CHARS_FOR_EXPECTED = 800, 400
_MAX_PER_KIND, _MAX_FLOOD_EXAMPLES = 12, 3
_READABLE_WIDTH, _LARGE_BUDGET = 160, 4_000
_MAX_MISSES = 20  # lines of evidence that do not fit, before no more are tried
_MAX_RARE_COMMONNESS = 100
_MAX_BACKGROUND_EXAMPLES = 2  # of one kind of routine record, at the ends
_MAX_EXAMPLES = 3  # of one shape of record
_MAX_PER_STATUS, _MAX_ALARM_EXAMPLES = 4, 2  # in a service's log
_MAX_BACKGROUND_LINES = 20  # lines of the output's usual kind that the two ends may hold


def choose(
    ranked: RankedLines, strategy: str, budget: int, survey: Survey, found: LogFindings
) -> Page:
    """Returns a page within `budget`. Lines are trimmed only if the evidence does not fit whole."""
    for style in _FULL_STYLE, _TIGHT_STYLE:
        width = max(20, min(style.width, budget // 4))
        style = style._replace(width=width, listing=ranked.listing, routine=found.is_routine)
        page = Page(ranked.features.total, budget, style, survey)
        _add_essentials(page, ranked, [finding.line for finding in found.findings])
        if _add_evidence(page, ranked, reserve=page.remaining * 2 // 3 if ranked.listing else 0):
            break
    _close_small_gaps(page, ranked.lines)
    if not ranked.listing:
        _widen(page, ranked, reserve=page.remaining // 2)
        _add_variety(page, ranked, reserve=page.remaining // 2)
    if (share := _HEAD_SHARE[strategy]) > 0:
        _add_end(page, ranked, 1, share, reserve=round(page.remaining * (1 - share)))
    if share < 1:
        _add_end(page, ranked, -1, 1 - share, reserve=0)
    _close_small_gaps(page, ranked.lines)
    _widen(page, ranked, reserve=0)
    return page


def _add_essentials(page: Page, ranked: RankedLines, cited: Collection[int]) -> None:
    essential, cores = ranked.essential(), ranked.cores()
    for line in essential:
        page.add(line)
    for line in essential:
        if line.severity and line.number in page.lines:
            page.widen(line, min(_READABLE_WIDTH, page.style.width + page.remaining))
    reserve = _reserve(page, min_spend=_MIN_CHARS_FOR_CORE)
    for line in chain(*cores[:1]):
        page.add(line, reserve)
    by_number = {line.number: line for line in ranked.lines if line.number in cited}
    for number in filter(by_number.__contains__, cited):  # a finding's line, for a model to cite
        page.add(by_number[number], reserve=page.remaining // 2)
    reserve = _reserve(page, min_spend=_MIN_CHARS_FOR_EXPECTED)
    for line in ranked.expected():
        if line.shape not in page.shapes:
            page.add(line, reserve)
    reserve = page.remaining // 2 if page.remaining > _LARGE_BUDGET else page.remaining
    for line in filter(None, chain(*zip_longest(*cores[1:]))):
        page.add(line, reserve)


def _reserve(page: Page, min_spend: int) -> int:
    """Returns what to keep for later: three quarters, unless a quarter is under `min_spend`."""
    return max(0, min(page.remaining - min_spend, page.remaining * 3 // 4))


def _add_evidence(page: Page, ranked: RankedLines, reserve: int) -> bool:
    """Adds lines by their worth for each character. Returns whether all the evidence fitted."""
    lines, worth, line_words = ranked.lines, ranked.worth, ranked.features.line_words
    messages = {line.message.strip() for line in page.lines.values()}
    similar: Counter[str] = Counter()

    def rate(index: int) -> float:
        value = worth[index] * _SIMILAR_DISCOUNT ** similar[line_words[index]]
        if not lines[index].severity and not page.is_near(lines[index], 2):
            value *= _ISOLATED_DISCOUNT
        return -value / max(10, page.cost(lines[index]))

    # Each starts at about the best rate that it can have, and is looked at closely when it leads.
    queue = [(-value / (10 + min(len(lines[n].message), 100)), n) for n, value in worth.items()]
    heapify(queue)
    misses = 0
    while queue and misses < (_MAX_MISSES if page.style.tight else 1):
        _, index = heappop(queue)
        line, words = lines[index], line_words[index]
        if (
            line.number in page.lines
            or _has_enough_of_kind(page, line)
            or _is_repeat(page, line, messages)
            or _is_padding(page, line)
        ):
            continue
        if not line.severity and _is_in_folded_failure(page, ranked, index):
            continue
        if queue and (now := rate(index)) > queue[0][0]:
            heappush(queue, (now, index))
        elif page.add(line, reserve):
            messages.add(line.message.strip())
            similar[words] += 1
            for neighbour in range(index - 2, index + 3):  # these have just become cheaper
                if neighbour in worth and lines[neighbour].number not in page.lines:
                    heappush(queue, (rate(neighbour), neighbour))
        else:
            misses += 1
    return not misses


def _has_enough_of_kind(page: Page, line: Line) -> bool:
    if line.in_flood and line.severity:
        return page.kinds[line.kind] >= _MAX_FLOOD_EXAMPLES
    many = FLOOD_LINES if line.in_trace or line.is_background else 4 * FLOOD_LINES
    return page.kinds[line.kind] >= _MAX_PER_KIND and line.kind.count > many


def _is_in_folded_failure(page: Page, ranked: RankedLines, index: int) -> bool:
    head = ranked.head_of(index)
    return bool(head.severity) and head.number not in page.lines and _has_enough_of_kind(page, head)


def _is_repeat(page: Page, line: Line, messages: set[str]) -> bool:
    if line.shape not in page.shapes:
        return False
    if line.is_foldable or line.message.strip() in messages:
        return True
    return line.repeats > FLOOD_LINES and (
        page.shapes[line.shape] >= MIN_REPEATS or not page.is_near(line, 1)
    )


def _is_padding(page: Page, line: Line) -> bool:
    """Whether it is a lone blank, or one more record like some that are shown."""
    if not line.text.strip():
        return line.number < page.total and not page.is_near(line, 1)
    if page.style.listing or line.in_trace or not line.timed:
        return False
    shown = page.shapes.get(line.shape, 0) if line.repeats >= MIN_REPEATS else 0
    if not page.style.routine:
        return shown >= _MAX_EXAMPLES and line.cues.isdisjoint(("location", "test_failed"))
    if line.severity:
        return shown >= _MAX_ALARM_EXAMPLES
    return bool(shown or (line.status and page.statuses[line.status] >= _MAX_PER_STATUS))


def _close_small_gaps(page: Page, lines: Sequence[Line]) -> None:
    """Adds the short lines that cost less than the marker that stands for them."""
    for line in lines:
        if len(line.message) < 20 and page.is_near(line, 1) and not _is_padding(page, line):
            page.add(line, reserve=page.remaining)


def _widen(page: Page, ranked: RankedLines, reserve: int) -> None:
    shown = [n for n, line in enumerate(ranked.lines) if line.number in page.lines]
    for index in ranked.best_first(shown):
        line = ranked.lines[index]
        if line.severity or len(shown) < 10 or line.number == page.total:
            page.widen(line, page.style.width + max(0, page.remaining - reserve) // 2)


def _add_variety(page: Page, ranked: RankedLines, reserve: int) -> None:
    """Adds one line of each kind, which says more than a run does where lines mostly repeat."""
    shown, kinds = set(), dict[object, Line]()
    for line in ranked.lines:
        is_common = line.commonness > _MAX_RARE_COMMONNESS or line.kind.count > FLOOD_LINES
        kind = line.kind if is_common else line.shape
        if line.number in page.lines:
            shown.add(kind)
        informative = line.kind.count >= MIN_REPEATS or line.commonness * 20 < page.total
        if informative and line.message[:1].strip() and not (line.superseded or line.in_trace):
            kinds.setdefault(kind, line)
    if len(kinds) * 4 > page.total:
        return
    others = [line for kind, line in kinds.items() if kind not in shown]
    others.sort(key=attrgetter("kind.count"), reverse=True)
    common = [line for line in others[:8] if line.kind.count >= MIN_REPEATS]
    for line in common + sorted(others, key=lambda line: (line.commonness, line.repeats)):
        has_room = page.remaining - reserve > min(len(line.message), 100)
        if has_room and line.shape not in page.shapes and not _is_padding(page, line):
            page.add(line, reserve)


def _add_end(page: Page, ranked: RankedLines, step: int, share: float, reserve: int) -> None:
    """Adds lines from one end, until the budget is spent or they only repeat themselves."""
    lines, start = ranked.lines, 1 if step > 0 else page.total
    usual = 0
    same: Counter[str] = Counter()
    for distance, index in enumerate(range(len(lines))[::step]):
        line = lines[index]
        same[line.message] += 1
        many = FLOOD_LINES if line.message else 10 * FLOOD_LINES
        overused = same[line.message] > 2 and line.repeats > many
        if line.superseded or overused or (line.is_foldable and line.shape in page.shapes):
            continue
        if _is_padding(page, line):
            usual += 1
            continue
        if not ranked.listing:
            if (
                line.is_background
                and line.timed
                and page.kinds[line.kind] >= _MAX_BACKGROUND_EXAMPLES
            ):
                continue
            if index in ranked.repeated_traces or _is_in_folded_failure(page, ranked, index):
                continue
            usual += bool(line.message) and (line.is_background or line.kind.count * 8 > len(lines))
        if abs(line.number - start) != distance or usual > _MAX_BACKGROUND_LINES * share:
            return
        if not page.add(line, reserve):
            return
