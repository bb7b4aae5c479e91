"""Runs SQL over files and cached outputs, for the user and for a model."""

import atexit
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from shello.paths import private_dir
from shello.settings import Settings
from truncation import CachedOutput, Redactor
from truncation.lookup.ranges import Span
from truncation.lookup.view import View
from truncation.sql.messages import SqlRequest, TableSource, names_in
from truncation.sql.runner import SqlProcess

USER_SECONDS, MODEL_SECONDS = 120, 20  # of processor time, once the tables are loaded
MAX_SPOOLS = 6  # cached outputs that stay unpacked for later queries
PRELOADED_BYTES = range(2_000_000, 300_000_000)

QueryInput = CachedOutput | TableSource

_spools: dict[object, tuple[str, list[TableSource]]] = {}
_preloading: list[SqlProcess] = []


class Query:
    """One query, whose `columns`, `notes` and `gaps` are known once it has been entered.

    With a `redactor` it is a model's: it sees only masked text, and has less time.
    """

    def __init__(
        self,
        sql: str,
        tables: Mapping[str, Sequence[QueryInput]],
        settings: Settings,
        redactor: Callable[[CachedOutput], Callable[[], Redactor]] | None = None,
        process: SqlProcess | None = None,
    ) -> None:
        _stop_preloading()
        while len(_spools) > MAX_SPOOLS:
            shutil.rmtree(_spools.pop(next(iter(_spools)))[0], ignore_errors=True)
        self._process = process or SqlProcess()
        self._redactor = redactor
        self._caveats: dict[str, None] = {}
        try:
            sources = {
                name: [source for one in inputs for source in self._sources(one)]
                for name, inputs in tables.items()
            }
        except BaseException:
            self._process.close()
            raise
        seconds = MODEL_SECONDS if redactor else USER_SECONDS
        store, limit = str(_store()), settings.cache_limit
        self._request = SqlRequest(sql, sources, store, limit, seconds, settings.log_formats())

    def __enter__(self) -> Self:
        try:
            self._process.send(self._request)
            self._batches = self._process.batches()
            next(self._batches)
        except BaseException:
            self._process.close()
            raise
        self.columns, self.notes = self._process.columns, self._process.notes
        self.gaps = [*self._caveats, *self._process.gaps]  # what the answer does not cover
        return self

    def __exit__(self, *_: object) -> None:
        self._process.close()

    def __iter__(self) -> Iterator[list[list[Any]]]:
        return self._batches

    def preload(self) -> None:
        """Loads the other columns in the background, so that the next query need not."""
        paths = {source.path for many in self._request.tables.values() for source in many}
        with suppress(OSError):
            if sum(map(os.path.getsize, paths)) in PRELOADED_BYTES:
                _preloading.append(SqlProcess())
                _preloading[-1].send(replace(self._request, sql=""))

    def _sources(self, one: QueryInput) -> list[TableSource]:
        if isinstance(one, TableSource):
            return [one]
        view = View(one, self._redactor(one) if self._redactor else None)
        self._caveats |= dict.fromkeys(filter(None, [view.caveat]))
        key = one.key, one.total_bytes, one.complete, bool(self._redactor)
        _spools[key] = _spools.pop(key) if key in _spools else _spool(one, view)
        return _spools[key][1]


def cache_ids_in(sql: str) -> list[str]:
    """Returns the cached outputs that a query names as tables."""
    return sorted(name for name in names_in(sql) if re.fullmatch(r"cmd_\d+", name))


def names_log(sql: str) -> bool:
    return "log" in names_in(sql)


def _spool(output: CachedOutput, view: View) -> tuple[str, list[TableSource]]:
    """Writes the text where the query's process can read it: a file for each run of lines."""
    folder = tempfile.mkdtemp(dir=_own_folder())
    sources: list[TableSource] = []
    expected = 0
    for line, text in view.blocks(Span(1, output.total_lines)):
        if line != expected:
            sources.append(TableSource(os.path.join(folder, str(line)), output.id, line, folder))
        with open(sources[-1].path, "ab") as file:
            file.write(text)
        expected = line + text.count(b"\n")
    return folder, sources or [TableSource(os.devnull, output.id, store=folder)]


@cache
def _store() -> Path:
    """Returns the folder for loaded tables: in a read-only home, one that lasts for this run."""
    with suppress(OSError):
        if os.access(folder := private_dir("cache", "tables"), os.W_OK):
            return folder
    return Path(_removed_at_exit(tempfile.mkdtemp(prefix="shello-")))


@cache
def _own_folder() -> str:
    """Returns a folder for this run, named so that a later run can remove it after a crash."""
    return _removed_at_exit(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=_store()))


def _removed_at_exit(folder: str) -> str:
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@atexit.register
def _stop_preloading() -> None:
    while _preloading:
        _preloading.pop().close()
