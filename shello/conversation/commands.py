"""Pairs the start of each command in a conversation with its end."""

from collections.abc import Iterable
from typing import NamedTuple

from shello.conversation.events import CommandFinished, CommandStarted, Event
from shello.paths import QUERY_PREFIX, SOURCE_COMMAND, TRIAGE_COMMANDS
from shello.text import one_line


class CommandRecord(NamedTuple):
    """A command's start, and its end if it had one."""

    started: CommandStarted
    finished: CommandFinished | None = None

    @property
    def status(self) -> str:
        return self.finished.status if self.finished else "outcome unknown"

    @property
    def is_query(self) -> bool:
        return self.started.command.startswith(QUERY_PREFIX)

    @property
    def is_triage(self) -> bool:
        return self.started.command.startswith(TRIAGE_COMMANDS)

    @property
    def is_source_reply(self) -> bool:
        return self.started.command.startswith(SOURCE_COMMAND)

    @property
    def is_empty(self) -> bool:
        """Whether it has ended with nothing to read, as `clear` and `cd` do."""
        return bool(self.finished and self.finished.is_empty)

    @property
    def is_trivial(self) -> bool:
        """Whether it was typed, passed, and printed and changed nothing."""
        typed = self.started.by == "user" and not self.started.changes
        return typed and self.is_empty and bool(self.finished and self.finished.passed)

    def describe(self) -> str:
        """Returns the cache id, the status and the command in one line."""
        started = self.started
        where = f" on {started.host}" if started.host else ""
        return f"{started.cache_id} ({self.status}){where}: {one_line(started.command, 200)}"


class RunningCommand(CommandRecord):
    """A command that has no end yet, in a process that is still alive."""

    @property
    def status(self) -> str:
        return "running"


def commands_in(
    events: Iterable[Event], open_since: float | None = None
) -> dict[str, CommandRecord]:
    """Returns the commands by cache id, in the order in which they started.

    `open_since` is when the process that still has the conversation began. What that process has
    started and not finished is running.
    """
    commands: dict[str, CommandRecord] = {}
    for event in events:
        if isinstance(event, CommandStarted):
            running = open_since is not None and event.at >= open_since
            commands[event.cache_id] = RunningCommand(event) if running else CommandRecord(event)
        elif isinstance(event, CommandFinished) and event.cache_id in commands:
            commands[event.cache_id] = CommandRecord(commands[event.cache_id].started, event)
    return commands
