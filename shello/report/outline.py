"""Builds a report's sections from a conversation's events."""

import time
from collections.abc import Iterable, Iterator, Sequence

from shello.conversation import CommandRecord
from shello.conversation.events import Asked, Citation, Edited, Event, Judged, Planned, Told, Undone
from shello.outputs import Outputs
from shello.report.answers import AnsweredQuestion, questions_in
from shello.report.charts import charts_of
from shello.report.document import (
    Block,
    CodeBlock,
    Collapsible,
    Heading,
    InlineCode,
    ModelMarkdown,
    Paragraph,
    Phrase,
    ReportDocument,
    ReportTable,
    TextSpan,
)
from shello.report.timeline import TimelineEntry, commands_to_report, result_of, timeline_of
from shello.text import clip, one_line

MAX_HEADING_CHARS = 120
MAX_DIFF_CHARS = 20_000
MAX_COMMAND_CHARS = 60
MAX_FINDINGS_PER_COMMAND = 3


def build_document(
    events: Sequence[Event], outputs: Outputs, open_since: float | None
) -> ReportDocument:
    """Returns the whole report, with its sections in order and the empty ones left out."""
    by_id = commands_to_report(events, open_since)
    answered, entries = questions_in(events, open_since), timeline_of(events, by_id)
    main = [one for one in answered if not one.opening.branch]
    of_subagents = [one for one in answered if one.opening.branch]
    commands = list(by_id.values())
    questions = [one.opening.text for one in main if isinstance(one.opening, Asked)]
    first, last = (_utc(event.at, "%Y-%m-%d %H:%M:%S") for event in (events[0], events[-1]))
    time_format = "%H:%M:%S" if first[:10] == last[:10] else "%m-%d %H:%M:%S"
    changes = [entry for entry in entries if entry.changes]
    stopped = sum(isinstance(event, Judged) and not event.went_ahead for event in events)
    return ReportDocument(
        title=one_line(questions[0], MAX_HEADING_CHARS)
        if questions
        else f"conversation {outputs.conversation}",
        byline=f"Conversation {outputs.conversation}, from {first} to {last} UTC.",
        figures=[
            (len(questions), "Questions"),
            (len(commands), "Commands"),
            (sum(bool(c.finished and c.finished.failed) for c in commands), "Failed"),
            (len(changes) + sum(isinstance(event, Edited) for event in events), "Possible changes"),
            (stopped, "Denied or refused"),
        ],
        body=[
            *_section(
                "Findings", (block for one in main for block in _main_question(one, time_format))
            ),
            *_section("What stood out in the output", _output_findings(commands)),
            *_section("What was changed", _changes(changes, events, time_format)),
            *_section("Errors over time", charts_of(events, outputs)),
            *_section("Timeline", [_table(entries, time_format)] if entries else []),
            *_section("Plans", _plans(events, time_format)),
            *_section(
                "Side inquiries", (_subagent_question(one, time_format) for one in of_subagents)
            ),
        ],
        appendix=_section("Digests", (_digest(c) for c in commands if not c.is_empty)),
    )


def _section(title: str, blocks: Iterable[Block]) -> list[Block]:
    content = list(blocks)
    return [Heading(2, title), *content] if content else []


def _main_question(answered: AnsweredQuestion, time_format: str) -> Iterator[Block]:
    question = answered.opening.text
    heading = one_line(question, MAX_HEADING_CHARS)
    yield Heading(3, heading)
    if heading != " ".join(question.split()):
        yield CodeBlock(question)
    yield from _answer(answered, time_format)


def _subagent_question(answered: AnsweredQuestion, time_format: str) -> Collapsible:
    opening = answered.opening
    # A review or a council opens with a whole case file, of which no start makes a title.
    question = "" if "\n\n" in opening.text else one_line(opening.text, MAX_HEADING_CHARS)
    label = f"{opening.branch}:" if question else opening.branch
    summary = TextSpan(label, "quiet"), TextSpan(question)
    return Collapsible(summary, list(_answer(answered, time_format)))


def _answer(answered: AnsweredQuestion, time_format: str) -> Iterator[Block]:
    opening, answer, end = answered.opening, answered.answer, answered.end
    by = f", answered by {answer.model}" if answer else ""
    verb = "Asked" if isinstance(opening, Asked) else "Raised by Shello"
    yield Paragraph([TextSpan(f"{verb} at {_utc(opening.at, time_format)}{by}.", "quiet")])
    if answer:
        yield ModelMarkdown(answer.message.text)
    if answered.is_under_way:
        yield Paragraph([TextSpan("Still under way.", "doubt")])
    elif end is None or end.ending != "answered":
        why = (end.detail or "It was interrupted.") if end else "The turn never ended."
        yield Paragraph(
            [TextSpan("Incomplete." if answer else "No answer.", "doubt"), TextSpan(why)]
        )
    for citation in answered.citations:
        yield from _citation(citation)


