"""Builds the sections of a report from an incident."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from shello.conversation import CommandRecord
from shello.conversation.events import Asked, Citation, Edited
from shello.report.answers import AnsweredQuestion
from shello.report.document import (
    Block,
    CodeBlock,
    Collapsible,
    Heading,
    InlineCode,
    ModelMarkdown,
    Paragraph,
    Phrase,
    ReportTable,
    Section,
    TextSpan,
    TimeCharts,
    TimelineRow,
    TimelineRows,
)
from shello.report.incident import Incident, IncidentFinding, TimelineEntry
from shello.report.summary import summary_of
from shello.report.timeline import result_of
from shello.report.wording import TimeFormat, quiet, utc
from shello.text import clip, counted, one_line

MAX_HEADING_CHARS = 120
MAX_DIFF_CHARS = 20_000
MAX_COMMAND_CHARS = 80
MAX_QUOTED_CHARS = 300
MAX_SUSPECTS, MAX_FINDINGS, MAX_CHARTS, MAX_MOMENTS = 5, 8, 5, 9

BODY = "summary", "charts", "timeline", "suspects", "findings", "edits", "questions", "plans"


def section_of(name: str, incident: Incident) -> Section:
    """Returns a section by its name. It has no blocks if there is nothing to say."""
    title, build = _SECTIONS[name]
    moments = (entry.at for entry in incident.timeline)
    when = TimeFormat([incident.opened, incident.updated, *moments])
    return Section(name, title, list(build(incident, when)))


def byline_of(incident: Incident) -> str:
    first, last = utc(incident.opened, "%d %B %Y, %H:%M"), utc(incident.updated, "%d %B %Y, %H:%M")
    until = f" to {last[-5:] if first[:-5] == last[:-5] else last.lstrip('0')}" * (first != last)
    return f"From conversation {incident.conversation}, {first.lstrip('0')}{until} UTC."


def _charts(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    """Yields series that overlap in time on one axis. Any others get an axis of their own."""
    by_label = {one.series.label: one for one in reversed(incident.findings) if one.series}
    left = [one for one in incident.findings if one in by_label.values()][:MAX_CHARTS]
    while left:
        start, end = _range_of(left[0])
        shown = [one for one in left if _range_of(one)[0] <= end and _range_of(one)[1] >= start]
        left = [one for one in left if one not in shown]
        yield _on_one_axis(shown, incident, when)


def _range_of(finding: IncidentFinding) -> tuple[float, float]:
    assert finding.series
    return finding.series.start, finding.series.end


def _on_one_axis(
    findings: Sequence[IncidentFinding], incident: Incident, when: TimeFormat
) -> TimeCharts:
    starts, ends = zip(*map(_range_of, findings), strict=True)
    start, end = min(starts), max(ends)
    onsets = {finding.citation for finding in incident.findings}
    moments = [
        entry
        for entry in incident.timeline
        if entry.kind not in ("work", "routine") and onsets.isdisjoint(entry.what)
        if start <= entry.at <= end + (end - start)
    ][-MAX_MOMENTS:]
    end = max([end, *(entry.at + (end - start) / 50 for entry in moments)])
    series = [(one.series, [one.citation]) for one in findings if one.series]
    window = None
    if impact := incident.impact:  # one with no end is shaded as far as it was seen
        seen = max([*ends, *(check.at for check in incident.checks if not check.passed)])
        first, last = max(start, impact.began), min(end, impact.ended or seen)
        window = (first, last) if first < last else None
    return TimeCharts(start, end, series, _rows(moments, when), window)


def _timeline(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    entries = [entry for entry in incident.timeline if entry.kind != "routine"]
    if entries:
        yield TimelineRows(_rows(entries, when))


def _routine(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    if entries := [entry for entry in incident.timeline if entry.kind == "routine"]:
        yield TimelineRows(_rows(entries, when))


def _activity(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    if incident.timeline:
        yield TimelineRows(_rows(incident.timeline, when))


def _rows(entries: Iterable[TimelineEntry], when: TimeFormat) -> list[TimelineRow]:
    return [TimelineRow(e.at, when(e.at), e.who, e.kind, e.what, e.detail) for e in entries]


def _suspects(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    for place, suspect in enumerate(incident.suspects[:MAX_SUSPECTS], 1):
        yield Heading(3, f"{place}. {suspect.name} ({suspect.kind})")
        yield Paragraph([TextSpan(suspect.reason)])
        yield from (Paragraph([one, *_quoted(one)]) for one in suspect.citations)
        if change := suspect.change:
            words = TextSpan(f"Just before, at {when(change.at)}: {change.text}")
            yield Paragraph([words, *change.citations[:1]])
        if effects := one_line(", ".join(suspect.effects), MAX_QUOTED_CHARS):
            yield Paragraph([TextSpan(f"It explains the trouble of {effects}.")])
    if more := incident.suspects[MAX_SUSPECTS:]:
        yield Paragraph([quiet(f"Weaker suspects: {', '.join(one.name for one in more)}.")])


def _findings(incident: Incident, _: TimeFormat) -> Iterator[Block]:
    shown = incident.findings[:MAX_FINDINGS]
    for place, one in enumerate(shown):
        yield Heading(3, one.text)
        source = quiet("from"), InlineCode(one_line(one.command, MAX_COMMAND_CHARS))
        yield Paragraph([one.citation, *source])
        if not (place and shown[place - 1].citation == one.citation):
            yield from (CodeBlock(clip(line, MAX_QUOTED_CHARS)) for line in one.citation.lines)
    if shown:
        more = len(incident.findings) - len(shown)
        left_out = f" Left out: {counted(more, 'weaker finding')}." * bool(more)
        yield Paragraph(
            [quiet(f"Found with no model. Their times are each output's own.{left_out}")]
        )


def _quoted(citation: Citation) -> Phrase:
    return [InlineCode(one_line(line, MAX_QUOTED_CHARS)) for line in citation.lines[:1]]


def _edits(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    for action in incident.actions:
        if isinstance(edit := action.what, Edited):
            verb = TextSpan(f"{'Created' if edit.created else 'Edited'} at {when(edit.at)}:")
            later = TextSpan("undone since" * action.is_undone, "doubt")
            yield Paragraph([verb, InlineCode(edit.path), later])
            yield CodeBlock(clip(edit.diff, MAX_DIFF_CHARS), is_diff=True)


def _questions(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    for answered in incident.questions:
        opening = answered.opening
        heading = one_line(opening.text, MAX_HEADING_CHARS)
        if opening.branch:
            # A review or a council opens with a whole case file, of which no start makes a title.
            question = "" if "\n\n" in opening.text else heading
            summary = quiet(opening.branch + ":" * bool(question)), TextSpan(question)
            yield Collapsible(summary, list(_answer(answered, when)))
            continue
        yield Heading(3, heading)
        if isinstance(opening, Asked) and heading != " ".join(opening.text.split()):
            yield CodeBlock(opening.text)
        yield from _answer(answered, when)


def _answer(answered: AnsweredQuestion, when: TimeFormat) -> Iterator[Block]:
    opening, answer, end = answered.opening, answered.answer, answered.end
    by = f", answered by {answer.model}" if answer else ""
    verb = "Asked" if isinstance(opening, Asked) else "Raised by Shello"
    yield Paragraph([quiet(f"{verb} at {when(opening.at)}{by}.")])
    if answer:
        yield ModelMarkdown(answer.message.text, answered.citations)
    if answered.is_under_way:
        yield Paragraph([TextSpan("Still under way.", "doubt")])
    elif not answered.is_answered:
        why = (end.detail or "It was interrupted.") if end else "The turn never ended."
        yield Paragraph(
            [TextSpan("Incomplete." if answer else "No answer.", "doubt"), TextSpan(why)]
        )
    for citation in answered.citations:
        yield from _citation(citation)


def _citation(citation: Citation) -> Iterator[Block]:
    if citation.doubt:
        yield Paragraph([citation, TextSpan("unverified:", "doubt"), TextSpan(citation.doubt)])
        return
    yield Paragraph([citation, quiet("checked against the output")])
    if not citation.lines:
        return
    rows = [f"{number}: {line}" for number, line in enumerate(citation.lines, citation.first)]
    if len(rows) <= citation.last - citation.first:
        rows.append("…")
    yield CodeBlock("\n".join(rows))


def _plans(incident: Incident, when: TimeFormat) -> Iterator[Block]:
    for plan in incident.plans:
        yield Paragraph([quiet(f"Written at {when(plan.at)}.")])
        rows: list[list[Phrase]] = [
            [
                [TextSpan(str(number))],
                [TextSpan(step.purpose)],
                *([InlineCode(text)] for text in (step.command, step.check, step.undo)),
            ]
            for number, step in enumerate(plan.steps, 1)
        ]
        yield ReportTable(("Step", "Purpose", "Command", "Check", "Undo"), rows)


def _cited_outputs(incident: Incident, _: TimeFormat) -> Iterator[Block]:
    """Says what each citation is of, and how to open it, to a reader who was not there."""
    answers = [*incident.questions, *filter(None, [incident.draft])]
    cited = [*incident.citations(), *(c for one in answers for c in one.citations if not c.doubt)]
    cited = [one for one in cited if one.cache_id in incident.commands]
    if not cited:
        return
    name, line = cited[0].cache_id, cited[0].first
    opener = InlineCode(f"shello show {name}:{line} --conversation {incident.conversation}")
    meaning = TextSpan(f"is line {line} of the output {name}. While that is cached,")
    yield Paragraph([Citation(name, line, line), meaning, opener, TextSpan("opens it.")])
    names = {one.cache_id for one in cited}
    rows: list[list[Phrase]] = [
        [[TextSpan(name)], [InlineCode(one_line(command.started.command, 160))]]
        for name, command in incident.commands.items()
        if name in names
    ]
    yield ReportTable(("Output", "Command"), rows)


def _digests(incident: Incident, _: TimeFormat) -> Iterator[Block]:
    return map(_digest, (command for command in incident.commands.values() if not command.is_empty))


def _digest(command: CommandRecord) -> Collapsible:
    started, finished = command
    name, text = quiet(started.cache_id), InlineCode(one_line(started.command, 160))
    digest = finished.evidence.text if finished else "It has not finished, so there is no digest."
    where = Paragraph([quiet("In"), InlineCode(started.cwd)])
    return Collapsible([name, text, result_of(command)], [where, CodeBlock(digest)], name.text)


_SECTIONS: dict[str, tuple[str, Callable[[Incident, TimeFormat], Iterator[Block]]]] = {
    "summary": ("Summary", summary_of),
    "charts": ("Charts", _charts),
    "timeline": ("Timeline", _timeline),
    "suspects": ("Suspects", _suspects),
    "findings": ("Findings", _findings),
    "edits": ("Edited files", _edits),
    "questions": ("Questions and answers", _questions),
    "plans": ("Plans", _plans),
    "cited": ("Appendix: cited outputs", _cited_outputs),
    "routine": ("Appendix: routine steps", _routine),
    "activity": ("Timeline", _activity),  # with the routine steps in it, for a live page
    "digests": ("Appendix: digests", _digests),
}
