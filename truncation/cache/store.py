"""The cache's entry point: starts, opens, lists and deletes the outputs of conversations."""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from truncation.cache.database import CacheDatabase, CacheError, DamagedFile
from truncation.cache.eviction import drop_dead_holds, make_room, release_free_pages
from truncation.cache.frames import Frame, are_in_order, decompress
from truncation.cache.ids import IdCounter, format_id, parse_id
from truncation.cache.masks import MaskIndex
from truncation.cache.output import CachedOutput
from truncation.cache.writer import CacheWriter
from truncation.child_process import is_running

_MAX_BYTES_IN_MEMORY = 16 << 20  # of recently read frames
_BYTES_PER_ENTRY = 500  # what a frame costs there beyond its data


class OutputCache:
    """Stores whole outputs under `root`, in at most `limit` bytes.

    It is safe for several threads and processes at once, and touches no file until it is used.
    """

    def __init__(self, root: Path, limit: int = 100_000_000) -> None:
        self._limit = limit
        self._database = CacheDatabase(root)
        self._id_counter = IdCounter(root / "ids")

    def writer(self, conversation: str, command: str = "") -> CacheWriter:
        """Starts a new output under the next id. If that fails, the writer's `problem` says so."""
        taken: list[int] = []  # a full disk shows only after the number has been taken
        try:
            try:
                return self._begin(conversation, command, taken)
            except DamagedFile:
                return self._begin(conversation, command, taken)
        except CacheError as error:
            cache_id = format_id(taken[-1] if taken else self._id_counter.take(conversation))
            problem = f"{cache_id} was not cached: {error}"
            return CacheWriter(self._database, 0, cache_id, self._limit, problem)

    def open(self, conversation: str, cache_id: str) -> CachedOutput:
        """Returns a stored output, or raises a CacheError that says why it cannot."""
        number = parse_id(cache_id)
        if not self._database.exists():
            raise self._missing(conversation, number)
        with self._database.transaction() as db:
            cursor = db.execute(
                "SELECT key, CAST(command AS BLOB), complete, stored, writer, * FROM outputs "
                "WHERE conversation = ? AND number = ?",
                (conversation, number),
            )
            if not (row := cursor.fetchone()):
                raise self._missing(conversation, number)
            key, command, complete, stored, writer = row[:5]
            by_name = dict(sqlite3.Row(cursor, row))  # format 1 lacks some columns
            index = db.execute(
                "SELECT start, size, first_line, last_line, length(data) FROM frames "
                "WHERE output = ? ORDER BY start",
                (key,),
            ).fetchall()
        frames = [Frame(*columns[:-1]) for columns in index]
        if not are_in_order(frames) or sum(columns[-1] or 0 for columns in index) != stored:
            raise CacheError(f"{format_id(number)} is damaged in the cache, and cannot be read")
        self._database.try_write("UPDATE outputs SET used = ? WHERE key = ?", time.time_ns(), key)
        return CachedOutput(
            format_id(number),
            (command or b"").decode(errors="replace"),
            frames,
            partial(self._read, key, format_id(number)),
            MaskIndex(self._database, key, self._limit, bool(by_name.get("masked"))),
            complete=bool(complete),
            key=key,
            running=isinstance(writer, int) and is_running(writer),
            partial=str(by_name.get("partial", "")),
            cr_ends=bool(by_name.get("cr_ends")),
        )

    def ids(self, conversation: str) -> list[str]:
        """Returns the ids of the outputs that can still be read, oldest first."""
        rows = self._select(
            "SELECT number FROM outputs WHERE conversation = ? ORDER BY number", conversation
        )
        return [format_id(number) for (number,) in rows]

    def last_used(self) -> str | None:
        """Returns the conversation of the newest output, if there is one."""
        rows = self._select("SELECT conversation FROM outputs ORDER BY key DESC LIMIT 1")
        return rows[0][0] if rows else None

    def contents(self) -> list[tuple[str, float, str]]:
        """Returns each output's conversation, time of last use and command, oldest first."""
        query = "SELECT conversation, used, CAST(command AS BLOB) FROM outputs ORDER BY key"
        rows = self._select(query)
        return [(name, used / 1e9, text.decode(errors="replace")) for name, used, text in rows]

    def forget(self, conversation: str, *, keep_ids: bool = False) -> None:
        """Deletes a conversation's outputs. With `keep_ids`, their ids are not given out again."""
        if not self._database.exists():
            return
        with self._database.transaction(write=True) as db:
            db.execute("DELETE FROM outputs WHERE conversation = ?", (conversation,))
            release_free_pages(db)
            if not keep_ids:
                self._id_counter.forget(conversation)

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
            self._database.try_write(
                "DELETE FROM holds WHERE rowid = "
                "(SELECT rowid FROM holds WHERE conversation = ? AND process = ?)",
                *holder,
            )

    def close(self) -> None:
        self._database.close()

    def _begin(self, conversation: str, command: str, taken: list[int]) -> CacheWriter:
        text = command.encode(errors="replace")
        with self._database.transaction(write=True) as db:
            if not make_room(db, len(text), self._limit):
                raise CacheError(f"the cache's limit of {self._limit:,} bytes leaves no room")
            newest = _largest(db, "SELECT max(key) FROM outputs")
            key = max(time.time_ns(), newest + 1)
            last = "SELECT max(number) FROM outputs WHERE conversation = ?"
            number = self._id_counter.take(conversation, above=_largest(db, last, conversation))
            taken.append(number)
            db.execute(
                "INSERT INTO outputs (key, conversation, number, command, used, writer) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                (key, conversation, number, text, key, os.getpid()),
            )
        return CacheWriter(self._database, key, format_id(number), self._limit)

    def _missing(self, conversation: str, number: int) -> CacheError:
        last = self._id_counter.last(conversation)
        if 1 <= number <= last:
            return CacheError(
                f"{format_id(number)} is no longer in the cache: it was evicted to make room, "
                "or could not be stored. Run its command again."
            )
        known = f"the last is {format_id(last)}" if last else "it has no outputs yet"
        return CacheError(f"there is no {format_id(number)} in this conversation: {known}")

    @cached_property
    def _read(self) -> Callable[[int, str, Frame], bytes]:
        """`_load`, with the most recently read frames kept in memory."""
        from cachetools import LRUCache, cached  # a digest only writes, and need not wait for it

        recent: LRUCache[Any, bytes] = LRUCache(
            _MAX_BYTES_IN_MEMORY, getsizeof=lambda data: len(data) + _BYTES_PER_ENTRY
        )
        return cached(recent, lock=threading.Lock())(self._load)

    def _load(self, key: int, cache_id: str, frame: Frame) -> bytes:
        query = "SELECT data FROM frames WHERE output = ? AND start = ?"
        if not (rows := self._select(query, key, frame.start)):
            raise CacheError(f"{cache_id} was evicted from the cache while it was being read")
        data = decompress(rows[0][0], frame.size)
        if data is None:
            lines = f"{frame.first_line}-{frame.last_line}"
            raise CacheError(f"{cache_id} is damaged in the cache: lines {lines} cannot be read")
        return data

    def _select(self, query: str, *values: object) -> list[Any]:
        if not self._database.exists():
            return []
        with self._database.transaction() as db:
            return db.execute(query, values).fetchall()


def _largest(db: sqlite3.Connection, query: str, *values: object) -> int:
    return db.execute(query, values).fetchone()[0] or 0
