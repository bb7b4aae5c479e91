"""Splits an output into blocks, and gives each line its shape and its record's level and status.

This is how the digest, the error counts and the comparisons all read an output.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truncation.group.blocks import BlockSplitter, with_long_lines_clipped
from truncation.group.outline_cache import OutlineCache
from truncation.group.shapes import Shaper
from truncation.records.envelopes import EnvelopeOpener
from truncation.records.log_format import LogFormat
from truncation.records.log_reader import LogReader
from truncation.records.parsers.base import Column
from truncation.text.lines import DecodedLines
from truncation.times.forms import DAY_WORDS

_GLANCE = 8  # lines


class RecordBlock(NamedTuple):
    """Lines that follow one another. Each list has one item for each line."""

    start: int  # the number of the first
    text: bytes
    lines: list[bytes]  # the long ones are clipped
    whole_lines: Sequence[str]
    shapes: list[bytes]
    levels: Column  # as the format states them, and else None
    statuses: Column


class RecordBlocks:
    """Takes cleaned text. Where a block ends depends on the text, never on how it was fed."""

    def __init__(self, formats: Sequence[LogFormat] = (), reader: LogReader | None = None) -> None:
        """A `reader` that has read the output before brings what it learnt."""
        if reader:
            reader.rewind()
        self.reader = reader or LogReader(formats=formats, reads_free_text=False)
        self.envelopes = EnvelopeOpener()
        self.total = 0  # lines so far; a caller may add those that it skips
        self._splitter = BlockSplitter()
        self._outlines = OutlineCache(self.reader)
        self._shaper = Shaper()

    def feed(self, text: bytes) -> Iterator[RecordBlock]:
        return map(self._read, self._splitter.feed(text))

    def flush(self) -> Iterator[RecordBlock]:
        """Yields what is waiting. More may be fed afterwards."""
        return map(self._read, self._splitter.flush())

    def _read(self, text: bytes) -> RecordBlock:
        lines = text.split(b"\n")[:-1]
        whole_lines: Sequence[str] = DecodedLines(lines)
        if opened := self.envelopes.open(whole_lines):
            text, whole_lines = "\n".join([*opened, ""]).encode(errors="replace"), opened
        if (clipped := with_long_lines_clipped(text)) is not text or opened:
            text, lines = clipped, clipped.split(b"\n")[:-1]
        start, self.total = self.total + 1, self.total + len(lines)
        pinned = self._shaper.pin_codes(_without_day_words(text, lines))
        readings = self._outlines.read(pinned, whole_lines, start)
        return RecordBlock(start, text, lines, whole_lines, *readings)


def _without_day_words(text: bytes, lines: list[bytes]) -> bytes:
    """Keeps a count from being split by weekday or month. Most blocks lie within one day."""
    glance = b"\n".join(line[:200] for line in (*lines[:: len(lines) // _GLANCE + 1], lines[-1]))
    words = set(DAY_WORDS.findall(glance))
    if len(words) > 1:
        return DAY_WORDS.sub(b"", text)
    return text.replace(words.pop(), b"") if words else text
