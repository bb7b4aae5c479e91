"""Reads the columns that a query needs out of a source, on several cores if it is large."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import msgspec

from truncation.records.log_format import LogFormat
from truncation.records.log_reader import LogReader
from truncation.records.open_text import open_text
from truncation.records.reader import STARTS
from truncation.records.replies import LISTS, REPLIES, find_reply
from truncation.records.roles import REQUEST_ROLES
from truncation.sql.messages import TableSource
from truncation.sql.names import WantedColumns
from truncation.sql.parts import PartWriter, TablePart
from truncation.text.binary import SAMPLE_BYTES, describe_binary
from truncation.text.clean import clean_stream, is_utf16
from truncation.text.inputs import InputReader, is_plain_file
from truncation.text.lines import whole_lines
from truncation.text.newlines import lines_end_in_cr

_CHUNK = 1 << 18
_PEEK = 1 << 16
_BYTES_A_WORKER = 3_000_000  # less is not worth a process
_MAX_WORKERS = 8


class _NeedsWholeFile(Exception):
    """A span cannot be read rightly without the others."""


def extract(
    source: TableSource, wanted: WantedColumns, formats: Sequence[LogFormat], folder: Path
) -> list[TablePart]:
    """Returns the parts in order. What is learnt too late for some lines has them read again."""
    reader = LogReader(source.name, formats)
    if len(starts := _split_points(source.path, reader)) > 2:
        jobs = [partial(_extract_span, source, s, reader, wanted, folder) for s in pairwise(starts)]
        parts = _in_parallel(jobs)
        if len({frozenset(REQUEST_ROLES).intersection(part.types) for part in parts}) == 1:
            return parts
    part = _extract_all(source, reader := LogReader(source.name, formats), wanted, folder)
    if _must_reread(part, reader):
        reader.rewind()
        part = _extract_all(source, reader, wanted, folder)
    return [part]


def _must_reread(part: TablePart, reader: LogReader) -> bool:
    return reader.was_revised or not part.late.isdisjoint(REQUEST_ROLES)


def _in_parallel(jobs: Sequence[Callable[[], TablePart]]) -> list[TablePart]:
    """Runs each job in a fork, which has all that the reader has learnt.

    If any fails there are no parts, and the caller reads the file itself, and meets the fault.
    """
    forks = []
    for job in jobs:
        reading, writing = os.pipe()
        if not (pid := os.fork()):
            try:
                with open(writing, "wb") as pipe:
                    pipe.write(msgspec.json.encode(job()))
            finally:
                os._exit(0)
        os.close(writing)
        forks.append((pid, reading))
    answers = []
    for pid, reading in forks:
        with open(reading, "rb") as answer:
            answers.append(answer.read())
        os.waitpid(pid, 0)
    return [msgspec.json.decode(one, type=TablePart) for one in answers] if all(answers) else []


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
            or describe_binary(head[:SAMPLE_BYTES])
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
) -> TablePart:
    def chunks() -> Iterator[bytes]:
        with open(source.path, "rb") as file:
            left = span[1] - file.seek(span[0])
            while chunk := file.read(min(left, _CHUNK)):
                left -= len(chunk)
                yield chunk
        if left:  # the file was cut meanwhile
            raise _NeedsWholeFile

    writer = PartWriter(folder / f"{span[0]}.json.zst", reader, wanted)
    writer.write(whole_lines(clean_stream(chunks()), 1))
    if _must_reread(part := writer.finish([]), reader) or reader.headings:
        raise _NeedsWholeFile
    return part


def _extract_all(
    source: TableSource, reader: LogReader, wanted: WantedColumns, folder: Path
) -> TablePart:
    inputs, writer = InputReader([source.path]), PartWriter(folder / "0.json.zst", reader, wanted)
    gaps: list[str] = []
    for file in inputs:
        name = source.name if inputs.is_one_file else file.name
        text = open_text(file.chunks, (*REPLIES, *LISTS))
        reader.begin(name)
        writer.write(text)
        gaps += (f"{name}: {note}" for note in text.notes)
    return writer.finish(gaps + [one.replace(source.path, source.name) for one in inputs.problems])
