"""The rows of a digest that sum an output up: its errors, its background and its fields."""

from collections.abc import Sequence

from truncation.classify.cues import Severity
from truncation.findings.log_findings import LogFindings
from truncation.select.evidence import RankedLines
from truncation.select.lines import Line
from truncation.select.page import Page
from truncation.select.survey import Survey
from truncation.text.units import counted
from truncation.text.wording import first_few
from truncation.times.prefix import time_in

_NEAR_LINES = 10
_MAX_FIELDS = 24


def overview_rows(survey: Survey, found: LogFindings, budget: int) -> str:
    """Returns those that fit of the rows on assumptions, background and fields."""
    has_times = found.findings or found.overview
    notes = [f"Note: {note}" for note in survey.records.reader.time_notes if has_times]
    rows = ""
    for text in filter(None, (*notes, *found.overview, _fields(survey, found), found.first_seen)):
        row = f"[{' '.join(text.split())}]\n"
        rows += row if len(rows + row) <= budget else ""
    return rows


def _fields(survey: Survey, found: LogFindings) -> str:
    wrappers = [name for name in survey.records.envelopes.names if not name.startswith("__")]
    names = list(dict.fromkeys([*found.fields, *wrappers]))
    return f"Fields to query: {first_few(names, _MAX_FIELDS)}" if names else ""


def error_summary(
    survey: Survey, ranked: RankedLines, found: LogFindings, page: Page | None = None
) -> str:
    """Returns the row that counts the errors. With no page yet, it is the longest it can be."""
    errors = survey.errors.keys() - {line.shape for line in ranked.lines if not line.severity}
    if not errors:
        return ""
    qualifier, total = "", sum(survey.shape_counts.counts[shape] for shape in errors)
    if not survey.exact and survey.counts_all:
        total = survey.profile.errors.total
    elif not survey.exact:
        kinds = {line.kind for line in ranked.lines if line.severity >= Severity.ERROR}
        qualifier, total = (
            "at least ",
            max(total, survey.profile.errors.total, sum(kind.count for kind in kinds)),
        )
    onset = _onset(ranked, found.first_error or min(errors), found.is_first_error_usual)
    summary = f"{qualifier}{counted(total, 'error line')}; {onset}"
    if page:
        folded = {line.kind for line in page.lines.values() if line.in_flood}
        errors -= {*page.shapes, *(shape for kind in folded for shape in kind.shapes)}
    if errors:
        hidden = counted(len(errors), "more distinct error")
        summary += f"; {'' if survey.exact else 'at least '}{hidden} not shown"
    return f"[{summary}]\n"


def _onset(ranked: RankedLines, first: int, is_usual: bool) -> str:
    if not (time := _time_of(ranked.lines, first)):
        return f"the first is line {first}"
    began = f"errors began at {time} (line {first})"
    began = f"errors come throughout, from {time} (line {first})" if is_usual else began
    surge = ranked.surge.number if ranked.surge else 0
    is_later = surge and (surge > first or surge == ranked.known_surge)
    if is_later and abs(surge - first) > _NEAR_LINES + ranked.features.total // 100:
        later = _time_of(ranked.lines, surge)
        return f"{began}, and surged at {f'{later} (line {surge})' if later else f'line {surge}'}"
    return began


def _time_of(lines: Sequence[Line], number: int) -> str:
    """Returns the time of this line or of one just above, since a trace has none of its own."""
    near = (line for line in reversed(lines) if 0 <= number - line.number < _NEAR_LINES)
    return next(filter(None, (time_in(line.text) for line in near)), "")
