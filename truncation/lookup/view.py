"""Reads a cached output as cleaned and masked text. Every look-up reads through here."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product

from truncation.cache import CachedOutput
from truncation.cache.frames import Frame
from truncation.lookup.ranges import LineSpan
from truncation.lookup.stored_masks import index_masks, with_stored_masks
from truncation.text.clean import clean_stream
from truncation.text.lines import LineBlock, whole_lines
from truncation.text.redactor import Redactor

# Beside lines that are gone this much is withheld: more than the largest Kubernetes Secret.
_GAP_MARGIN_BYTES = 2 << 20
# Text is masked afresh too, for secrets that were learnt since, with these lines on each side.
_CONTEXT_LINES = 200
_MAX_OPEN_LINE_BYTES = 4096  # withheld from the end of a line that breaks off
MAX_SEPARATE_SPANS = 8  # more, as from a time window, are read in one pass


class View:
    """A cached output as cleaned text, masked if a redactor is given."""

    def __init__(self, output: CachedOutput, redactor: Callable[[], Redactor] | None) -> None:
        self._output = output
        self._redactor = redactor
        self._parts = [(part, part[0].first_line, part[-1].last_line) for part in output.parts]
        self.withheld: tuple[int, int] | None = None
        if redactor and len(output.parts) == 2:
            self._withhold_edges(*output.parts)

    def blocks(self, *spans: LineSpan) -> Iterator[LineBlock]:
        """Yields the lines within these spans, in blocks."""
        if len(spans) > MAX_SEPARATE_SPANS:
            yield from _among(self.blocks(LineSpan(spans[0].first, spans[-1].last)), spans)
            return
        for span, (frames, first, last) in product(spans, self._parts):
            first, last = max(first, span.first), min(last, span.last)
            if first <= last:
                yield from _between(self._read(frames, first, last), first, last)

    def lines(self, *spans: LineSpan) -> Iterator[tuple[int, bytes]]:
        """Yields each line within these spans, and its number. A giant line gives its start."""
        done = 0
        for block in self.blocks(*spans):
            for number, line in enumerate(block.text.removesuffix(b"\n").split(b"\n"), block.line):
                if number > done:
                    yield (done := number), line

    @property
    def caveat(self) -> str:
        """A note on what is missing from the output, and from this view of it."""
        output = self._output
        notes = [output.caveat]
        if self.withheld:
            notes.append("Lines {}-{} cannot be shown.".format(*self.withheld))
        if self._redactor and output.parts and not output.complete:
            end = output.read(output.parts[-1][-1])
            if not end.endswith(output.line_ends.newline):
                notes.append(f"Line {output.total_lines} breaks off, and its end is not shown.")
        return " ".join(notes)

    def _withhold_edges(self, head: list[Frame], tail: list[Frame]) -> None:
        """Hides the lines beside a gap, where a secret may have lost what marks it as one."""
        end, start = head[-1].start + head[-1].size, tail[0].start
        before = _frame_at(head, end - min(_GAP_MARGIN_BYTES, end // 2))
        after = _frame_at(tail, start + min(_GAP_MARGIN_BYTES, (tail[-1].start - start) // 2))
        last, first = max(1, head[before].first_line - 1), tail[after].last_line + 1
        self._parts = [(head, 1, last), (tail, first, tail[-1].last_line)]
        self.withheld = (last + 1, first - 1) if last + 1 < first else None

    def _read(self, frames: list[Frame], first: int, last: int) -> Iterator[LineBlock]:
        """Yields these lines and some around them."""
        output = self._output
        if not self._redactor:
            return self._cleaned(frames, first)
        if output.masks and not output.masks.complete:
            index_masks(output, output.masks, self._redactor())
        first, last = max(frames[0].first_line, first - _CONTEXT_LINES), last + _CONTEXT_LINES
        blocks = _between(self._cleaned(frames, first), first, last)
        known = (
            with_stored_masks(blocks, output.masks) if output.masks else (b.text for b in blocks)
        )
        text = redacted(known, self._redactor)
        breaks_off = not output.complete or frames is not output.parts[-1]
        return whole_lines(_without_open_line(text) if breaks_off else text, first)

    def _cleaned(self, frames: list[Frame], first: int) -> Iterator[LineBlock]:
        """Yields the text from the frame in which line `first` starts."""
        index = bisect_left(frames, first, key=lambda frame: frame.last_line)
        bom = self._output.line_ends.bom if frames[index].start else b""
        text = clean_stream(chain([bom], map(self._output.read, frames[index:])))
        return whole_lines(text, frames[index].first_line)


def redacted(chunks: Iterable[bytes], redactor: Callable[[], Redactor] | None) -> Iterator[bytes]:
    """Yields the chunks through a new redactor, or unchanged if there is none."""
    if not redactor:
        yield from chunks
        return
    stream = redactor()
    yield from map(stream.feed, chunks)
    yield stream.finish()


def _without_open_line(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Drops the end of a line that breaks off, as half a secret may not be recognised."""
    held = b""
    for chunk in chunks:
        held += chunk
        end = max(held.rfind(b"\n") + 1, len(held) - _MAX_OPEN_LINE_BYTES)
        yield held[:end]
        held = held[end:]


def _frame_at(frames: list[Frame], offset: int) -> int:
    return max(0, bisect_right(frames, offset, key=lambda frame: frame.start) - 1)


def _among(blocks: Iterable[LineBlock], spans: Sequence[LineSpan]) -> Iterator[LineBlock]:
    for line, text in blocks:
        lines = text.splitlines(keepends=True)  # cleaned text has no other line end than LF
        start = bisect_left(spans, line, key=lambda span: span.last)
        end = bisect_left(spans, line + len(lines), key=lambda span: span.first)
        for span in spans[start:end]:
            first = max(line, span.first)
            yield LineBlock(first, b"".join(lines[first - line : span.last + 1 - line]))


def _between(blocks: Iterable[LineBlock], first: int, last: int) -> Iterator[LineBlock]:
    for line, text in blocks:
        following = line + text.count(b"\n")
        if following < first:
            continue
        if following > last:
            text = text[: len(text) - len(text.split(b"\n", last + 1 - line)[-1])]
        if line < first:
            line, text = first, text.split(b"\n", first - line)[-1]
        if text:
            yield LineBlock(line, text)
        if following > last:
            return
