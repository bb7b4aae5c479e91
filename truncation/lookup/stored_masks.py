"""Puts an output's stored masks back into its text, and finds them first if there are none."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import attrgetter

from truncation.cache import CachedOutput
from truncation.cache.masks import MaskIndex, MaskRecorder, StoredMask
from truncation.text.clean import clean_stream
from truncation.text.redactor import Redactor

_WITHHELD = b"[withheld: this line holds a secret that can no longer be located]"


def index_masks(output: CachedOutput, masks: MaskIndex, redactor: Redactor) -> None:
    """Masks a whole output that was cached with no masks, or is not finished, and stores them."""
    if output.running:  # its writer will store them
        masks.in_memory = True
    gap = (0, 0)
    if len(output.parts) == 2:
        before, after = output.parts[0][-1].last_line, output.parts[1][0].first_line
        gap = (before, after - before - 1)
    recorder = MaskRecorder(redactor, masks, gap)
    text = b"\n"
    for part, frames in enumerate(output.parts):
        if not text.endswith(b"\n"):
            recorder.feed(b"\n")
        bom = output.line_ends.bom if part else b""
        for text in clean_stream(chain([bom], map(output.read, frames))):
            recorder.feed(text)
    recorder.finish()


def with_stored_masks(blocks: Iterable[tuple[int, bytes]], index: MaskIndex) -> Iterator[bytes]:
    """Yields each block's text, masked. A block is whole lines, or a piece of a giant one."""
    column = 0
    for first, text in blocks:
        if masks := index.between(first, first + text.count(b"\n", 0, -1)):
            lines = text.split(b"\n")
            for line, on_line in groupby(masks, attrgetter("line")):
                start = column if line == first else 0
                is_piece = line - first == len(lines) - 1
                lines[line - first] = _masked(lines[line - first], on_line, start, is_piece)
            yield b"\n".join(lines)
        else:
            yield text
        column = 0 if text.endswith(b"\n") else column + len(text)


def _masked(text: bytes, masks: Iterable[StoredMask], column: int, is_piece: bool) -> bytes:
    """Masks `text`, which starts at `column` of its line. If it `is_piece`, the line goes on."""
    parts: list[bytes] = []
    done = 0
    for mask in masks:
        start, end = mask.column - column, mask.column + mask.size - column
        if end <= done or (is_piece and start >= len(text)):
            continue
        is_split = start < 0 or (is_piece and end > len(text))
        if not is_split and zlib.crc32(text[start:end]) != mask.checksum:
            return _WITHHELD
        if start >= done:
            parts += text[done:start], mask.text
        done = end
    return b"".join([*parts, text[done:]])
