"""The truncator: surveys text that does not fit, ranks its lines, and renders the best."""

from collections.abc import Container, Sequence

from truncation.classify.clip import clip
from truncation.classify.cues import Severity
from truncation.findings.log_findings import LogFindings, find_in_log
from truncation.profile.sampled_log import SampledLog
from truncation.records.log_format import LogFormat
from truncation.records.replies import ReplyOpener, find_reply
from truncation.select.choose import choose
from truncation.select.evidence import RankedLines
from truncation.select.features import Features
from truncation.select.lines import Line, describe_lines
from truncation.select.rank import rank
from truncation.select.summary_rows import error_summary, overview_rows
from truncation.select.survey import Survey
from truncation.text.finding import Finding, strongest
from truncation.text.lines import GAP_LEGEND, line_ranges
from truncation.text.policy import FIRST_ONLY
from truncation.text.rendering import Highlights, RenderContext, Rendering
from truncation.text.units import format_size

_TRIMMED_LEGEND = "repeated prefixes left out"
_MIN_BUDGET_FOR_ERROR_SUMMARY = 800
_FINDINGS_SHARE, _OVERVIEW_SHARE = 4, 12  # each is sure of one part in so many of the budget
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
        survey = self._survey
        if opener := self._opener:
            survey.feed(opener.finish())
            context = context._replace(partial=context.partial or opener.note)
            notice = f"the records of {opener.name}, one a line"
        elif survey.records.envelopes.names:
            notice = "shown without their JSON envelopes"
        survey.finish()
        found = _find(survey) if context.wants_findings else LogFindings()
        findings = strongest(found.findings, context.budget // _FINDINGS_SHARE)
        cited = [finding.line for finding in findings]
        lines = describe_lines(survey, [*cited, found.first_error, found.surge])
        lines = [line for line in lines if line.text] if opener else lines  # the rest is filler
        facts = format_size(survey.total, size), notice, GAP_LEGEND
        if not lines:
            return Rendering(context.title(*facts))
        return _render(survey, lines, found._replace(findings=findings), context, strategy, facts)


def _find(survey: Survey) -> LogFindings:
    if not (survey.records.reader.format_names or survey.profile.statuses):
        return LogFindings()
    return find_in_log(SampledLog(survey.profile, survey.records.reader))


def _render(
    survey: Survey,
    lines: list[Line],
    found: LogFindings,
    context: RenderContext,
    strategy: str,
    facts: tuple[str, ...],
) -> Rendering:
    title, footer = context.title(*facts, _TRIMMED_LEGEND), context.footer()
    failed = bool(context.exit_code)
    ranked = _rank_lines(lines, survey, failed, strategy == FIRST_ONLY and not failed, found.surge)
    opening = "".join(finding.row for finding in found.findings)
    has_room = context.budget >= _MIN_BUDGET_FOR_ERROR_SUMMARY
    longest = error_summary(survey, ranked, found) if has_room else ""
    overview = overview_rows(survey, found, context.budget // _OVERVIEW_SHARE)
    budget = context.budget - len(title + opening + longest + overview + footer)
    page = choose(ranked, strategy, budget, survey, found)
    body = page.text()
    overview = overview_rows(survey, found, len(overview) + max(0, budget - len(body)))
    title = title if page.style.tight else context.title(*facts)
    errors_row = longest and error_summary(survey, ranked, found, page)
    shown = page.lines.values()
    reports = {line.shape: line.repeats for line in shown if "progress" in line.cues}
    return Rendering(
        title + opening + errors_row + overview + body + footer,
        survey.total,
        line_ranges(page.lines),
        highlights=_highlights(ranked, page.lines),
        folded=sum(repeats - page.shapes[shape] for shape, repeats in reports.items()),
        errors=tuple(line.text for line in shown if line.severity >= Severity.ERROR),
        findings=tuple(found.findings),
    )


def examine_whole(
    text: bytes, formats: Sequence[LogFormat], *, failed: bool, finds: bool
) -> tuple[Highlights, Sequence[Finding]]:
    """Returns the findings of an output that is shown whole, and its key lines if it `failed`."""
    survey = _survey_whole(text, formats)
    findings = _find(survey).findings if finds else []
    if not (failed and (lines := describe_lines(survey))):
        return Highlights(), findings
    ranked = _rank_lines(lines, survey, failed=True, listing=False)
    return _highlights(ranked, range(1, survey.total + 1)), findings


def rank_whole(text: bytes, formats: Sequence[LogFormat]) -> RankedLines | None:
    """Ranks the lines of a command that succeeded, if there are any."""
    survey = _survey_whole(text, formats)
    lines = describe_lines(survey)
    return _rank_lines(lines, survey, failed=False, listing=False) if lines else None


def _survey_whole(text: bytes, formats: Sequence[LogFormat]) -> Survey:
    survey = Survey(len(text), formats=formats)
    survey.feed(text)
    survey.finish()
    return survey


def _highlights(ranked: RankedLines, shown: Container[int]) -> Highlights:
    line = ranked.headline()
    headline = clip(line.text.strip().encode(), _MAX_HEADLINE_BYTES).decode() if line else ""
    return Highlights(ranked.key_lines(shown), headline)


def _rank_lines(
    lines: list[Line], survey: Survey, failed: bool, listing: bool, surge: int = 0
) -> RankedLines:
    features = Features(lines, survey.total)
    return RankedLines(features, rank(features), failed=failed, listing=listing, surge_start=surge)
