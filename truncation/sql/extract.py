"""Reads the columns that a query needs out of a source, into files of JSON for DuckDB."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import msgspec

from truncation.records.log_format import LogFormat
from truncation.records.log_reader import LogReader
from truncation.records.open_text import open_text
from truncation.records.reader import STARTS
from truncation.records.replies import LISTS, REPLIES, find_reply
from truncation.records.rows import read_rows
from truncation.sql.messages import STANDARD, ExtractedPart, TableSource, WantedColumns
from truncation.text.clean import clean_stream, is_utf16
from truncation.text.inputs import InputReader, is_plain_file
from truncation.text.lines import LineBlock, whole_lines
from truncation.text.newlines import lines_end_in_cr

_CHUNK = 1 << 20
_PEEK = 1 << 16
_BYTES_A_WORKER = 6_000_000  # less is not worth a process
_MAX_WORKERS = 8


def extract(
    source: TableSource, wanted: WantedColumns, formats: Sequence[LogFormat], folder: Path
) -> list[ExtractedPart]:
    """Returns the parts in order. A large plain file is shared among processes."""
    reader = LogReader(source.name, formats)
    if len(starts := _split_points(source.path, reader)) > 2:
        return _in_parallel(
            [
                partial(_extract_span, source, span, reader, wanted, folder)
                for span in pairwise(starts)
            ]
        )
    part = _extract_all(source, reader, wanted, folder)
    if reader.was_revised:
        reader.rewind()
        part = _extract_all(source, reader, wanted, folder)
    return [part]


def _in_parallel(jobs: list[Callable[[], ExtractedPart]]) -> list[ExtractedPart]:
    """Runs each job but the first in a fork, which has all that the reader has learnt."""
    pipes = []
    for job in jobs[1:]:
        reading, writing = os.pipe()
        if not os.fork():
            try:
                with open(writing, "wb") as pipe:
                    pipe.write(msgspec.json.encode(job()))
            finally:
                os._exit(0)
        os.close(writing)
        pipes.append(reading)
    parts = [jobs[0]()]
    for job, reading in zip(jobs[1:], pipes, strict=True):
        with open(reading, "rb") as answers:
            answer = answers.read()
        # A job that failed is run again here, where its fault can be reported.
        parts.append(msgspec.json.decode(answer, type=ExtractedPart) if answer else job())
    return parts


def _split_points(path: str, reader: LogReader) -> list[int]:
    """Returns offsets at which records start, if each span can be read without those before it."""
    size = os.path.getsize(path) if is_plain_file(path) else 0
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    count = min(cores, _MAX_WORKERS, size // _BYTES_A_WORKER)
    if count < 2 or not hasattr(os, "fork"):
        return []
    with open(path, "rb") as file:
        head = file.read(4 * _PEEK)
        if (
            is_utf16(head)
            or lines_end_in_cr(head)
            or b"==> " in head
            or find_reply(head, (*REPLIES, *LISTS))
        ):
            return []
        reader.learn(_lines_of(head))
        points = [0]
        for offset in range(size // count, size - _PEEK, size // count + 1):
            file.seek(offset)
            offset += len(file.readline(_CHUNK))
            raw = file.read(_PEEK)
            starts = reader.read(_lines_of(raw), [STARTS, "time"])[STARTS]
            if first := next((n for n, starts_one in enumerate(starts) if n and starts_one), 0):
                points.append(offset + len(raw) - len(raw.split(b"\n", first)[-1]))
    reader.rewind()
    if all(clock.is_settled and clock.form.kind != "undated" for clock in reader.clocks):
        return [*points, size]
    return []


def _lines_of(raw: bytes) -> list[str]:
    return b"".join(clean_stream([raw])).decode().split("\n")[:-1]


def _extract_span(
    source: TableSource,
    span: tuple[int, int],
    reader: LogReader,
    wanted: WantedColumns,
    folder: Path,
) -> ExtractedPart:
    def chunks() -> Iterator[bytes]:
        with open(source.path, "rb") as file:
            left = span[1] - file.seek(span[0])
            while chunk := file.read(min(left, _CHUNK)):
                left -= len(chunk)
                yield chunk

    writer = _Writer(folder / f"{span[0]}.json", reader, wanted)
    writer.write(whole_lines(clean_stream(chunks()), 1))
    return writer.finish([])


def _extract_all(
    source: TableSource, reader: LogReader, wanted: WantedColumns, folder: Path
) -> ExtractedPart:
    inputs, writer = InputReader([source.path]), _Writer(folder / "0.json", reader, wanted)
    gaps: list[str] = []
    for file in inputs:
        name = source.name if inputs.is_one_file else file.name
        text = open_text(file.chunks, (*REPLIES, *LISTS))
        reader.begin(name)
        writer.write(text)
        gaps += (f"{name}: {note}" for note in text.notes)
    return writer.finish(gaps + inputs.problems)


class _Writer:
    """Writes each batch of records as one line: an object with an array for each column."""

    def __init__(self, path: Path, reader: LogReader, wanted: WantedColumns) -> None:
        self._path, self._reader, self._wanted = path, reader, wanted
        self._file = path.open("wb")
        self._lines = self._files = self._longest = 0
        self._sought = set(wanted.names).difference(STANDARD) if wanted.seeks else set()
        self._columns: list[str] = []

    def write(self, blocks: Iterable[LineBlock]) -> None:
        self._files += 1
        self._is_first = True
        for rows in read_rows(self._reader, self._counted(blocks), self._columns_for):
            if rows["line"]:
                rows["line"] = list(rows["line"])
                written = self._file.write(msgspec.json.encode(rows) + b"\n")
                self._longest = max(self._longest, written)

    def finish(self, gaps: list[str]) -> ExtractedPart:
        self._file.close()
        reader, sizes = self._reader, (self._lines, self._longest, self._files)
        notes = reader.time_notes + reader.unit_notes
        return ExtractedPart(str(self._path), *sizes, reader.names, self._columns, notes, gaps)

    def _counted(self, blocks: Iterable[LineBlock]) -> Iterator[LineBlock]:
        block = LineBlock(1, b"")
        for block in blocks:
            yield block
        self._lines = block.line - 1 + block.text.count(b"\n")

    def _columns_for(self, lines: list[str]) -> Collection[str]:
        """A column that is met late is left out, unless every line has been searched for it."""
        if self._is_first or self._wanted.everything:
            self._reader.learn(lines)
        self._seek_rare_fields(lines)
        if self._is_first or self._wanted.everything or self._wanted.seeks:
            self._columns = self._wanted.among(dict.fromkeys([*STANDARD, *self._reader.names]))
        self._is_first = False
        return self._columns

    def _seek_rare_fields(self, lines: list[str]) -> None:
        """A field that one line in a million has is in no sample, but the query names it."""
        self._sought -= {name.lower() for name in self._reader.names}
        text = "\n".join(lines).lower() if self._sought else ""
        for name in self._sought:
            key = name.rpartition(".")[2]
            if f"{key}=" in text or f'"{key}":' in text:
                holds = re.compile(rf'(?i)\b{re.escape(key)}(?:=|":)').search
                self._reader.learn(list(filter(holds, lines))[:20])
