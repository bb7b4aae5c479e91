"""Regroups cleaned text into blocks of whole lines, none of them giant."""

from collections.abc import Iterator

from truncation.clip import clip

BLOCK = 1 << 18
LONGEST_LINE = 2_000

Block = tuple[bytes, list[bytes]]  # the text, and its lines


class Blocks:
    """Where a block ends depends on the text alone, never on how it was fed."""

    def __init__(self) -> None:
        self._waiting = b""
        self._giant = b""  # what is kept of a line that has outgrown a block

    def feed(self, text: bytes) -> Iterator[Block]:
        text = self._waiting + text
        start = 0
        while len(text) - start >= BLOCK:
            if end := text.rfind(b"\n", start, start + BLOCK) + 1:
                yield self._block(text[start:end])
            else:
                end = start + BLOCK - 4
                while text[end] & 0xC0 == 0x80 and end < start + BLOCK - 1:
                    end += 1
                self._giant = clip(self._giant + text[start:end], LONGEST_LINE)
            start = end
        self._waiting = text[start:]

    def finish(self) -> Iterator[Block]:
        if self._waiting or self._giant:
            yield self._block(self._waiting.removesuffix(b"\n") + b"\n")

    def _block(self, text: bytes) -> Block:
        text, self._giant = self._giant + text, b""
        lines = text.split(b"\n")
        if max(map(len, lines)) > LONGEST_LINE:
            lines = [
                line if len(line) <= LONGEST_LINE else clip(line, LONGEST_LINE) for line in lines
            ]
            text = b"\n".join(lines)
        lines.pop()
        return text, lines
