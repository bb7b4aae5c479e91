"""Stores every conversation, in one SQLite file that several Shellos share."""

import functools
import operator
import os
import re
import sqlite3
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import msgspec

from shello.conversation import backups
from shello.conversation.database import ConversationDatabase
from shello.conversation.events import Asked, CommandFinished, CommandStarted, Event, Told
from shello.conversation.followers import Followers
from shello.conversation.titles import names_a_subject, title_of
from shello.errors import ShelloError, UsageError
from shello.paths import STANDALONE
from shello.processes import is_alive, this_process
from shello.text import encodable, one_line

MAX_EVENTS_FOR_TITLE = 200
_NOT_TEXT = ("type", "by", "level", "outcome", "ending", "call_id", "replay")


class StoredConversation(NamedTuple):
    """A row of the list of conversations."""

    id: str
    started: float
    updated: float
    title: str


class Store:
    """Reads and writes conversations. A lease keeps each to one writing process."""

    def __init__(self) -> None:
        self._database = ConversationDatabase()
        self.path = self._database.path
        self.followers = Followers(self._database)

    def append(
        self,
        conversation: str,
        first: int,
        events: Sequence[Event],
        *,
        durable: bool = False,
        leased: bool = False,
    ) -> None:
        """Stores events under numbers from `first`, so that a repeated write does no harm.

        Every write survives a kill. A `durable` one survives a power cut too. With `leased`, a
        new conversation stays open in this process until it is released.
        """
        question = next((one_line(e.text, 200) for e in events if isinstance(e, Asked)), None)
        rows = [
            (conversation, number, type(event).__name__, msgspec.json.encode(event).decode())
            for number, event in enumerate(events, first)
        ]
        owner = this_process() if leased else (None, None)
        with self._database.writing(durable=durable) as db:
            db.execute(
                """INSERT INTO conversations VALUES (?, ?, ?, ?, NULL, ?, ?)
                ON CONFLICT (id) DO UPDATE SET updated = excluded.updated,
                    question = coalesce(question, excluded.question)""",
                (conversation, events[0].at, events[-1].at, question, *owner),
            )
            db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?)", rows)

    def events(self, conversation: str | None, *kinds: type[Event]) -> Generator[Event, None, None]:
        """Yields the events of one conversation or of all, in order; only of `kinds`, if given."""
        conditions, values = ["1"], [kind.__name__ for kind in kinds]
        if kinds:
            conditions.append(f"kind IN ({', '.join('?' * len(kinds))})")
        if conversation:
            conditions.append("conversation = ?")
            values.append(conversation)
        where = " AND ".join(conditions)
        query = f"SELECT body FROM events WHERE {where} ORDER BY conversation, number"
        with self._database.reading() as db:
            for (body,) in db.execute(query, values):
                yield _decoder().decode(body)

    def events_from(self, conversation: str, first: int, *kinds: type[Event]) -> dict[int, Event]:
        """Returns the events of these kinds by number, from `first` on."""
        query = f"""SELECT number, body FROM events WHERE conversation = ? AND number >= ?
            AND kind IN ({", ".join("?" * len(kinds))}) ORDER BY number"""
        with self._database.reading() as db:
            rows = db.execute(query, (conversation, first, *(kind.__name__ for kind in kinds)))
            return {number: _decoder().decode(body) for number, body in rows}

    def length(self, conversation: str) -> int:
        with self._database.reading() as db:
            query = "SELECT count(*) FROM events WHERE conversation = ?"
            return int(db.execute(query, (conversation,)).fetchone()[0])

    def conversations(self, containing: str = "", limit: int = -1) -> list[StoredConversation]:
        """Returns the conversations, newest first.

        `containing` is sought, in either case, in what was said and printed.
        """
        needle = encodable(containing).lower()
        # LIKE is quick, but knows only ASCII's cases, so it picks the events that `holds` reads.
        like = re.sub(r"[^ -~]", "%", msgspec.json.encode(needle).decode()[1:-1])
        with self._database.reading() as db:
            db.create_function("holds", 1, lambda body: _contains(body, needle), deterministic=True)
            rows = db.execute(
                """SELECT id, started, updated, question FROM conversations
                WHERE EXISTS (
                    SELECT 1 FROM events WHERE conversation = id AND body LIKE ? AND holds(body))
                ORDER BY updated DESC LIMIT ?""",
                (f"%{like}%", limit),
            ).fetchall()
        return [
            StoredConversation(name, started, updated, self._title(name, question))
            for name, started, updated, question in rows
        ]

    def _title(self, conversation: str, first_question: str | None) -> str:
        if first_question and names_a_subject(first_question):
            return first_question
        kinds = Asked, CommandStarted, CommandFinished, Told
        with closing(self.events(conversation, *kinds)) as events:
            return title_of(islice(events, MAX_EVENTS_FOR_TITLE))

    def ids(self) -> list[str]:
        with self._database.reading() as db:
            return [name for (name,) in db.execute("SELECT id FROM conversations")]

    def latest_interactive(self, apart_from: str = "") -> str | None:
        """Returns the newest that a person asked or typed in: not a job's, nor an MCP client's."""
        query = """SELECT id FROM conversations WHERE id != ?
            AND NOT EXISTS (
                SELECT 1 FROM events WHERE conversation = id AND number = 0 AND kind = 'JobSet')
            AND (question IS NOT NULL OR EXISTS (
                SELECT 1 FROM events WHERE conversation = id
                AND (instr(body, '"by":"user"') OR (kind = 'Told' AND instr(body, '"job":"')))))
            ORDER BY updated DESC LIMIT 1"""
        with self._database.reading() as db:
            row = db.execute(query, (apart_from,)).fetchone()
        return str(row[0]) if row else None

    def resolve(self, name: str) -> str:
        """Returns the id that `name` means: `latest`, an id, or the start of only one."""
        if name == "latest":
            if interactive := self.latest_interactive():
                return interactive
            matches = [stored.id for stored in self.conversations(limit=1)]
            if not matches:
                raise UsageError("There is no stored conversation yet.")
        else:
            with self._database.reading() as db:
                query = "SELECT id FROM conversations WHERE instr(id, ?) = 1 LIMIT 2"
                matches = [row[0] for row in db.execute(query, (encodable(name),))] if name else []
        if name == STANDALONE:
            raise UsageError(
                f"'{name}' is no conversation, only the outputs of `shello digest` and "
                "`shello run`. `shello show` reads them."
            )
        if len(matches) != 1:
            problem = "More than one conversation starts with" if matches else "No conversation"
            raise UsageError(f"{problem} '{name}'. `shello sessions` lists them.")
        return matches[0]

    def claim(self, conversation: str) -> None:
        """Takes a conversation's lease. Raises ShelloError if another process has it."""
        with self._database.writing() as db:
            self._refuse_if_open(conversation)
            db.execute(
                "UPDATE conversations SET owner_pid = ?, owner_born = ? WHERE id = ?",
                (*this_process(), conversation),
            )

    def release(self, conversation: str) -> None:
        with self._database.writing() as db:
            db.execute("UPDATE conversations SET owner_pid = NULL WHERE id = ?", (conversation,))

    def owner(self, conversation: str) -> int | None:
        """Returns the id of the process that holds the lease."""
        lease = self._lease(conversation)
        return lease[0] if lease else None

    def open_since(self, conversation: str) -> float | None:
        """Returns when the process that holds the lease began."""
        lease = self._lease(conversation)
        return lease[1] if lease else None

    def jobs(self) -> list[str]:
        """Returns the ids of the conversations that are background jobs."""
        with self._database.reading() as db:
            query = "SELECT conversation FROM events WHERE kind = 'JobSet' AND number = 0"
            return [name for (name,) in db.execute(query)]

    def leave_reply(self, conversation: str, ticket: str, body: bytes) -> None:
        """Stores the user's decision for a job that waits for one."""
        with self._database.writing() as db:
            db.execute(
                "INSERT OR IGNORE INTO replies VALUES (?, ?, ?)", (conversation, ticket, body)
            )

    def reply(self, conversation: str, ticket: str) -> bytes | None:
        with self._database.reading() as db:
            query = "SELECT body FROM replies WHERE conversation = ? AND ticket = ?"
            row = db.execute(query, (conversation, ticket)).fetchone()
        return bytes(row[0]) if row else None

    def delete(self, conversation: str) -> None:
        with self._database.writing() as db:
            self._refuse_if_open(conversation)
            db.execute("DELETE FROM conversations WHERE id = ?", (conversation,))
        backups.delete_all(conversation)

    def expire(self, days: float) -> list[str]:
        """Deletes the conversations that nobody has used for that long, and names them."""
        with self._database.writing() as db:
            query = "SELECT id, owner_pid, owner_born FROM conversations WHERE updated < ?"
            old = db.execute(query, (time.time() - days * 86_400,)).fetchall()
            expired = [(name,) for name, *owner in old if not _is_running(*owner)]
            db.executemany("DELETE FROM conversations WHERE id = ?", expired)
        for (name,) in expired:
            backups.delete_all(name)
        return [name for (name,) in expired]

    def check(self) -> None:
        """Raises StoreError if the file is damaged or cannot be written."""
        with self._database.writing() as db:
            (result,) = db.execute("PRAGMA quick_check(1)").fetchone()
            if result != "ok":
                raise sqlite3.DatabaseError(result)

    def _lease(self, conversation: str) -> tuple[int, float] | None:
        with self._database.reading() as db:
            query = "SELECT owner_pid, owner_born FROM conversations WHERE id = ?"
            row = db.execute(query, (conversation,)).fetchone()
        return (int(row[0]), float(row[1])) if row and _is_running(*row) else None

    def _refuse_if_open(self, conversation: str) -> None:
        if (owner := self.owner(conversation)) not in (None, os.getpid()):
            raise ShelloError(
                f"Conversation {conversation} is open in another Shello (process {owner})."
            )


def _contains(body: str, needle: str) -> bool:
    """Returns whether an event's text holds `needle`. Names of fields and types do not count."""
    return not needle or any(needle in text.lower() for text in _texts(msgspec.json.decode(body)))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in _NOT_TEXT]
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value


def _is_running(pid: int | None, started_at: float) -> bool:
    """Whether a lease is held. It needs no renewing: it ends when its process does."""
    return pid is not None and is_alive(pid, started_at)


@functools.cache
def _decoder() -> msgspec.json.Decoder[Event]:
    return msgspec.json.Decoder(functools.reduce(operator.or_, Event.__subclasses__()))
