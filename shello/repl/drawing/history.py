"""Draws a stored conversation again."""

from collections.abc import Sequence

from rich.text import Text

from shello.conversation import Command, commands_in
from shello.conversation.events import (
    Asked,
    Cited,
    CommandStarted,
    Edited,
    Event,
    JobEnded,
    Planned,
    Replied,
    TurnEnded,
    Undone,
)
from shello.repl.drawing.answer import draw_markdown
from shello.repl.drawing.edits import draw_edit
from shello.repl.drawing.jobs import draw_ending, draw_plan
from shello.repl.drawing.output import LIVE_LINES, draw_citations, draw_command
from shello.repl.drawing.screen import Screen, plain
from shello.text import clip, counted

EVENTS_DRAWN = 120


def draw_history(screen: Screen, events: Sequence[Event]) -> None:
    commands = commands_in(events)
    if len(events) > EVENTS_DRAWN:
        screen.note(f"({counted(len(events) - EVENTS_DRAWN, 'earlier event')} not drawn)")
    for event in events[-EVENTS_DRAWN:]:
        match event:
            case Asked():
                screen.draw(Text.assemble("\n❯ ", plain(clip(event.text, 2000), "bold")))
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
            case JobEnded():
                draw_ending(screen, event)
            case Cited():
                draw_citations(screen, event.citations)
            case TurnEnded(detail=detail) if detail:
                screen.error(detail)


def warn_of_unknown_outcomes(screen: Screen, events: Sequence[Event]) -> None:
    for started, finished in commands_in(events).values():
        if finished is None or (finished.stopped and finished.exit_code is None):
            screen.warn(
                f"⚠ {started.cache_id} never finished, so its outcome is unknown. "
                f"It has not been run again: {clip(started.command, 300)}"
            )


def _draw_past_command(screen: Screen, command: Command) -> None:
    started, finished = command
    draw_command(screen, clip(started.command, 2000), started.cwd)
    if finished:
        for line in finished.evidence.text.splitlines()[-LIVE_LINES:]:
            screen.note(clip(line, 200))
    screen.note(f"{command.status} · {started.cache_id}")
