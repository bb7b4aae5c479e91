"""The `Invocation` of a subcommand: results go to stdout, and all else to stderr."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import click

from shello.commands.invocation import Invocation, ResultSink
from shello.errors import UsageError
from shello.paths import CONVERSATION_VARIABLE, STANDALONE, cache_dir
from shello.text import encodable, printable
from truncation import CacheError, OutputCache

if TYPE_CHECKING:
    from shello.agent.progress import Progress
    from shello.agent.workspace import Workspace
    from shello.conversation import CommandRecord
    from shello.queries.query import QueryInput
    from shello.settings import Settings
    from shello.ui import Screen


class CliInvocation(Invocation):
    """Loads each of its parts on first use, and closes them with the click context."""

    is_interactive = False

    def __init__(self, context: click.Context):
        self._context = context
        self._conversation = encodable(os.environ.get(CONVERSATION_VARIABLE, ""))

    @property
    def cwd(self) -> str:
        return os.curdir

    @cached_property
    def cache(self) -> OutputCache:
        return OutputCache(cache_dir())  # reading needs no settings, nor their imports

    @cached_property
    def settings(self) -> Settings:
        from shello.settings import load_settings

        return load_settings()

    def piped_inputs(self) -> list[str]:
        return [] if sys.stdin.isatty() else ["-"]

    @contextmanager
    def keep_result(
        self, command: str, inputs: Sequence[QueryInput], partial: str
    ) -> Iterator[ResultSink]:
        """Keeps it with those of `digest`, unless that would change what a cache id means."""
        if self._conversation not in ("", STANDALONE):
            yield ResultSink("", len)
            return
        writer = OutputCache(cache_dir(), self.settings.cache_limit).writer(STANDALONE, command)
        with writer:
            yield ResultSink(writer.id, writer.write)
            writer.close(partial)

    @cached_property
    def screen(self) -> Screen:
        from shello.ui import Screen

        return Screen()

    @cached_property
    def workspace(self) -> Workspace:
        from shello.agent.workspace import Workspace
        from shello.cli.ask import terminal_approver
        from shello.shell import ShellState

        state, approver = ShellState.inherit(), terminal_approver(self._stderr)
        workspace = Workspace(self.settings, state, approver=approver)
        return self._context.with_resource(closing(workspace))

    def write(self, chunks: Iterable[bytes]) -> None:
        sys.stdout.buffer.writelines(chunks)

    def warn(self, text: str) -> None:
        click.echo(f"shello: {printable(text)}", err=True)

    def follow(self, events: Generator[Progress, None, object]) -> None:
        from shello.agent.progress import FleetFinished, FleetProgress
        from shello.ui.fleet import FleetProgressBar

        bar, conversation = FleetProgressBar(self._stderr), self.workspace.conversation.id
        with closing(events):
            try:
                for event in events:
                    if isinstance(event, FleetProgress):
                        bar.show(event)
                    elif isinstance(event, FleetFinished):
                        self._stderr.stop_animation()
                        print(printable(event.finished.evidence.text), flush=True)
                        where = f"{event.finished.cache_id} --conversation {conversation}"
                        self._stderr.note(f"\n{event.finished.note}\nshello show {where}")
            finally:
                self._stderr.stop_animation()
        self.workspace.expire_old_conversations()

    def cache_ids(self) -> list[str]:
        try:
            return self.cache.ids(self._conversation or self.cache.last_used() or "")
        except CacheError:
            return []

    def history(self) -> list[CommandRecord]:
        """Refuses: a script whose variable for an id is empty must not print another output."""
        raise UsageError("Name an output, such as cmd_001, or a file.")

    def current_conversation(self) -> str:
        """Returns the one that the command was typed in, or else the one used last."""
        if self._conversation in ("", "latest"):
            self._conversation = self.conversation("latest")
        return self._conversation

    @cached_property
    def _stderr(self) -> Screen:
        from shello.ui import Screen

        return Screen(stderr=True)
