"""Writes the records of a source, or of a span of one, to a file of JSON that DuckDB loads."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from truncation.records.columns import filled
from truncation.records.log_reader import LogReader
from truncation.records.parsers.base import Column, Columns
from truncation.records.roles import REQUEST_ROLES
from truncation.records.rows import read_rows
from truncation.records.values import MISSING
from truncation.sql.column_types import FIXED_TYPES, TEXT, widest
from truncation.sql.names import STANDARD, WantedColumns
from truncation.text.lines import LineBlock
from truncation.text.zstd import zstd

if TYPE_CHECKING:
    from truncation.text.scanning import Scanner

_BATCH_RECORDS = 200  # DuckDB holds 2,048 batches at once
_MAX_SOUGHT = 60  # names
_MAX_MATCHES = 40  # in a block, that are looked at for a sought name
_KEY = re.compile(r"[a-z_@][a-z\d_.@-]{0,80}")
_NO_FIELD = re.compile(r"log|cmd_\d+")
_VALUE_FORMS = {  # a longer number, or 007, is an id
    "BIGINT": r"-?(?:0|[1-9]\d{0,17})",
    "DOUBLE": r"-?(?:0|[1-9]\d{0,15})(?:\.\d+)?(?:[eE][-+]\d{1,2})?",
    "BOOLEAN": r"(?i:true|false)",
}


class TablePart(Struct):
    """A line of its file is a batch: an array for each column. Lines count from its own start."""

    path: str
    lines: int = 0
    records: int = 0
    size: int = 0  # of the JSON, in bytes
    longest: int = 0  # batch
    files: int = 0
    has_times: bool = False
    names: list[str] = []  # of all the columns that there are, wanted or not
    types: dict[str, str] = {}  # of those that it holds, by their names in lower case
    late: set[str] = set()  # columns that were noticed after lines that may have had them
    notes: dict[str, str] = {}  # the column that each is about
    gaps: list[str] = []


class PartWriter:
    def __init__(self, path: Path, reader: LogReader, wanted: WantedColumns) -> None:
        self._part, self._reader, self._wanted = TablePart(str(path)), reader, wanted
        self._file = zstd.open(path, "wb", level=1)
        self._sought = sorted(
            name
            for name in wanted.names.difference(STANDARD)
            if _KEY.fullmatch(name) and not _NO_FIELD.fullmatch(name)
        )[:_MAX_SOUGHT]
        self._scanner: Scanner | None = None
        self._known: set[str] = set()
        self._time: float | None = None  # of some record

    def write(self, blocks: Iterable[LineBlock]) -> None:
        """Adds one file."""
        self._part.files += 1
        self._is_first = True
        for rows in read_rows(self._reader, self._counted(blocks), self._columns_for):
            batches = [msgspec.json.encode(batch) + b"\n" for batch in self._batches(rows)]
            self._part.size += self._file.write(b"".join(batches))
            self._part.longest = max([self._part.longest, *map(len, batches)])
        self._note_new_columns()

    def finish(self, gaps: list[str]) -> TablePart:
        self._file.close()
        part, reader = self._part, self._reader
        part.names, part.gaps, part.has_times = reader.names, gaps, bool(reader.clocks)
        part.notes = dict.fromkeys([*reader.time_notes, *self._zone_notes()], "time")
        part.notes |= dict.fromkeys(reader.unit_notes, "duration_ms")
        return part

    def _batches(self, rows: Columns) -> Iterator[dict[str, Any]]:
        numbers, types = rows.pop("line"), self._part.types
        self._part.records += len(numbers)
        columns: Columns = {}
        for name, column in rows.items():  # to SQL, `userId` and `userid` are one column
            columns[name.lower()] = filled(columns.get(name.lower()), column)
        for name, column in columns.items():
            types[name] = FIXED_TYPES.get(name) or _type_of(column, types.get(name, ""))
        self._time = self._time or next(reversed(columns.get("time", ())), None)
        for start in range(0, len(numbers), _BATCH_RECORDS):
            some = slice(start, start + _BATCH_RECORDS)
            batch = {"columns": {name: column[some] for name, column in columns.items()}}
            if isinstance(lines := numbers[some], range):
                yield {**batch, "span": [lines.start, lines.stop]}
            else:
                yield {**batch, "lines": lines}

    def _counted(self, blocks: Iterable[LineBlock]) -> Iterator[LineBlock]:
        block = LineBlock(1, b"")
        for block in blocks:
            yield block
        self._part.lines = block.line - 1 + block.text.count(b"\n")

    def _columns_for(self, lines: list[str]) -> Collection[str]:
        if self._is_first:
            self._reader.learn(lines)
            self._known.update(self._reader.names)
        elif self._wanted.everything:
            self._reader.learn_fields(lines)
        self._is_first = False
        self._note_new_columns()
        self._seek(lines)
        return self._wanted.among(dict.fromkeys([*STANDARD, *self._reader.names]))

    def _note_new_columns(self) -> None:
        """A field that is sought is met where it first appears. A role may have another name."""
        new = set(self._reader.names) - self._known
        self._known |= new
        self._part.late |= {
            name.lower()
            for name in self._wanted.among(new.difference(STANDARD))
            if name in REQUEST_ROLES or name.lower() not in self._sought
        }

    def _seek(self, lines: list[str]) -> None:
        """Finds a field that the query names, though one line in a million has it."""
        known = {name.lower() for name in self._known}
        if not known.isdisjoint(self._sought):
            self._sought = [name for name in self._sought if name not in known]
            self._scanner = None
        if not self._sought:
            return
        from truncation.text.scanning import Scanner, matched_lines

        self._scanner = self._scanner or Scanner(*map(_key_pattern, self._sought))
        text = "\n".join(["", *lines]).encode()
        if found := set(matched_lines(text, self._scanner.ends(text, _MAX_MATCHES))):
            self._reader.learn_fields([lines[index - 1] for index in sorted(found)])
            self._known.update(n for n in self._reader.names if n.lower() in self._sought)

    def _zone_notes(self) -> Iterator[str]:
        """Whoever copies a time from such a log into a query would be hours out."""
        for clock in self._reader.clocks if self._time else ():
            wall = clock.on_the_wall(self._time or 0)
            if wall.utcoffset() != timedelta():
                yield f"`time` is in UTC, and the log's own clock is at {wall:%z}"
            if clock.form.kind == "undated":
                yield "the log's times have no date that could be read, so `time` starts today"


def _key_pattern(name: str) -> str:
    """Matches a field's name as a JSON key, maybe within a string, or before `=`."""
    whole, nested = name.replace(".", r"\."), name.replace(".", r'\\?" ?: ?\{.*"')
    return rf'"(?:{whole}|{nested})\\?" ?:|[^\w?&/.-]{whole}='


def _type_of(column: Column, so_far: str) -> str:
    """Returns the narrowest type for these values and those before them, or "" if none had one."""
    if so_far == TEXT or not (values := set(column) - MISSING):
        return so_far
    text = "\0".join(map(str, values)) + "\0"
    for name, form in _VALUE_FORMS.items():
        if re.fullmatch(rf"(?a)(?:{form}\0)*+", text) and text.count("\0") == len(values):
            return widest([so_far, name])
    return TEXT
