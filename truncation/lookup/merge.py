"""Merges logs into one, in the order of their records' times."""

import heapq
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO

import msgspec

from truncation.records.log_format import LogFormat
from truncation.records.log_reader import LogReader
from truncation.records.rows import read_rows
from truncation.text.lines import LineBlock

_BATCH_RECORDS = 100  # of each sorted run, in memory at once
_CHUNK_RECORDS = 2_000

_Entry = tuple[float, int, int, str]  # the time, which log, the line's number, and the record
_Run = list[tuple[int, int]]  # the offset and size of each of its batches in the spool


class LogMerger:
    """Sorts on disk, so the logs may be of any size and in any order."""

    def __init__(self, formats: Sequence[LogFormat] = ()) -> None:
        self.notes: list[str] = []  # what had to be assumed in reading the times
        self._formats = formats
        self._spool: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._names: list[str] = []
        self._runs: list[_Run] = []

    def add(self, name: str, blocks: Iterable[LineBlock]) -> None:
        reader = LogReader(name, self._formats, reads_free_text=False)
        log, latest = len(self._names), float("inf")
        self._names.append(name)
        for rows in read_rows(reader, blocks, lambda _: ("time", "text")):
            parts = zip(rows["time"], rows["line"], rows["text"], strict=True)
            entries = sorted((time or 0.0, log, line, text) for time, line, text in parts)
            if entries and entries[0][0] < latest:
                self._runs.append([])
            for start in range(0, len(entries), _BATCH_RECORDS):
                packed = msgspec.msgpack.encode(entries[start : start + _BATCH_RECORDS])
                self._runs[-1].append((self._spool.tell(), self._spool.write(packed)))
                latest = entries[-1][0]
        self.notes += (f"{name}: {note}" for note in reader.time_notes)
        if reader.was_revised:
            self.notes.append(f"{name}: its first dates were misread, and are out of order")

    def merged(self) -> Iterator[bytes]:
        """Yields lines of `name | text`. A record's lines stay together."""
        width = max(map(len, self._names), default=0)
        margins = [f"{name:{width}} | " for name in self._names]
        with self._spool:
            entries = heapq.merge(*map(self._read_back, self._runs))
            while chunk := list(islice(entries, _CHUNK_RECORDS)):
                records = (
                    margins[log] + text.replace("\n", "\n" + margins[log])
                    for _, log, _, text in chunk
                )
                yield "\n".join(records).encode() + b"\n"

    def _read_back(self, run: _Run) -> Iterator[_Entry]:
        for offset, size in run:
            self._spool.seek(offset)
            yield from msgspec.msgpack.decode(self._spool.read(size), type=list[_Entry])
