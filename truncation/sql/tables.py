"""Keeps what has been extracted from a source as a Parquet file, for the queries that follow."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from truncation.child_process import is_running
from truncation.sql.column_types import FIXED_TYPES, TEXT, widest
from truncation.sql.messages import SqlRequest, TableSource
from truncation.sql.names import STANDARD, WantedColumns, identifier, literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from truncation.sql.parts import TablePart

MIN_STORED_BYTES = 200_000  # less is read at once; and a file in /proc changes at size 0
MIN_AGE_SECONDS = 2  # some file systems date a change no more finely
MAX_AGE_SECONDS = 86_400
_ROW_GROUP_BYTES = 8_000_000  # DuckDB holds a few of these while it writes
_ROW_GROUP_ROWS = 2_048, 122_880


class StoredTable(Struct):
    """What is known of a stored table. Its sets hold names in lower case."""

    path: str
    state: str  # of its source when it was read, or "" if a change might not show
    names: list[str]  # of all the columns that its source has
    loaded: set[str]
    late: set[str]  # loaded, but maybe not from their first lines
    sought: frozenset[str]  # looked for in every line
    has_everything: bool
    files: int
    records: int
    notes: dict[str, str]  # the column that each is about
    gaps: list[str]

    def serves(self, wanted: WantedColumns) -> bool:
        named = wanted.names.intersection(name.lower() for name in self.names)
        return named <= self.loaded - self.late and self.has_everything >= wanted.everything


class Extracted(Struct):
    """A table whose data has yet to be saved."""

    table: StoredTable
    parts: "list[TablePart]"
    first_line: int
    description: Path


class TableStore:
    """A table is two files: KEY.json describes it, and names KEY.RANDOM.parquet."""

    def __init__(self, request: SqlRequest) -> None:
        self._request = request
        self.scratch = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=request.store))

    def find(self, source: TableSource, wanted: WantedColumns) -> StoredTable | Extracted:
        """Returns a stored table that serves, or else what `save` will make one of."""
        description = Path(source.store or self._request.store, f"{_hash(source)}.json")
        state = self._state_of(source)
        with suppress(OSError, msgspec.DecodeError):
            stored = msgspec.json.decode(description.read_bytes(), type=StoredTable)
            if state and stored.state == state:
                if stored.serves(wanted) and not self._request.reload:
                    return self._borrowed(stored)
                everything = wanted.everything or stored.has_everything
                wanted = WantedColumns(wanted.names | stored.sought, everything)
        from truncation.sql.extract import extract  # a stored table needs none of the reader

        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        parts = extract(source, wanted, self._request.formats, folder)
        table = _described(parts, wanted, str(folder / "table.parquet"), state)
        if table.records and not any(part.has_times for part in parts):
            table.notes[f"no time was found in {source.name}"] = "time"
        return Extracted(table, parts, source.first_line, description)

    def save(self, extracted: Extracted, db: "DuckDBPyConnection") -> StoredTable:
        table, parts = extracted.table, extracted.parts
        size = sum(part.size for part in parts)
        fewest, most = _ROW_GROUP_ROWS
        rows = min(max(fewest, _ROW_GROUP_BYTES * table.records // (size or 1)), most)
        db.execute(
            f"COPY ({_select_parts(extracted)}) TO {literal(table.path)} (FORMAT parquet,"
            f" COMPRESSION zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION v2, ROW_GROUP_SIZE {rows})"
        )
        for part in parts:
            os.unlink(part.path)
        if table.state and os.path.getsize(table.path) <= self._request.store_limit:
            with suppress(OSError):
                self._keep(table, extracted.description)
        return table

    def close(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        tidy_store(self._request.store, self._request.store_limit)

    def _keep(self, table: StoredTable, description: Path) -> None:
        """The data has a name of its own, so that no reader pairs it with another description."""
        for older in description.parent.glob(f"{description.stem}.*.parquet"):
            older.unlink(missing_ok=True)
        kept = description.with_suffix(f".{os.urandom(4).hex()}.parquet")
        _link(table.path, kept)
        draft = self.scratch / "description"
        draft.write_bytes(msgspec.json.encode(msgspec.structs.replace(table, path=str(kept))))
        os.replace(draft, description)

    def _borrowed(self, stored: StoredTable) -> StoredTable:
        """Gives the data a name of this query's own, as another query may evict it meanwhile."""
        os.utime(stored.path)
        _link(stored.path, own := self.scratch / os.path.basename(stored.path))
        return msgspec.structs.replace(stored, path=str(own))

    def _state_of(self, source: TableSource) -> str:
        """Changes when the source does, or anything that decides how it is read."""
        paths = [source.path]
        paths += (os.path.join(top, n) for top, _, names in os.walk(source.path) for n in names)
        try:
            files = [os.stat(path) for path in paths]
        except OSError:
            return ""
        is_fresh = time.time() - max(file.st_ctime for file in files) < MIN_AGE_SECONDS
        if not source.store and (is_fresh or sum(f.st_size for f in files) < MIN_STORED_BYTES):
            return ""
        states = [(f.st_ino, f.st_size, f.st_mtime_ns, f.st_ctime_ns) for f in files]
        today = time.strftime("%Y-%m-%d %z %Z")  # for times that state no date, year or zone
        return _hash(paths, states, self._request.formats, today, self._request.reader_version)


