"""The distinct errors of an output, as it arrives."""

from msgspec import Struct

from truncation.cue import Severity
from truncation.severity import read_line
from truncation.shapes import Shaper
from truncation.timestamps import lead_of


class DistinctError(Struct):
    text: str
    first: int


class ErrorCensus:
    def __init__(self) -> None:
        self._shaper = Shaper()
        self._seen: set[bytes] = set()
        self._open_line = b""
        self._lines = 0

    def feed(self, data: bytes) -> list[DistinctError]:
        """The kinds of error that are new, among the lines that `data` completes."""
        block, newline, self._open_line = (self._open_line + data).rpartition(b"\n")
        found = []
        shapes = self._shaper.shapes(block + newline)
        for line, shape in zip(block.split(b"\n"), shapes, strict=False):
            self._lines += 1
            if shape not in self._seen:
                self._seen.add(shape)
                text = line.decode(errors="replace")
                if read_line(text, lead_of(text)).severity > Severity.WARNING:
                    found.append(DistinctError(text, self._lines))
        return found
