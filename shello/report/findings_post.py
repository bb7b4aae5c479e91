"""Writes a conversation's current findings as a short message for a channel."""

import re
import time
from collections.abc import Callable, Iterable, Sequence

from shello.conversation import CommandRecord, commands_in
from shello.conversation.events import Asked, Event
from shello.report.answers import questions_in
from shello.report.sharing import redact_for_sharing
from shello.text import clip, one_line

MAX_FINDINGS = 3
MAX_FINDINGS_CHARS, MAX_ANSWER_CHARS, MAX_NOTICE_CHARS = 1_200, 1_500, 800
MAX_LINE_CHARS = 300
MAX_CITED_LINES = 3


def current_findings(
    events: Iterable[Event], mask: Callable[[str], str], from_job: tuple[float, str] | None
) -> str:
    """Returns the latest findings and the latest answer, masked, or "" if there are none.

    Each says when it is from, and which command it rests on. `from_job` is the time and the
    text of a background job's latest notice.
    """
    record = redact_for_sharing(events, mask)
    commands = commands_in(record)
    dialogue = [event for event in record if not event.branch]
    parts = [_latest_findings(dialogue), _answer(dialogue, commands)]
    if from_job:
        parts.append((from_job[0], clip(mask(from_job[1]), MAX_NOTICE_CHARS)))
    return "\n\n".join(text for _, text in sorted(filter(None, parts)))


def _latest_findings(dialogue: Sequence[Event]) -> tuple[float, str] | None:
    for command in reversed(commands_in(dialogue).values()):
        if lines := _findings_of(command):
            text = clip("\n".join(lines), MAX_FINDINGS_CHARS)
            return command.started.at, f"{_source(command)}\n{text}"
    return None


def _findings_of(command: CommandRecord) -> list[str]:
    if not (finished := command.finished) or command.started.reads_credentials:
        return []
    if not command.is_triage:
        findings = finished.findings[:MAX_FINDINGS]
        return [f"• {one.text} {finished.citation_of(one)}" for one in findings]
    # A title, then a paragraph for each suspect or one that says that there is none.
    title, *paragraphs = finished.evidence.text.strip().split("\n\n")
    suspects = [text.split("\n")[:2] for text in paragraphs if re.match(r"\d+\. ", text)]
    lines = [line for suspect in suspects[:MAX_FINDINGS] for line in suspect]
    rest = lines or "".join(paragraphs[:1]).split("\n")
    return [clip(line, MAX_LINE_CHARS) for line in (title, *rest)]


def _answer(
    dialogue: Sequence[Event], commands: dict[str, CommandRecord]
) -> tuple[float, str] | None:
    answered = [one for one in questions_in(dialogue, None) if one.answer]
    if not (answered and (answer := answered[-1].answer)):
        return None
    opening, citations = answered[-1].opening, answered[-1].citations
    lines = [f"Asked: {one_line(opening.text, 200)}"] if isinstance(opening, Asked) else []
    said = clip(answer.message.text.strip(), MAX_ANSWER_CHARS)
    lines.append(f"{answer.model} said, at {_when(answer.at)}: {said}")
    lines += (f"{one} is unverified: {one.doubt}" for one in citations if one.doubt)
    shown = [one for one in citations if one.lines and not one.doubt][:MAX_CITED_LINES]
    for cache_id in dict.fromkeys(one.cache_id for one in shown):
        lines += [_source(commands[cache_id])] if cache_id in commands else []
        lines += (f"  {one} {clip(one.lines[0], 160)}" for one in shown if one.cache_id == cache_id)
    return answer.at, "\n".join(lines)


def _source(command: CommandRecord) -> str:
    started = command.started
    targets = f" ({', '.join(started.targets)})" if started.targets else ""
    what = one_line(started.command, 160)
    return f"From {started.cache_id}, at {_when(started.at)}{targets}: {what}"


def _when(moment: float) -> str:
    return time.strftime("%d %b %H:%M", time.localtime(moment))