def _citation(citation: Citation) -> Iterator[Block]:
    name = InlineCode(str(citation))
    if citation.doubt:
        yield Paragraph([name, TextSpan("unverified:", "doubt"), TextSpan(citation.doubt)])
        return
    yield Paragraph([name, TextSpan("checked against the output", "quiet")])
    if not citation.lines:
        return
    rows = [f"{number}: {line}" for number, line in enumerate(citation.lines, citation.first)]
    if len(rows) <= citation.last - citation.first:
        rows.append("…")
    yield CodeBlock("\n".join(rows))


def _output_findings(commands: Sequence[CommandRecord]) -> Iterator[Block]:
    rows: list[list[Phrase]] = [
        [
            [InlineCode(one_line(started.command, MAX_COMMAND_CHARS))],
            [TextSpan(finding.text)],
            [InlineCode(str(finished.citation_of(finding)))],
        ]
        for started, finished in commands
        if finished
        for finding in finished.findings[:MAX_FINDINGS_PER_COMMAND]
    ]
    if rows:
        yield ReportTable(("Command", "Found by Shello, with no model", "Line"), rows)


def _changes(
    changes: list[TimelineEntry], events: Sequence[Event], time_format: str
) -> Iterator[Block]:
    edits = [event for event in events if isinstance(event, Edited)]
    undone = {event.number for event in events if isinstance(event, Undone)}
    if changes:
        yield Paragraph(
            [TextSpan("These commands ran, and are not known to be read-only.", "quiet")]
        )
        yield _table([entry._replace(result=entry.result[:2]) for entry in changes], time_format)
    for edit in edits:
        verb = TextSpan(
            f"{'Created' if edit.created else 'Edited'} at {_utc(edit.at, time_format)}:"
        )
        later = TextSpan("undone since" if edit.number in undone else "", "doubt")
        yield Paragraph([verb, InlineCode(edit.path), later])
        yield CodeBlock(clip(edit.diff, MAX_DIFF_CHARS), is_diff=True)
    jobs = dict.fromkeys(event.job for event in events if isinstance(event, Told) and event.job)
    for job in jobs:
        where = InlineCode(f"shello report {job}")
        yield Paragraph(
            [TextSpan("What a background job changed is not listed here:", "doubt"), where]
        )
    if not (changes or edits or jobs):
        yield Paragraph(
            [TextSpan("Nothing on record: no edit, and no command that makes changes.")]
        )


def _table(entries: Sequence[TimelineEntry], time_format: str) -> ReportTable:
    header = "UTC", "By", "What", "Targets", "Approval", "Result"
    rows: list[list[Phrase]] = [
        [
            [TextSpan(_utc(entry.at, time_format))],
            [TextSpan(entry.who)],
            entry.what,
            [TextSpan(", ".join(entry.targets))] if entry.targets else [],
            entry.approval,
            entry.result,
        ]
        for entry in entries
    ]
    used = [column for column in range(len(header)) if any(row[column] for row in rows)]
    return ReportTable([header[n] for n in used], [[row[n] for n in used] for row in rows])


def _plans(events: Sequence[Event], time_format: str) -> Iterator[Block]:
    for plan in (event for event in events if isinstance(event, Planned) and event.steps):
        yield Paragraph([TextSpan(f"Written at {_utc(plan.at, time_format)}.", "quiet")])
        rows: list[list[Phrase]] = [
            [
                [TextSpan(str(number))],
                [TextSpan(step.purpose)],
                *([InlineCode(text)] for text in (step.command, step.check, step.undo)),
            ]
            for number, step in enumerate(plan.steps, 1)
        ]
        yield ReportTable(("Step", "Purpose", "Command", "Check", "Undo"), rows)


def _digest(command: CommandRecord) -> Collapsible:
    started, finished = command
    name, text = TextSpan(started.cache_id, "quiet"), InlineCode(one_line(started.command, 160))
    digest = finished.evidence.text if finished else "It has not finished, so there is no digest."
    where = Paragraph([TextSpan("In", "quiet"), InlineCode(started.cwd)])
    return Collapsible([name, text, result_of(command)], [where, CodeBlock(digest)])


def _utc(moment: float, form: str) -> str:
    return time.strftime(form, time.gmtime(moment))
