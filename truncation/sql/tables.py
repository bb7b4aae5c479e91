"""Keeps what has been extracted from a source as a Parquet file, for the queries that follow."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from truncation.cache.eviction import is_running
from truncation.records.log_format import LogFormat
from truncation.sql.messages import STANDARD, ExtractedPart, TableSource, WantedColumns

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_VERSION = 1  # of how records are read: tables from another are not used
_STANDARD_TYPES = dict.fromkeys(STANDARD, "VARCHAR") | {"line": "BIGINT", "time": "DOUBLE"}
_STANDARD_TYPES |= {"duration_ms": "DOUBLE"}
_NUMBER = r"-?(0|[1-9]\d{0,15})(\.\d+)?([eE][-+]?\d+)?"  # longer ones, and 007, are ids


class StoredTable(Struct):
    """What is known of a stored table."""

    path: str
    loaded: list[str]  # the columns that it holds
    names: list[str]  # all that its source has
    sought: frozenset[str]  # names that were looked for in every line
    has_everything: bool
    files: int
    notes: list[str]
    gaps: list[str]

    def serves(self, wanted: WantedColumns) -> bool:
        """Where it `seeks`, a name that is not known must have been looked for."""
        if (wanted.everything and not self.has_everything) or (
            wanted.seeks and not wanted.names <= self.sought
        ):
            return False
        return set(wanted.among(self.names)) <= set(self.loaded)


class Extracted(Struct):
    table: StoredTable
    parts: list[ExtractedPart]
    first_line: int


class TableStore:
    def __init__(self, folder: str, formats: Sequence[LogFormat]) -> None:
        self._folder, self._formats = Path(folder), formats
        self.scratch = tempfile.TemporaryDirectory(prefix=f"{os.getpid()}-", dir=folder)

    def find(self, source: TableSource, wanted: WantedColumns) -> StoredTable | Extracted:
        """Returns a stored table that serves, or else what `save` will make one of."""
        path = Path(source.store or self._folder) / f"{self._key(source)}.parquet"
        with suppress(OSError, msgspec.DecodeError):
            stored = msgspec.json.decode(path.with_suffix(".json").read_bytes(), type=StoredTable)
            os.utime(stored.path)
            if stored.serves(wanted):
                return stored
            loaded = {name.lower() for name in stored.loaded}
            wanted = WantedColumns(
                wanted.names | loaded, wanted.everything or stored.has_everything
            )
        from truncation.sql.extract import extract  # a stored table needs none of the reader

        folder = Path(tempfile.mkdtemp(dir=self.scratch.name))
        parts = extract(source, wanted, self._formats, folder)
        every = (*STANDARD, *(name for part in parts for name in part.names))
        names = list({name.lower(): name for name in reversed(every)}.values())
        names.sort(key=every.index)
        notes = list(dict.fromkeys(note for part in parts for note in part.notes))
        given = {name for part in parts for name in part.loaded} | set(wanted.among(STANDARD))
        loaded_now = [name for name in names if name in given or name == "line"]
        sought = wanted.names if wanted.seeks else frozenset()
        table = StoredTable(
            str(path),
            loaded_now,
            names,
            sought,
            wanted.everything,
            parts[0].files,
            notes,
            parts[0].gaps,
        )
        return Extracted(table, parts, source.first_line)

    def save(self, extracted: Extracted, db: "DuckDBPyConnection") -> StoredTable:
        table = extracted.table
        db.execute(f"CREATE OR REPLACE TEMP TABLE loading AS {_read_parts(extracted)}")
        for part in extracted.parts:
            os.unlink(part.path)
        draft = os.path.join(self.scratch.name, "table")
        typed = f"SELECT {_typed(table.loaded, db)} FROM loading"
        db.execute(f"COPY ({typed}) TO {literal(draft)} (FORMAT parquet, COMPRESSION lz4)")
        db.execute("DROP TABLE loading")
        # The name of the data is its own, so that no reader pairs it with another's description.
        described = Path(table.path).with_suffix(".json")
        table.path = str(described.with_suffix(f".{os.urandom(4).hex()}.parquet"))
        os.replace(draft, table.path)
        Path(draft).write_bytes(msgspec.json.encode(table))
        os.replace(draft, described)
        return table

    def _key(self, source: TableSource) -> str:
        """Changes when the source does, or anything that decides how it is read."""
        paths = [source.path]
        paths += (
            os.path.join(top, name) for top, _, names in os.walk(source.path) for name in names
        )
        states = [(path, *_state_of(path)) for path in paths]
        facts = _VERSION, source, self._formats, states, os.environ.get("TZ")
        return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()[:32]


def tidy_store(folder: str, limit: int) -> None:
    """Deletes the tables that were used longest ago, until the rest are within the limit.

    The folder of a process that was killed goes too.
    """
    with suppress(OSError):
        for path in Path(folder).glob("[0-9]*-*/"):
            if not is_running(int(path.name.partition("-")[0])):
                shutil.rmtree(path, ignore_errors=True)
        tables = sorted(Path(folder).glob("*.parquet"), key=lambda path: -path.stat().st_mtime)
        kept = set()
        for path in tables:
            key, size = path.name.partition(".")[0], path.stat().st_size
            if key not in kept and size <= limit:
                kept.add(key)
                limit -= size
            else:
                path.unlink()
        for path in Path(folder).glob("*.json"):
            if path.stem not in kept:
                path.unlink()


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _state_of(path: str) -> tuple[int, ...]:
    with suppress(OSError):
        state = os.stat(path)
        return state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns
    return ()


def _read_parts(extracted: Extracted) -> str:
    names, selects, offset = extracted.table.loaded, [], extracted.first_line - 1
    types = ", ".join(f"{literal(n)}: '{_STANDARD_TYPES.get(n, 'VARCHAR')}[]'" for n in names)
    others = "".join(f", unnest({identifier(n)}) AS {identifier(n)}" for n in names if n != "line")
    for part in extracted.parts:
        selects.append(
            f"SELECT unnest(line) + {offset} AS line{others}"
            f" FROM read_json({literal(part.path)}, columns = {{{types}}},"
            f" format = 'newline_delimited', maximum_object_size = {part.longest + 1000})"
        )
        offset += part.lines
    return " UNION ALL ".join(selects)


def _typed(names: list[str], db: "DuckDBPyConnection") -> str:
    """Returns a select list that gives each field the narrowest type for all its values."""
    fields = [name for name in names if name not in _STANDARD_TYPES]
    present = {name: f"nullif(nullif({identifier(name)}, ''), '-')" for name in fields}
    values = {name: present.get(name, identifier(name)) for name in names}
    if "time" in names:
        values["time"] = "make_timestamp((time * 1e6)::BIGINT)"
    for name, value in present.items():
        kinds = {"BIGINT": r"-?(0|[1-9]\d{0,17})", "DOUBLE": _NUMBER, "BOOLEAN": "true|false"}
        for kind, pattern in kinds.items():
            misfit = (
                f"SELECT 1 FROM loading WHERE NOT regexp_full_match({value}, '{pattern}') LIMIT 1"
            )
            if not db.execute(misfit).fetchone():
                values[name] = f"{value}::{kind}"
                break
    return ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())
