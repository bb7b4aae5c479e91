"""The commands of a conversation, each with its end if it had one."""

from collections.abc import Iterable
from typing import NamedTuple

from shello.conversation.events import CommandFinished, CommandStarted, Event
from shello.text import one_line


class Command(NamedTuple):
    started: CommandStarted
    finished: CommandFinished | None = None

    @property
    def status(self) -> str:
        return self.finished.status if self.finished else "outcome unknown"

    def in_a_line(self) -> str:
        return f"{self.started.cache_id} ({self.status}): {one_line(self.started.command, 200)}"


def commands_in(events: Iterable[Event]) -> dict[str, Command]:
    """By cache id, in the order in which they started."""
    commands: dict[str, Command] = {}
    for event in events:
        if isinstance(event, CommandStarted):
            commands[event.cache_id] = Command(event)
        elif isinstance(event, CommandFinished) and event.cache_id in commands:
            commands[event.cache_id] = Command(commands[event.cache_id].started, event)
    return commands
