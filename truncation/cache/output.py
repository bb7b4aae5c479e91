"""Reads a stored output."""

from collections.abc import Callable, Iterator
from functools import cached_property

from truncation.cache.frames import Frame, LineEnds
from truncation.cache.masks import MaskIndex
from truncation.text.binary import SAMPLE_BYTES, describe_binary
from truncation.text.newlines import CR_TO_LF


class CachedOutput:
    """One stored output, read a frame at a time.

    `parts` holds one run of frames, or two for an oversize output: its start and its end.
    """

    def __init__(
        self,
        cache_id: str,
        command: str,
        frames: list[Frame],
        read: Callable[[Frame], bytes],
        masks: MaskIndex | None = None,
        *,
        complete: bool,
        running: bool = False,
        partial: str = "",
        cr_ends: bool = False,
        key: int = 0,
    ) -> None:
        self.id = cache_id
        self.key = key  # which no other output in any cache has
        self.command = command
        self.masks = masks
        self.complete = complete
        self.running = running
        self.partial = partial
        self.has_filler = False  # whether its blank lines only keep the others at their numbers
        self._cr_ends = cr_ends
        self._read_exact = read
        self.total_bytes = frames[-1].start + frames[-1].size if frames else 0
        self.total_lines = frames[-1].last_line if frames else 0
        self.parts: list[list[Frame]] = []
        end = None
        for frame in frames:
            if frame.start != end:
                self.parts.append([])
            self.parts[-1].append(frame)
            end = frame.start + frame.size

    def read(self, frame: Frame) -> bytes:
        """Returns a frame's bytes, with LF for each line end that is a bare CR."""
        return self._with_lf(self._read_exact(frame))

    @cached_property
    def line_ends(self) -> LineEnds:
        return LineEnds.of(self.read(self.parts[0][0]) if self.parts else b"")

    @property
    def is_binary(self) -> bool:
        start = self.read(self.parts[0][0])[:SAMPLE_BYTES] if self.parts else b""
        return bool(describe_binary(start))

    @property
    def starts_like_json(self) -> bool:
        start = self.read(self.parts[0][0])[:100] if self.parts else b""
        return start.lstrip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe")[:1] in (b"{", b"[")

    @cached_property
    def gone(self) -> tuple[int, int] | None:
        """The first and last of the lines that were dropped, in whole or in part, if any were."""
        if len(self.parts) < 2:
            return None
        before, after = self.parts[0][-1], self.parts[1][0]
        first = before.last_line + self.read(before).endswith(self.line_ends.newline)
        cut_mid_line = after.first_line == after.last_line
        return first, max(first, after.first_line - (not cut_mid_line))

    @property
    def caveat(self) -> str:
        """A note on what is missing from the output, or ""."""
        notes = []
        if self.gone:
            first, last = self.gone
            what = f"part of line {first} is" if first == last else f"lines {first}-{last} are"
            notes.append(f"{self.id} was too large for the cache: {what} gone.")
        if self.running:
            notes.append(f"{self.id} is still running: this is its output so far.")
        elif not self.complete:
            notes.append(
                f"{self.id} ends early, at line {self.total_lines}: Shello was killed, "
                "or the rest could not be stored."
            )
        if self.partial:
            notes.append(f"{self.id} is partial: {self.partial}.")
        return " ".join(notes)

    def chunks(self) -> Iterator[bytes]:
        """Yields the exact bytes of all that is stored."""
        for part in self.parts:
            yield from map(self._read_exact, part)

    def lines(self, first: int, last: int) -> Iterator[bytes]:
        """Yields the exact bytes of these lines, less any that are gone."""
        skip = self.line_ends.skip
        for frame in (frame for part in self.parts for frame in part):
            if frame.last_line >= first and frame.first_line <= last:
                data = self._with_lf(exact := self._read_exact(frame))
                end = skip(data, last + 1 - frame.first_line) if last < frame.last_line else None
                yield exact[skip(data, first - frame.first_line) : end]

    def _with_lf(self, data: bytes) -> bytes:
        return data.translate(CR_TO_LF) if self._cr_ends else data
