"""Builds a report's timeline: what was done or stopped, with its approval and its result."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from shello.conversation import CommandRecord, commands_in
from shello.conversation.events import (
    Asked,
    CommandStarted,
    Edited,
    Event,
    JobEnded,
    JobNotice,
    JobSet,
    Judged,
    Planned,
    Told,
    Undone,
    is_plan_call,
)
from shello.report.document import InlineCode, Phrase, TextSpan, Tone
from shello.text import clip, counted, one_line

MAX_ACTION_CHARS = 2_000
_APPROVALS: dict[str, tuple[str, Tone]] = {
    "unasked": ("not needed", "quiet"),
    "approved": ("approved", "good"),
    "edited": ("edited by the user", "doubt"),
    "denied": ("denied", "bad"),
    "refused": ("refused", "bad"),
    "unattended": ("refused, with nobody to ask", "bad"),
}


class TimelineEntry(NamedTuple):
    at: float
    who: str
    what: Phrase
    targets: Sequence[str] = ()
    approval: Phrase = ()
    result: Phrase = ()
    changes: bool = False


def commands_to_report(
    events: Sequence[Event], open_since: float | None
) -> dict[str, CommandRecord]:
    """Returns the commands, but for the likes of `clear` and ssh attempts that were retried."""
    commands = commands_in(events, open_since)
    last = {(c.started.branch, c.started.command): name for name, c in commands.items()}

    def counts(command: CommandRecord) -> bool:
        started = command.started
        if started.branch in commands:  # one target of many
            return last[started.branch, started.command] == started.cache_id
        return not command.is_trivial

    return {name: command for name, command in commands.items() if counts(command)}


def timeline_of(
    events: Sequence[Event], commands: Mapping[str, CommandRecord]
) -> list[TimelineEntry]:
    approvals = dict(_approvals_by_index(events))
    left_out = commands_in(events).keys() - commands.keys()
    acted_on = {  # an approval keeps its row, even if its command has none
        id(judged)
        for index, judged in approvals.items()
        if getattr(events[index], "cache_id", "") not in left_out
    }
    entries = []
    for index, event in enumerate(events):
        match event:
            case CommandStarted() if event.cache_id in left_out:
                pass
            case CommandStarted() if _is_covered_by_fleet_run(commands[event.cache_id], commands):
                pass
            case CommandStarted():
                entries.append(_ran(commands[event.cache_id], approvals.get(index)))
            case Edited():
                what = TextSpan("Created" if event.created else "Edited"), InlineCode(event.path)
                approval = _approval(approvals.get(index))
                entries.append(
                    TimelineEntry(event.at, _who(event), what, (), approval, [TextSpan("written")])
                )
            case Judged() if id(event) not in acted_on:
                entries.append(_judged(event))
            case _ if what_else := _milestone(event):
                entries.append(TimelineEntry(event.at, *what_else))
    return entries


def result_of(command: CommandRecord) -> TextSpan:
    """Returns a command's status, in the tone that suits it."""
    end = command.finished
    if end is None or end.stopped:
        return TextSpan(command.status, "doubt")
    return TextSpan(end.status, "bad" if end.failed else "good" if end.passed else "")


def _is_covered_by_fleet_run(command: CommandRecord, commands: Container[str]) -> bool:
    """Returns whether this is a read that passed on one target of many, and so needs no row."""
    started, finished = command
    return started.branch in commands and not started.changes and bool(finished and finished.passed)


def _approvals_by_index(events: Sequence[Event]) -> Iterator[tuple[int, Judged]]:
    """Yields the index of each command and edit that was let through, with its judgement."""
    latest: dict[tuple[str, str], Judged] = {}
    for index, event in enumerate(events):
        if isinstance(event, Judged) and event.went_ahead:
            latest[event.branch, event.call_id] = event
        elif isinstance(event, CommandStarted | Edited):
            key = event.branch, event.call_id
            # One call may run on many targets. A typed command's approval is its own.
            if judged := latest.get(key) if event.call_id else latest.pop(key, None):
                yield index, judged


def _ran(command: CommandRecord, judged: Judged | None) -> TimelineEntry:
    started, finished = command
    result: list[TextSpan | InlineCode] = [result_of(command), TextSpan(started.cache_id, "quiet")]
    if finished and finished.failed and finished.headline:
        result.append(InlineCode(one_line(finished.headline, 160)))
    return TimelineEntry(
        started.at,
        _who(started, started.by),
        [InlineCode(clip(started.command, MAX_ACTION_CHARS))],
        started.targets or (judged.targets if judged else ()),
        _approval(judged),
        result,
        started.changes,
    )


def _judged(judged: Judged) -> TimelineEntry:
    not_run = judged.outcome == "edited" or not judged.went_ahead
    return TimelineEntry(
        judged.at,
        _who(judged, "model" if judged.call_id else "user"),
        [InlineCode(clip(judged.action, MAX_ACTION_CHARS))],
        judged.targets,
        _approval(judged),
        [TextSpan("not run", "quiet")] if not_run else (),
    )


def _approval(judged: Judged | None) -> Phrase:
    if judged is None:
        return ()
    critical = "critical: " if judged.level == "critical" else ""
    why = TextSpan(f"({critical}{judged.reason.replace('`', '')})", "quiet")
    if judged.outcome == "unasked" and judged.level != "auto":
        return TextSpan("not asked, by the mode", "doubt"), why
    word = TextSpan(*_APPROVALS[judged.outcome])
    return [word] if judged.outcome == "unasked" else [word, why]


def _milestone(event: Event) -> tuple[str, Phrase] | None:
    match event:
        case Asked():
            return _who(event, "user"), [TextSpan(f"Asked: {one_line(event.text, 120)}")]
        case Undone():
            return "user", [TextSpan("Undid the edit of"), InlineCode(event.path)]
        case Told(job=job) if job:
            return "Shello", [TextSpan(one_line(event.text.partition("\n")[0], 300))]
        case Planned() if event.steps:
            return _who(event), [TextSpan(f"Wrote a plan of {counted(len(event.steps), 'step')}")]
        case JobSet():
            words = TextSpan(f"Started a {event.kind}. {one_line(event.text, 120)}".strip())
            return "user", [words, InlineCode(event.command)] if event.command else [words]
        case JobNotice() if event.kind != "answer":
            return "Shello", [TextSpan(one_line(event.text, 300))]
        case JobEnded():
            return "Shello", [TextSpan(f"Job {event.state}. {one_line(event.detail, 300)}")]
    return None


def _who(event: Event, by: str = "model") -> str:
    if event.branch:
        return event.branch
    call_id = getattr(event, "call_id", "")
    return f"plan, {call_id}" if is_plan_call(call_id) else by
