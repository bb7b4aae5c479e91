"""Opens the store's SQLite file, runs its transactions, and explains its failures."""

import contextlib
import functools
import sqlite3
import threading
import time
from collections.abc import Iterator

import msgspec

from shello.errors import ShelloError
from shello.paths import data_dir, private_dir

FORMAT_VERSION = 2
FILE_NAME = "conversations.db"
BUSY_SECONDS = 10
_FORMAT_1 = (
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
)
# Format 2 also has events that an earlier Shello cannot read, such as JobNotice and Checked.
_FORMAT_2 = (
    # Which Shello shows a job's notices, and how many of the job's events it has been through.
    """CREATE TABLE followers (
        conversation TEXT PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
        shown INTEGER NOT NULL, pid INTEGER NOT NULL, born REAL NOT NULL)""",
)
MIGRATIONS = (_FORMAT_1, _FORMAT_2)


class StoreError(ShelloError):
    """The store cannot be read or written."""


class ConversationDatabase:
    """A connection that is opened on first use, and safe to use from any thread."""

    def __init__(self) -> None:
        self.path = data_dir() / FILE_NAME
        self._lock = threading.RLock()

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock:
                yield self._connection
        except (OSError, sqlite3.OperationalError) as error:
            raise StoreError(f"Cannot use {self.path}: {_cause(error)}.") from error
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise StoreError(
                f"{self.path} is damaged ({error}). Move it aside, and Shello starts a new one."
            ) from error

    @contextlib.contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        with self.reading() as db:
            db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db

    @functools.cached_property
    def _connection(self) -> sqlite3.Connection:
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
        if _version(db) < FORMAT_VERSION:
            _migrate(db)
        return db


def _cause(error: Exception) -> object:
    """Returns an error's cause. On a full disk, SQLite may say only that I/O failed."""
    if getattr(error, "sqlite_errorname", "") == "SQLITE_IOERR_SHMSIZE":
        return "the disk is full"
    return getattr(error, "strerror", None) or error


def _migrate(db: sqlite3.Connection) -> None:
    """Brings a new or an older file up to this format."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:  # this change does not wait for a busy file
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    with db:
        db.execute("BEGIN IMMEDIATE")
        for version in range(max(_version(db), 0), FORMAT_VERSION):
            for statement in (*MIGRATIONS[version], f"PRAGMA user_version = {version + 1}"):
                db.execute(statement)


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
