"""The truncator: surveys text that does not fit, ranks its lines, and renders the best."""

from collections.abc import Container, Sequence

from truncation.classify.clip import clip
from truncation.classify.cues import Severity
from truncation.records.log_format import LogFormat
from truncation.records.replies import ReplyOpener, find_reply
from truncation.select.choose import choose
from truncation.select.evidence import RankedLines
from truncation.select.features import Features
from truncation.select.lines import Line, describe_lines
from truncation.select.page import Page
from truncation.select.rank import rank
from truncation.select.survey import Survey
from truncation.text.lines import GAP_LEGEND, line_ranges
from truncation.text.policy import FIRST_ONLY
from truncation.text.rendering import Highlights, RenderContext, Rendering
from truncation.text.units import counted, format_size
from truncation.times.prefix import time_in

_TRIMMED_LEGEND = "repeated prefixes left out"
_MIN_BUDGET_FOR_ERROR_SUMMARY = 800
_NEAR_LINES = 10
_MAX_HEADLINE_BYTES = 290  # not counting the marks of its cuts


class Truncator:
    """Cuts cleaned and masked text down to a budget. A `Worker` runs one in another process."""

    def __init__(
        self, budget: int, baseline: frozenset[int] = frozenset(), formats: Sequence[LogFormat] = ()
    ) -> None:
        self._survey = Survey(budget, baseline, formats)
        self._opener: ReplyOpener | None = None
        self._has_begun = False

    def feed(self, text: bytes) -> None:
        if not self._has_begun and (reply := find_reply(text)):
            self._opener = ReplyOpener(reply)
        self._has_begun = True
        for piece in self._opener.feed(text) if self._opener else [text]:
            self._survey.feed(piece)

    def finish(self, context: RenderContext, strategy: str, size: int, notice: str) -> Rendering:
        """Renders the digest. The title states `size`, in bytes, and any `notice`."""
        if opener := self._opener:
            self._survey.feed(opener.finish())
            context = context._replace(partial=context.partial or opener.note)
            notice = f"the records of {opener.name}, one a line"
        lines = describe_lines(self._survey)
        lines = [line for line in lines if line.text] if opener else lines  # the rest is filler
        return _render(self._survey, lines, context, strategy, size, notice)


def _render(
    survey: Survey, lines: list[Line], context: RenderContext, strategy: str, size: int, notice: str
) -> Rendering:
    facts = format_size(survey.total, size), notice, GAP_LEGEND
    title, footer = context.title(*facts, _TRIMMED_LEGEND), context.footer()
    if not lines:
        return Rendering(title)
    failed = bool(context.exit_code)
    ranked = _rank_lines(lines, survey, failed, listing=strategy == FIRST_ONLY and not failed)
    longest = (
        _error_summary(survey, ranked) if context.budget >= _MIN_BUDGET_FOR_ERROR_SUMMARY else ""
    )
    page = choose(ranked, strategy, context.budget - len(title + longest + footer), survey)
    title = title if page.style.tight else context.title(*facts)
    text = title + (longest and _error_summary(survey, ranked, page)) + page.text() + footer
    shown = page.lines.values()
    reports = {line.shape: line.repeats for line in shown if "progress" in line.cues}
    folded = sum(repeats - page.shapes[shape] for shape, repeats in reports.items())
    errors = tuple(line.text for line in shown if line.severity >= Severity.ERROR)
    highlights = _highlights(ranked, page.lines)
    return Rendering(
        text,
        survey.total,
        line_ranges(page.lines),
        highlights=highlights,
        folded=folded,
        errors=errors,
    )


def highlights_of(text: bytes) -> Highlights:
    """Returns the headline and key lines of a failed output that is shown whole."""
    survey = Survey(len(text))
    survey.feed(text)
    if not (lines := describe_lines(survey)):
        return Highlights()
    ranked = _rank_lines(lines, survey, failed=True, listing=False)
    return _highlights(ranked, range(1, survey.total + 1))


def _highlights(ranked: RankedLines, shown: Container[int]) -> Highlights:
    line = ranked.headline()
    headline = clip(line.text.strip().encode(), _MAX_HEADLINE_BYTES).decode() if line else ""
    return Highlights(ranked.key_lines(shown), headline)


def _rank_lines(lines: list[Line], survey: Survey, failed: bool, listing: bool) -> RankedLines:
    features = Features(lines, survey.total)
    return RankedLines(
        features, rank(features), failed=failed, listing=listing, surge_start=survey.surge_start
    )


def _error_summary(survey: Survey, ranked: RankedLines, page: Page | None = None) -> str:
    """Returns the row that counts the errors. With no page yet, it is the longest it can be."""
    errors = survey.errors.keys() - {line.shape for line in ranked.lines if not line.severity}
    if not errors:
        return ""
    qualifier, total = "", sum(survey.shape_counts.counts[shape] for shape in errors)
    if not survey.exact:
        kinds = {line.kind for line in ranked.lines if line.severity >= Severity.ERROR}
        qualifier, total = "at least ", max(total, sum(kind.count for kind in kinds))
    summary = f"{qualifier}{counted(total, 'error line')}; {_onset(ranked, min(errors))}"
    if page:
        folded = {line.kind for line in page.lines.values() if line.in_flood}
        errors -= {*page.shapes, *(shape for kind in folded for shape in kind.shapes)}
    if errors:
        summary += f"; {qualifier}{counted(len(errors), 'more distinct error')} not shown"
    return f"[{summary}]\n"


def _onset(ranked: RankedLines, first: int) -> str:
    if not (time := _time_of(ranked.lines, first)):
        return f"the first is line {first}"
    began = f"errors began at {time} (line {first})"
    surge = ranked.surge.number if ranked.surge else 0
    if surge - first > _NEAR_LINES + ranked.features.total // 100:
        later = _time_of(ranked.lines, surge)
        return f"{began}, and surged at {f'{later} (line {surge})' if later else f'line {surge}'}"
    return began


def _time_of(lines: Sequence[Line], number: int) -> str:
    """Returns the time of this line or of one just above, since a trace has none of its own."""
    near = (line for line in reversed(lines) if 0 <= number - line.number < _NEAR_LINES)
    return next(filter(None, (time_in(line.text) for line in near)), "")