def tidy_store(folder: str, limit: int) -> None:
    """Deletes the tables that were used longest ago, until the rest are within the limit.

    Old tables go too, and the folder of a process that was killed.
    """
    with suppress(OSError):
        for path in Path(folder).glob("[0-9]*-*"):
            if not is_running(int(path.name.partition("-")[0])):
                shutil.rmtree(path, ignore_errors=True)
        tables = [(path.stat(), path) for path in Path(folder).glob("*.parquet")]
        for file, path in sorted(tables, key=lambda table: -table[0].st_mtime):
            limit -= file.st_size
            if limit < 0 or time.time() - file.st_mtime > MAX_AGE_SECONDS:
                path.with_suffix("").with_suffix(".json").unlink(missing_ok=True)
                path.unlink(missing_ok=True)


def _hash(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:32]


def _link(path: str, other: Path) -> None:
    try:
        os.link(path, other)
    except OSError:  # not every file system has links
        shutil.copyfile(path, other)


def _described(
    parts: "Sequence[TablePart]", wanted: WantedColumns, path: str, state: str
) -> StoredTable:
    names: dict[str, str] = {}
    for name in (*STANDARD, *(name for part in parts for name in part.names)):
        names.setdefault(name.lower(), name)
    held = [set(wanted.among(STANDARD)).union(part.types) for part in parts]
    loaded = {"line", *wanted.among(names)}
    in_some_parts = loaded.difference(set.intersection(*held), ["line"])
    return StoredTable(
        path,
        state,
        list(names.values()),
        loaded,
        in_some_parts.union(*(part.late for part in parts)) - wanted.names,
        wanted.names,
        wanted.everything,
        parts[0].files,
        sum(part.records for part in parts),
        {note: column for part in parts for note, column in part.notes.items()},
        parts[0].gaps,
    )


def _select_parts(extracted: Extracted) -> str:
    """Returns SQL for the records of all the parts, in order and with their types."""
    table, parts = extracted.table, extracted.parts
    names = [name for name in table.names if name.lower() in table.loaded - {"line"}]
    keys = [identifier(name.lower()) for name in names]
    arrays = (
        f"{key} {FIXED_TYPES.get(name, TEXT)}[]" for key, name in zip(keys, names, strict=True)
    )
    struct = literal(f"STRUCT({', '.join(arrays) or 'none INTEGER'})")
    values = "".join(f", unnest(columns.{key}) AS {key}" for key in keys)
    selects, offset = [], extracted.first_line - 1
    for part in parts:
        selects.append(
            f"SELECT unnest(coalesce(lines, range(span[1], span[2]))) + {offset} AS line{values}"
            f" FROM read_json({literal(part.path)}, format = 'newline_delimited',"
            f" columns = {{columns: {struct}, span: 'BIGINT[]', lines: 'BIGINT[]'}},"
            f" maximum_object_size = {part.longest + 1000})"
        )
        offset += part.lines
    typed = "".join(f", {_typed(name, parts)} AS {identifier(name)}" for name in names)
    return f"SELECT line{typed} FROM ({' UNION ALL '.join(selects)})"


def _typed(name: str, parts: "Sequence[TablePart]") -> str:
    if name == "time":
        return 'make_timestamp(try_cast("time" * 1e6 AS BIGINT))'
    if name in FIXED_TYPES:
        return identifier(name)
    kind = widest(part.types.get(name.lower(), "") for part in parts) or TEXT
    if kind != TEXT:
        return f"try_cast(nullif({identifier(name)}, '-') AS {kind})"
    return f"nullif(nullif({identifier(name)}, ''), '-')"
