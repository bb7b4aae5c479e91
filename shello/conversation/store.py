"""Every conversation, in one SQLite file that several Shellos share."""

import contextlib
import functools
import operator
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from shello.conversation import backups
from shello.conversation.events import Asked, CommandStarted, Event
from shello.conversation.lease import is_running, this_process
from shello.errors import ShelloError, UsageError
from shello.paths import data_dir, private_dir
from shello.text import encodable, one_line

FORMAT_VERSION = 1
FILE_NAME = "conversations.db"
BUSY_SECONDS = 10
SCHEMA = (
    """CREATE TABLE conversations (
        id TEXT PRIMARY KEY, started REAL NOT NULL, updated REAL NOT NULL,
        question TEXT, command TEXT, owner_pid INTEGER, owner_born REAL)""",
    """CREATE TABLE events (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
        number INTEGER NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (conversation, number))""",
    # A conversation has one writer, so another process leaves its reply to a job here.
    """CREATE TABLE replies (
        conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
        ticket TEXT NOT NULL, body BLOB NOT NULL, PRIMARY KEY (conversation, ticket))""",
    "CREATE INDEX jobs ON events (conversation) WHERE kind = 'JobSet' AND number = 0",
    "CREATE INDEX conversations_by_age ON conversations (updated)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class StoreError(ShelloError):
    pass


class Stored(NamedTuple):
    id: str
    started: float
    updated: float
    title: str


class Store:
    """Opens the file on first use. Safe to call from any thread."""

    def __init__(self) -> None:
        self.path = data_dir() / FILE_NAME
        self._lock = threading.RLock()

    def append(
        self, conversation: str, first: int, events: Sequence[Event], *, durable: bool = False
    ) -> None:
        """Stores events under numbers from `first`, so that a repeated write does no harm.

        Every write survives a kill. A `durable` one survives a power cut too.
        """
        question = next((one_line(e.text, 200) for e in events if isinstance(e, Asked)), None)
        command = next(
            (one_line(e.command, 200) for e in events if isinstance(e, CommandStarted)), None
        )
        rows = [
            (conversation, number, type(event).__name__, msgspec.json.encode(event).decode())
            for number, event in enumerate(events, first)
        ]
        with self._writing(durable=durable) as db:
            db.execute(
                """INSERT INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT (id) DO UPDATE SET updated = excluded.updated,
                    question = coalesce(question, excluded.question),
                    command = coalesce(command, excluded.command)""",
                (conversation, events[0].at, events[-1].at, question, command, *this_process()),
            )
            db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?)", rows)

    def events(self, conversation: str | None, *kinds: type[Event]) -> Iterator[Event]:
        """The events of one conversation or of all, in order; only of `kinds`, if given."""
        conditions, values = ["1"], [kind.__name__ for kind in kinds]
        if kinds:
            conditions.append(f"kind IN ({', '.join('?' * len(kinds))})")
        if conversation:
            conditions.append("conversation = ?")
            values.append(conversation)
        where = " AND ".join(conditions)
        query = f"SELECT body FROM events WHERE {where} ORDER BY conversation, number"
        with self._reading() as db:
            for (body,) in db.execute(query, values):
                yield _decoder().decode(body)

    def conversations(self, containing: str = "", limit: int = -1) -> list[Stored]:
        """Newest first."""
        needle = msgspec.json.encode(encodable(containing)).decode()[1:-1]
        for wildcard in "!%_":
            needle = needle.replace(wildcard, "!" + wildcard)
        with self._reading() as db:
            rows = db.execute(
                """SELECT id, started, updated, coalesce(question, '$ ' || command, '')
                FROM conversations WHERE EXISTS (
                    SELECT 1 FROM events WHERE conversation = id AND body LIKE ? ESCAPE '!')
                ORDER BY updated DESC LIMIT ?""",
                (f"%{needle}%", limit),
            )
            return [Stored(*row) for row in rows]

    def latest_by_hand(self, apart_from: str = "") -> str | None:
        """The newest that a person asked or typed in: not a job's, nor one served over MCP."""
        query = """SELECT id FROM conversations WHERE id != ?
            AND NOT EXISTS (
                SELECT 1 FROM events WHERE conversation = id AND number = 0 AND kind = 'JobSet')
            AND (question IS NOT NULL OR EXISTS (
                SELECT 1 FROM events WHERE conversation = id AND instr(body, '"by":"user"')))
            ORDER BY updated DESC LIMIT 1"""
        with self._reading() as db:
            row = db.execute(query, (apart_from,)).fetchone()
        return str(row[0]) if row else None

    def resolve(self, name: str) -> str:
        """The id that `name` means: `latest`, an id, or the start of only one."""
        if name == "latest":
            matches = [stored.id for stored in self.conversations(limit=1)]
            if not matches:
                raise UsageError("There is no stored conversation yet.")
        else:
            with self._reading() as db:
                query = "SELECT id FROM conversations WHERE instr(id, ?) = 1 LIMIT 2"
                matches = [row[0] for row in db.execute(query, (encodable(name),))] if name else []
        if len(matches) != 1:
            problem = "More than one conversation starts with" if matches else "No conversation"
            raise UsageError(f"{problem} '{name}'. `shello sessions` lists them.")
        return matches[0]

    def claim(self, conversation: str) -> None:
        """One process writes a conversation at a time."""
        with self._writing() as db:
            self._refuse_if_open(conversation)
            db.execute(
                "UPDATE conversations SET owner_pid = ?, owner_born = ? WHERE id = ?",
                (*this_process(), conversation),
            )

    def release(self, conversation: str) -> None:
        with self._writing() as db:
            db.execute("UPDATE conversations SET owner_pid = NULL WHERE id = ?", (conversation,))

    def owner(self, conversation: str) -> int | None:
        """The id of the process that holds the lease."""
        with self._reading() as db:
            query = "SELECT owner_pid, owner_born FROM conversations WHERE id = ?"
            row = db.execute(query, (conversation,)).fetchone()
        return int(row[0]) if row and is_running(*row) else None

    def jobs(self) -> list[str]:
        """The conversations that are background jobs."""
        with self._reading() as db:
            query = "SELECT conversation FROM events WHERE kind = 'JobSet' AND number = 0"
            return [name for (name,) in db.execute(query)]

    def leave_reply(self, conversation: str, ticket: str, body: bytes) -> None:
        with self._writing() as db:
            db.execute(
                "INSERT OR IGNORE INTO replies VALUES (?, ?, ?)", (conversation, ticket, body)
            )

    def reply(self, conversation: str, ticket: str) -> bytes | None:
        with self._reading() as db:
            query = "SELECT body FROM replies WHERE conversation = ? AND ticket = ?"
            row = db.execute(query, (conversation, ticket)).fetchone()
        return bytes(row[0]) if row else None

    def delete(self, conversation: str) -> None:
        with self._writing() as db:
            self._refuse_if_open(conversation)
            db.execute("DELETE FROM conversations WHERE id = ?", (conversation,))
        backups.forget(conversation)

    def expire(self, days: float) -> list[str]:
        """Deletes the conversations that nobody has used for that long, and names them."""
        with self._writing() as db:
            query = "SELECT id, owner_pid, owner_born FROM conversations WHERE updated < ?"
            old = db.execute(query, (time.time() - days * 86_400,)).fetchall()
            expired = [(name,) for name, *owner in old if not is_running(*owner)]
            db.executemany("DELETE FROM conversations WHERE id = ?", expired)
        for (name,) in expired:
            backups.forget(name)
        return [name for (name,) in expired]

    def check(self) -> None:
        """Raises StoreError if the file is damaged or cannot be written."""
        with self._writing() as db:
            (finding,) = db.execute("PRAGMA quick_check(1)").fetchone()
            if finding != "ok":
                raise sqlite3.DatabaseError(finding)

    def _refuse_if_open(self, conversation: str) -> None:
        if (owner := self.owner(conversation)) not in (None, os.getpid()):
            raise ShelloError(
                f"Conversation {conversation} is open in another Shello (process {owner})."
            )

    @contextlib.contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                yield self._db
        except (OSError, sqlite3.OperationalError) as error:
            raise StoreError(f"Cannot use {self.path}: {_cause(error)}.") from error
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise StoreError(
                f"{self.path} is damaged ({error}). Move it aside, and Shello starts a new one."
            ) from error

    @contextlib.contextmanager
    def _writing(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        with self._reading() as db:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db

    @functools.cached_property
    def _db(self) -> sqlite3.Connection:
        # Closing any descriptor of an open SQLite file drops this process's locks on it.
        with contextlib.suppress(FileExistsError):
            (private_dir() / FILE_NAME).touch(0o600, exist_ok=False)
        db = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        db.text_factory = bytes.decode  # SQLite's own error for bad UTF-8 does not say damage
        db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        if _version(db) > FORMAT_VERSION:
            raise StoreError(f"{self.path} was written by a newer Shello. Upgrade to open it.")
        if _version(db) == 0:
            _create(db)
        return db


def _cause(error: Exception) -> object:
    """With no room for its index file, SQLite says only "disk I/O error"."""
    if getattr(error, "sqlite_errorname", "") == "SQLITE_IOERR_SHMSIZE":
        return "the disk is full"
    return getattr(error, "strerror", None) or error


def _create(db: sqlite3.Connection) -> None:
    give_up = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:  # this change does not wait for a busy file
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
    with db:
        db.execute("BEGIN IMMEDIATE")
        if _version(db) == 0:
            for statement in SCHEMA:
                db.execute(statement)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


@functools.cache
def _decoder() -> msgspec.json.Decoder[Event]:
    return msgspec.json.Decoder(functools.reduce(operator.or_, Event.__subclasses__()))
