"""What a handler needs that differs between `shello NAME` and `/NAME`."""

from __future__ import annotations

import glob
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shello.errors import ShelloError, UsageError
from shello.text import encodable, one_line

if TYPE_CHECKING:
    from shello.agent.progress import Progress
    from shello.agent.workspace import Workspace
    from shello.conversation import CommandRecord
    from shello.queries.query import QueryInput
    from shello.settings import Settings
    from shello.ui import Screen
    from truncation import CachedOutput, OutputCache


class ResultSink(NamedTuple):
    """Takes a result that is kept as an output."""

    cache_id: str  # empty, if it is not kept
    write: Callable[[bytes], object]


class Invocation(ABC):
    """Where a command was called from: its directory, its conversation, and where it prints.

    In a subcommand each part loads on first use. Only `settings` and `workspace` read the settings.
    """

    is_interactive: bool  # whether it was typed at Shello's prompt

    @property
    @abstractmethod
    def settings(self) -> Settings: ...

    @abstractmethod
    def piped_inputs(self) -> list[str]:
        """Returns the input that stands for stdin, if a subcommand has been piped one."""

    @abstractmethod
    def keep_result(
        self, command: str, inputs: Sequence[QueryInput], partial: str
    ) -> AbstractContextManager[ResultSink]:
        """Keeps what is written to it as an output, made by `command` from `inputs`."""

    @property
    def is_private(self) -> bool:
        """Whether the line began with a space, and so must not be recorded."""
        return False

    def pick(self, noun: str, numbers: Iterable[int]) -> int | None:
        """Returns the number that the user chooses at the prompt. A subcommand asks nothing."""
        return None

    def ask_model(self, question: str) -> None:  # noqa: B027 - a subcommand asks no model
        """Puts a question to the model, at the prompt and if one is connected."""

    def is_fleet_run(self, output: CachedOutput) -> bool:
        """Whether the output only lists those of many targets."""
        return False

    @property
    @abstractmethod
    def cwd(self) -> str:
        """The user's directory, which in the REPL is not that of the process."""

    @property
    @abstractmethod
    def cache(self) -> OutputCache:
        """The outputs of all conversations."""

    @property
    @abstractmethod
    def screen(self) -> Screen:
        """Draws a result on stdout."""

    @property
    @abstractmethod
    def workspace(self) -> Workspace:
        """The settings, gate and log to run commands with. A subcommand gets a new conversation."""

    @abstractmethod
    def write(self, chunks: Iterable[bytes]) -> None:
        """Prints a result: the exact bytes in a subcommand, and printable text in the REPL."""

    @abstractmethod
    def warn(self, text: str) -> None:
        """Prints a remark that is no part of the result. A subcommand's goes to stderr."""

    @abstractmethod
    def follow(self, events: Generator[Progress, None, object]) -> None:
        """Draws the progress and the result of work in `workspace`."""

    @abstractmethod
    def cache_ids(self) -> list[str]:
        """Returns the ids of the current conversation's outputs, and prints nothing."""

    @abstractmethod
    def history(self) -> list[CommandRecord]:
        """Returns the commands that have run, to pick a default from. A subcommand refuses.

        They are those of the main dialogue: not those of one target of /each, or of a sub-agent.
        """

    @abstractmethod
    def current_conversation(self) -> str:
        """Returns the id of the conversation whose outputs are meant by default."""

    def conversation(self, name: str | None = None) -> str:
        """Returns the id of the conversation that `--conversation` names, or the current one."""
        if not name:
            return self.current_conversation()
        if name == "latest":
            return self._last_used_conversation()
        return encodable(name) if self.cache.ids(encodable(name)) else _full_id(name)

    def open_output(self, cache_id: str | None, conversation: str | None = None) -> CachedOutput:
        """Opens a cached output. With no id, it is the latest that has text in it."""
        if cache_id:
            return self.cache.open(self.conversation(conversation), cache_id)
        if conversation:
            raise UsageError("Name an output of that conversation, such as cmd_001.")
        output = self.open_output(self.latest_cache_id())
        if self.history()[-1].started.cache_id != output.id:
            self.warn(f"The latest output is {output.id}: {one_line(output.command, 60)}")
        return output

    def latest_cache_id(self, *, with_results: bool = True) -> str:
        """Returns the id of the last output that has text in it, which that of `clear` has not."""
        if not (commands := self.history()):
            raise ShelloError("Nothing is cached in this conversation yet.")
        printed = [command for command in commands if not command.is_empty]
        if not (printed := [one for one in printed if with_results or not one.is_query]):
            raise ShelloError("No command has printed anything in this conversation yet.")
        return printed[-1].started.cache_id

    def fetched(self, name: str) -> str:
        """Returns the cache id of a copy of the file, if it is on another host. Else returns ""."""
        return ""

    def has_file(self, name: str) -> bool:
        """Whether a name or a pattern stands for a file."""
        pattern = os.path.expanduser(name)
        return os.path.lexists(self.path(name)) or any(glob.iglob(pattern, root_dir=self.cwd))

    def path(self, name: str) -> Path:
        """Returns the file that the user means by `name`."""
        return Path(self.cwd, os.path.expanduser(name))

    def input_path(self, name: str) -> str:
        """The same for a file to read, where `-` is a subcommand's stdin."""
        return name if name == "-" and not self.is_interactive else str(self.path(name))

    def _last_used_conversation(self) -> str:
        if (last := self.cache.last_used()) is None:
            raise ShelloError("Nothing is cached yet.")
        self.warn(f"from conversation {last}")
        return last


def _full_id(prefix: str) -> str:
    from shello.conversation import Store

    try:
        return Store().resolve(prefix)
    except UsageError as error:  # here it is one more way for an output to be missing
        raise ShelloError(str(error)) from error
