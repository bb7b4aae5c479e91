"""The `Invocation` of a slash command: the session's directory, conversation and screen."""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from shello.agent.progress import Progress
from shello.agent.recording import Recording
from shello.agent.workspace import Workspace
from shello.commands.invocation import Invocation, ResultSink
from shello.conversation import CommandRecord, commands_in
from shello.errors import UsageError
from shello.repl.remote_files import fetch_file
from shello.repl.session import Session
from shello.settings import Settings
from shello.text import printable
from shello.ui import Screen
from truncation import CachedOutput, OutputCache, clean_stream
from truncation.sql.names import names_in
from truncation.text.newlines import normalise_newlines
from trust import Level, Verdict
from trust.masking.origins import is_credentials_file
from trust.secret_names import is_secret_name

if TYPE_CHECKING:
    from shello.queries.query import QueryInput


class ReplInvocation(Invocation):
    """Gives a shared command what it needs from the session."""

    is_interactive = True

    def __init__(self, session: Session):
        self.session = session

    @property
    def cwd(self) -> str:
        return self.session.workspace.state.cwd

    @property
    def cache(self) -> OutputCache:
        return self.session.workspace.outputs.cache

    @property
    def screen(self) -> Screen:
        return self.session.screen

    @property
    def workspace(self) -> Workspace:
        self.session.refresh_settings()
        return self.session.workspace

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    def fetched(self, name: str) -> str:
        workspace = self.session.workspace
        if not workspace.host or re.fullmatch(r"(?i)(cmd_)?\d+", name.strip()):
            return ""
        if self.is_private:
            raise UsageError("A host's file is read into the cache, so its line cannot be private.")
        self.session.hosts.connect()
        cache_id = fetch_file(name, workspace)
        self.screen.note(f"Read {name} from {workspace.host.name} as {cache_id}.")
        return cache_id

    def has_file(self, name: str) -> bool:
        host = self.session.workspace.host
        return host.may_have(name) if host else super().has_file(name)

    def piped_inputs(self) -> list[str]:
        return []

    @contextmanager
    def keep_result(
        self, command: str, inputs: Sequence["QueryInput"], partial: str
    ) -> Iterator[ResultSink]:
        """A result that is made from credentials is held back from the model, as they are."""
        if self.session.line_is_private:
            yield ResultSink("", len)
            return
        commands = commands_in(self.session.workspace.conversation.record)
        is_secret = any(
            one.id in commands and commands[one.id].started.reads_credentials
            if isinstance(one, CachedOutput)
            else is_credentials_file(one.path)
            for one in inputs
        )
        # A column such as `password`, once it is selected alone, no longer looks like a secret.
        is_secret |= any(map(is_secret_name, names_in(command)))
        verdict = Verdict(Level.AUTO, "it is a query", reads_credentials=is_secret)
        with Recording(self.session.workspace, command, by="user", verdict=verdict) as recording:
            yield ResultSink(recording.cache_id, recording.write)
            recording.finish(None, partial=partial)

    @property
    def is_private(self) -> bool:
        return self.session.line_is_private

    def pick(self, noun: str, numbers: Iterable[int]) -> int | None:
        choices = set(map(str, numbers))
        if not self.session.options.interactive:
            return int(self.session.script.next_line_among(choices) or 0) or None
        reply = self.session.read_reply(f"\nChoose {noun} by its number (Enter for none): ")
        if reply.lower() not in ("", "c", *choices):
            raise UsageError("That is not a number in the list.")
        return int(reply) if reply in choices else None

    def ask_model(self, question: str) -> None:
        if self.session.workspace.models.endpoint:
            self.session.ask(question)

    def is_fleet_run(self, output: CachedOutput) -> bool:
        record = self.session.workspace.conversation.record
        return bool(output.key) and any(event.branch == output.id for event in record)

    def write(self, chunks: Iterable[bytes]) -> None:
        text = ""
        for text in codecs.iterdecode(clean_stream(normalise_newlines(chunks)), "utf-8", "replace"):
            print(printable(text), end="")
        print(end="\n" if text and not text.endswith("\n") else "", flush=True)

    def warn(self, text: str) -> None:
        self.screen.warn(text)

    def follow(self, events: Generator[Progress, None, object]) -> None:
        self.session.follow(events)

    def cache_ids(self) -> list[str]:
        return self.session.cache_ids()

    def history(self) -> list[CommandRecord]:
        return list(commands_in(self.session.workspace.log.events).values())

    def current_conversation(self) -> str:
        return self.session.workspace.conversation.id
