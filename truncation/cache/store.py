"""The cache as its users see it."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from truncation.cache.database import CacheError, DamagedFile, Database
from truncation.cache.eviction import drop_dead_holds, make_room, release_free_pages
from truncation.cache.frames import Frame, decompress
from truncation.cache.ids import Tally, format_id, parse_id
from truncation.cache.output import CachedOutput
from truncation.cache.writer import CacheWriter

if TYPE_CHECKING:
    from cachetools import LRUCache

_RECENT_BYTES = 16 << 20


class OutputCache:
    """Safe for several threads and processes at once. Touches no file until it is used."""

    def __init__(self, root: Path, limit: int = 100_000_000) -> None:
        self._limit = limit
        self._database = Database(root)
        self._tally = Tally(root / "ids")
        self._recent_lock = threading.Lock()

    def writer(self, conversation: str, command: str = "") -> CacheWriter:
        try:
            try:
                return self._begin(conversation, command)
            except DamagedFile:
                return self._begin(conversation, command)
        except CacheError as error:
            cache_id = format_id(self._tally.take(conversation))
            problem = f"{cache_id} was not cached: {error}"
            return CacheWriter(self._database, 0, cache_id, self._limit, problem)

    def open(self, conversation: str, cache_id: str) -> CachedOutput:
        number = parse_id(cache_id)
        if not self._database.exists():
            raise self._missing(conversation, number)
        with self._database.transaction() as db:
            row = db.execute(
                "SELECT key, command, complete FROM outputs WHERE conversation = ? AND number = ?",
                (conversation, number),
            ).fetchone()
            if not row:
                raise self._missing(conversation, number)
            key, command, complete = row
            index = db.execute(
                "SELECT start, size, first_line, last_line FROM frames WHERE output = ? "
                "ORDER BY start",
                (key,),
            ).fetchall()
        self._try("UPDATE outputs SET used = ? WHERE key = ?", time.time_ns(), key)
        return CachedOutput(
            format_id(number),
            command.decode(errors="replace"),
            [Frame(*columns) for columns in index],
            partial(self._read, key, format_id(number)),
            complete=bool(complete),
        )

    def ids(self, conversation: str) -> list[str]:
        """Those that can still be read, oldest first."""
        rows = self._select(
            "SELECT number FROM outputs WHERE conversation = ? ORDER BY number", conversation
        )
        return [format_id(number) for (number,) in rows]

    def last_used(self) -> str | None:
        rows = self._select("SELECT conversation FROM outputs ORDER BY key DESC LIMIT 1")
        return rows[0][0] if rows else None

    def forget(self, conversation: str) -> None:
        if not self._database.exists():
            return
        with self._database.transaction(write=True) as db:
            db.execute("DELETE FROM outputs WHERE conversation = ?", (conversation,))
            release_free_pages(db)
            self._tally.forget(conversation)

    @contextlib.contextmanager
    def hold(self, conversation: str) -> Iterator[None]:
        """Marks a conversation as live, so that it is evicted last. It lapses if we are killed."""
        holder = (conversation, os.getpid())
        with contextlib.suppress(CacheError), self._database.transaction(write=True) as db:
            drop_dead_holds(db)
            db.execute("INSERT INTO holds VALUES (?, ?)", holder)
        try:
            yield
        finally:
            self._try(
                "DELETE FROM holds WHERE rowid = "
                "(SELECT rowid FROM holds WHERE conversation = ? AND process = ?)",
                *holder,
            )

    def close(self) -> None:
        self._database.close()

    def _begin(self, conversation: str, command: str) -> CacheWriter:
        text = command.encode(errors="replace")
        with self._database.transaction(write=True) as db:
            if not make_room(db, len(text), self._limit):
                raise CacheError(f"the cache's limit of {self._limit:,} bytes leaves no room")
            newest = _largest(db, "SELECT max(key) FROM outputs")
            key = max(time.time_ns(), newest + 1)
            last = "SELECT max(number) FROM outputs WHERE conversation = ?"
            number = self._tally.take(conversation, above=_largest(db, last, conversation))
            db.execute(
                "INSERT INTO outputs (key, conversation, number, command, used, writer) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (key, conversation, number, text, key, os.getpid()),
            )
        return CacheWriter(self._database, key, format_id(number), self._limit)

    def _missing(self, conversation: str, number: int) -> CacheError:
        last = self._tally.last(conversation)
        if 1 <= number <= last:
            return CacheError(
                f"{format_id(number)} is no longer in the cache: it was evicted to make room, "
                "or could not be stored. Run its command again."
            )
        known = f"the last is {format_id(last)}" if last else "it has no outputs yet"
        return CacheError(f"there is no {format_id(number)} in this conversation: {known}")

    @cached_property
    def _recent(self) -> "LRUCache[tuple[int, int], bytes]":
        from cachetools import LRUCache

        return LRUCache(_RECENT_BYTES, getsizeof=len)

    def _read(self, key: int, cache_id: str, frame: Frame) -> bytes:
        place = (key, frame.start)
        with self._recent_lock:
            if data := self._recent.get(place):
                return data
        rows = self._select("SELECT data FROM frames WHERE output = ? AND start = ?", *place)
        if not rows:
            raise CacheError(f"{cache_id} was evicted from the cache while it was being read")
        data = decompress(rows[0][0], frame.size)
        if data is None:
            lines = f"{frame.first_line}-{frame.last_line}"
            raise CacheError(f"{cache_id} is damaged in the cache: lines {lines} cannot be read")
        with self._recent_lock:
            self._recent[place] = data
        return data

    def _select(self, query: str, *values: object) -> list[Any]:
        if not self._database.exists():
            return []
        with self._database.transaction() as db:
            return db.execute(query, values).fetchall()

    def _try(self, statement: str, *values: object) -> None:
        """For book-keeping that a read-only cache can do without."""
        with contextlib.suppress(CacheError), self._database.transaction(write=True) as db:
            db.execute(statement, values)


def _largest(db: sqlite3.Connection, query: str, *values: object) -> int:
    return db.execute(query, values).fetchone()[0] or 0
