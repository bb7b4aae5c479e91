"""The files that triage reads, and the lines that it quotes from them."""

import re
from functools import cached_property
from typing import NamedTuple

_MAX_QUOTED_CHARS, _MAX_QUOTED_CELLS = 300, 12


class Quote(NamedTuple):
    file: str  # the path within the input, or a cache id
    line: int  # from 1
    text: str


class EvidenceFile:
    """One file or output, cleaned and masked."""

    def __init__(self, name: str, data: bytes, command: str = "", origin: str = "") -> None:
        """`command` printed it, and `origin` is the host or pod that it is about, where known."""
        self.name, self.data, self.command, self.origin = name, data, command, origin

    @cached_property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    def quote(self, number: int) -> Quote:
        """Returns a line, counted from 1, without its padding."""
        return Quote(self.name, number, shortened(self.lines[number - 1]))

    def quote_around(self, number: int, word: str) -> Quote:
        """Returns the part of a long line that starts just before `word`."""
        line = self.lines[number - 1]
        if len(line) <= _MAX_QUOTED_CHARS or (place := line.find(word)) < 0:
            return self.quote(number)
        start = max(line.rfind("{", 0, place), place - _MAX_QUOTED_CHARS // 3, 0)
        part = "…" * bool(start) + line[start : start + _MAX_QUOTED_CHARS - 2]
        return Quote(self.name, number, shortened(part + "…"))

    def quote_cell(self, number: int, value: str) -> Quote:
        """Returns a wide row's first cell, which is its time, and the cell that holds `value`."""
        line = self.lines[number - 1]
        cells = re.split(r"[,;\t]", line)
        if len(cells) <= _MAX_QUOTED_CELLS or line.lstrip()[0] in "{[":
            return self.quote_around(number, value)
        cell = next((one for one in cells if one.removesuffix(".0") == value), None)
        if cell is None:
            return self.quote_around(number, value)
        return Quote(self.name, number, shortened(f"{cells[0]} … {cell} …"))


def shortened(text: str, max_chars: int = _MAX_QUOTED_CHARS) -> str:
    """Returns one printable line. A long one loses its middle, as errors end in their cause."""
    text = " ".join(text.split())
    if len(text) > max_chars:
        tail = max_chars // 3
        text = f"{text[: max_chars - tail - 1]}…{text[-tail:]}"
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)
