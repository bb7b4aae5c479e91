"""Splits text into blocks of whole lines, numbers lines, and writes ranges of them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

GAP_LEGEND = "[… N-M] marks omitted lines"
_MAX_WHOLE_LINE_BYTES = 32 << 20  # a longer line comes in pieces, which bounds the memory

Ranges = tuple[tuple[int, int], ...]  # of line numbers, from 1, both ends included


class LineBlock(NamedTuple):
    """A run of whole lines, and the number of the first.

    Only the output's last line, or a piece of a giant one, lacks its newline.
    """

    line: int
    text: bytes

    def lines(self) -> list[str]:
        return self.text.decode(errors="replace").removesuffix("\n").split("\n")


class DecodedLines(Sequence[str]):
    """Lines as text, each decoded when it is asked for. Of a long log, few ever are."""

    def __init__(self, lines: list[bytes]) -> None:
        self._lines = lines

    def __len__(self) -> int:
        return len(self._lines)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return DecodedLines(self._lines[index])
        return self._lines[index].decode(errors="replace")

    def __iter__(self) -> Iterator[str]:
        text = b"\n".join(self._lines).decode(errors="replace")
        return iter(text.split("\n") if self._lines else ())


def whole_lines(chunks: Iterable[bytes], line: int) -> Iterator[LineBlock]:
    """Regroups chunks into blocks that end where a line does, numbered from `line`."""
    pieces: list[bytes] = []
    size = 0
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if end or size > _MAX_WHOLE_LINE_BYTES:
            yield LineBlock(line, b"".join([*pieces, chunk[:end]]))
            line += chunk.count(b"\n")
            pieces, size = [], 0
        pieces.append(chunk[end:])
        size += len(chunk) - end
    if size:
        yield LineBlock(line, b"".join(pieces))


def with_line_numbers(text: str) -> str:
    """Puts its number before each line that is not blank."""
    lines = enumerate(text.split("\n"), 1)
    return "\n".join(f"{number}: {line}" if line.strip() else line for number, line in lines)


def without_padding(text: str) -> str:
    """Shortens the spaces between columns to two. Indentation stays."""
    return re.sub(r"(?<=\S) {3,}", "  ", text)


def line_ranges(numbers: Iterable[int]) -> Ranges:
    """Returns the fewest ranges that cover these line numbers, in order."""
    found: list[tuple[int, int]] = []
    for number in sorted(set(numbers)):
        if found and found[-1][1] == number - 1:
            found[-1] = (found[-1][0], number)
        else:
            found.append((number, number))
    return tuple(found)


def gap_marker(first: int, last: int) -> str:
    """Returns the row that stands for these omitted lines, with its newline, or "" for none."""
    if first > last:
        return ""
    return f"[… {first}]\n" if first == last else f"[… {first}-{last}]\n"
