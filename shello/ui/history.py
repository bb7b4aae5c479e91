"""Draws a stored conversation again."""

import re
from collections.abc import Sequence

from shello.agent.recording import HOW_TO_LOOK_UP
from shello.conversation import CommandRecord, commands_in
from shello.conversation.events import (
    Asked,
    Cited,
    CommandFinished,
    CommandStarted,
    Edited,
    Event,
    JobEnded,
    JobNotice,
    Planned,
    Replied,
    TurnEnded,
    Undone,
)
from shello.text import clip, counted, one_line
from shello.ui.answer import draw_markdown
from shello.ui.edits import draw_edit
from shello.ui.findings import draw_findings
from shello.ui.jobs import draw_job_event, draw_plan
from shello.ui.output import LIVE_LINES, draw_citations, draw_command, draw_question
from shello.ui.screen import Screen

MAX_EVENTS_DRAWN = 120
SETS_VARIABLES = r"(?:^|[;&|\n])\s*((?:export|unset|set -g?x) +\w+|(?:source|\.|eval) +[^\s;&|]+)"


def draw_history(screen: Screen, events: Sequence[Event], open_since: float | None = None) -> None:
    commands = commands_in(events, open_since)
    if len(events) > MAX_EVENTS_DRAWN:
        screen.note(f"({counted(len(events) - MAX_EVENTS_DRAWN, 'earlier event')} not drawn)")
    for event in events[-MAX_EVENTS_DRAWN:]:
        match event:
            case Asked():
                screen.say()
                draw_question(screen, event.text)
            case CommandStarted():
                _draw_past_command(screen, commands[event.cache_id])
            case Replied(message=message) if message.text:
                draw_markdown(screen, message.text)
            case Edited():
                draw_edit(screen, event)
            case Undone():
                screen.note(f"Undid an edit of {event.path}")
            case Planned():
                draw_plan(screen, event)
            case JobNotice() | JobEnded():
                draw_job_event(screen, event)
            case Cited():
                draw_citations(screen, event.citations)
            case TurnEnded(detail=detail) if detail:
                screen.error(detail)


def warn_of_unknown_outcomes(screen: Screen, events: Sequence[Event]) -> None:
    """Warns of each command that started and is not known to have ended."""
    for started, finished in commands_in(events).values():
        if finished is None or (finished.stopped and finished.exit_code is None):
            screen.warn(
                f"⚠ {started.cache_id} never finished, so its outcome is unknown. "
                f"It has not been run again: {clip(started.command, 300)}"
            )


def warn_of_lost_variables(screen: Screen, events: Sequence[Event]) -> None:
    """Warns that exported variables are gone: they may have decided where commands went."""
    typed = (e.command for e in events if isinstance(e, CommandStarted) and e.by == "user")
    found = (found for command in typed for found in re.findall(SETS_VARIABLES, command))
    if setting := dict.fromkeys(one_line(words, 40) for words in found):
        screen.warn(f"Variables are not restored. It had run: {clip(', '.join(setting), 300)}")


def draw_last_failure(screen: Screen, events: Sequence[Event]) -> str:
    """Draws the last command that failed, or else that printed an error, and returns its id."""
    ended = [(c, c.finished) for c in commands_in(events).values() if c.finished]
    failed = [pair for pair in ended if pair[1].failed]
    if not (candidates := failed or [pair for pair in ended if pair[1].headline]):
        return ""
    command, finished = candidates[-1]
    what = "failure was" if failed else "errors were in"
    screen.say(f"The last {what} {command.describe()}", "bold")
    draw_digest(screen, finished)
    return finished.cache_id


def draw_digest(screen: Screen, finished: CommandFinished) -> None:
    screen.say("\n".join(_digest_lines(finished)))


def _digest_lines(finished: CommandFinished) -> list[str]:
    """Returns the digest's lines, without the one that only a model can act on."""
    lines = finished.evidence.text.splitlines()
    return [line for line in lines if not line.startswith(HOW_TO_LOOK_UP)]


def _draw_past_command(screen: Screen, command: CommandRecord) -> None:
    started, finished = command
    draw_command(screen, clip(started.command, 2000), started.cwd)
    if finished:
        for line in _digest_lines(finished)[-LIVE_LINES:]:
            screen.say(clip(line, 200), "dim")
    screen.note(f"{command.status} · {started.cache_id}")
    if finished:
        draw_findings(screen, finished)
