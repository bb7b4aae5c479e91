"""Splits cleaned text into blocks of whole lines, and clips the lines that are too long."""

from collections.abc import Iterator

from truncation.classify.clip import clip
from truncation.text.clean import BLOCK_BYTES

MAX_LINE_BYTES = 2_000


class BlockSplitter:
    """Yields a stream as blocks. Where one ends depends on the text, never on how it was fed."""

    def __init__(self) -> None:
        self._waiting = b""
        self._giant = b""  # what is kept of a line that has outgrown a block

    def feed(self, text: bytes) -> Iterator[bytes]:
        text = self._waiting + text
        start = 0
        while len(text) - start >= BLOCK_BYTES:
            if end := text.rfind(b"\n", start, start + BLOCK_BYTES) + 1:
                yield self._block(text[start:end])
            else:
                end = start + BLOCK_BYTES - 4
                while text[end] & 0xC0 == 0x80 and end < start + BLOCK_BYTES - 1:
                    end += 1
                self._giant = clip(self._giant + text[start:end], MAX_LINE_BYTES)
            start = end
        self._waiting = text[start:]

    def flush(self) -> Iterator[bytes]:
        waiting, self._waiting = self._waiting, b""
        if waiting or self._giant:
            yield self._block(waiting.removesuffix(b"\n") + b"\n")

    def _block(self, text: bytes) -> bytes:
        text, self._giant = self._giant + text, b""
        return text


def with_long_lines_clipped(text: bytes) -> bytes:
    """Clips each long line. For speed, it skips as many lines at a time as could be a long one."""
    parts: list[bytes] = []
    done = start = 0
    while start < len(text):
        end = text.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
        if end < 0:
            end = text.index(b"\n", start)
            parts += text[done:start], clip(text[start:end], MAX_LINE_BYTES)
            done = end
        start = end + 1
    return b"".join([*parts, text[done:]]) if parts else text
