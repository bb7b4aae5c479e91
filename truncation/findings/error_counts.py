"""Counts the distinct errors of an output as it arrives, by line and by time."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from itertools import compress, count
from typing import NamedTuple

from msgspec import Struct, field

from truncation.findings.error_lines import (
    EXCEPTION,
    TRACEBACK,
    ErrorFinder,
    ErrorLine,
    TraceRole,
    is_indented,
)
from truncation.findings.histogram import Histogram
from truncation.group.record_blocks import RecordBlock, RecordBlocks
from truncation.group.shapes import Shaper
from truncation.group.signatures import error_signature
from truncation.profile.profile import Profile
from truncation.records.columns import filled
from truncation.records.log_format import LogFormat
from truncation.records.log_reader import LogReader
from truncation.records.rows import carried_forward
from truncation.text.clean import Cleaner
from truncation.text.lines import LineBlock

MAX_DISTINCT_ERRORS = 2_000
_MAX_LINES_TO_CAUSE = 1_000  # from an exception
_SAMPLE_LINES = 16  # of each block, to tell a log from an output with a few stray times
_DIGITS = b"0123456789"


class DistinctError(Struct):
    """The error lines that share one signature."""

    text: str  # of its earliest line
    first: int
    fingerprint: str  # the same for this error in any output and any process
    count: int = 0
    began: int | None = None  # in Unix seconds
    by_line: Histogram = field(default_factory=Histogram)
    by_time: Histogram = field(default_factory=Histogram)


class _Occurrence(NamedTuple):
    error: DistinctError | None
    line: int
    timestamp: int | None


class ErrorCounts:
    """Counts an output's errors by signature.

    A stack trace counts once, with the line that logged it, under its deepest cause.
    """

    def __init__(
        self,
        formats: Sequence[LogFormat] = (),
        reader: LogReader | None = None,
        profile: Profile | None = None,
    ) -> None:
        """A `profile` is filled in the same pass."""
        self._profile = profile
        self.gap = ""  # what is missing from the output, or could not be read
        self.uncounted = 0  # error lines with no entry, once there are too many distinct ones
        self.rated = 0  # lines that state a level or a status; of others, the wording is judged
        self.blank = 0
        self._by_signature: dict[str, DistinctError] = {}
        self._new: list[DistinctError] = []
        self._cleaner, self._blocks = Cleaner(), RecordBlocks(formats, reader)
        self.reader = self._blocks.reader
        self._finder = ErrorFinder()
        self._period: tuple[int, int] | None = None
        self._time: int | None = None  # of the error that is being counted
        self._timed = self._sampled = 0
        self._latest = _Occurrence(None, 0, None)
        self._role, self._role_line = TraceRole.ALONE, -_MAX_LINES_TO_CAUSE
        self._traceback_prefix: bytes | None = None  # None outside a traceback
        self._chained = False
        self._above = b""

    @property
    def lines(self) -> int:
        return self._blocks.total

    @property
    def errors(self) -> list[DistinctError]:
        """The distinct errors so far, the commonest first."""
        return sorted((e for e in self._by_signature.values() if e.count), key=lambda e: -e.count)

    @property
    def period(self) -> tuple[int, int] | None:
        """The first and last time, if the output is a log that spans some time."""
        spans = self._period and self._period[0] < self._period[1]
        return self._period if spans and 4 * self._timed >= self._sampled else None

    @property
    def axis_labels(self) -> tuple[str, str]:
        """The times or line numbers that the first and last columns of a histogram stand for."""
        if not (self.period and (clock := self.reader.clock)):
            return "line 1", f"line {self.lines:,}"
        return clock.spell(self.period[0]), clock.spell(self.period[1])

    def feed(self, data: bytes) -> list[DistinctError]:
        """Counts the lines that `data` completes, and returns the errors that are new in them."""
        whole = data.rfind(b"\n") + 1
        if whole:
            self._take(self._cleaner.feed(data[:whole]))
            self._flush()
        self._take(self._cleaner.feed(data[whole:]))
        new, self._new = self._new, []
        return [error for error in new if error.count]

    def finish(self) -> list[DistinctError]:
        """Counts a last line that has no newline, and returns any error that is new in it."""
        self._flush()
        return self.feed(b"")

    def add_all(self, blocks: Iterable[LineBlock]) -> None:
        """Counts all of a cleaned output, from which lines may be gone."""
        expected = 1
        for line, text in blocks:
            if line != expected:
                self._flush()
                self._blocks.total = line - 1
            self._take([text])
            expected = line + text.count(b"\n")
        self._flush()

    def histogram(self, error: DistinctError, columns: int) -> list[int]:
        """Returns an error's counts in equal steps across `period`, or else across the lines."""
        if not (period := self.period):
            return error.by_line.over(1, self.lines, columns)
        counts = error.by_time.over(*period, columns)
        counts[0] += error.count - sum(counts)  # those that came before any time
        return counts

    def _flush(self) -> None:
        self._take([self._cleaner.finish()])
        for block in self._blocks.flush():
            self._add(block)

    def _take(self, texts: Iterable[bytes]) -> None:
        for text in texts:
            for block in self._blocks.feed(text):
                self._add(block)

    def _add(self, block: RecordBlock) -> None:
        lines, error_lines = block.lines, self._finder.find(block)
        indexes = list(compress(count(), error_lines))
        if self._profile:
            self._profile.add(block, indexes)
        times = self._times(block, indexes)
        self.rated += sum(map(bool, filled(block.levels, block.statuses)))
        self.blank += lines.count(b"")
        done = self._follow_traceback(block, 0)
        for index in indexes:
            if index >= done and (error_line := error_lines[index]):
                self._time = times[index]
                above = lines[index - 1] if index else self._above
                self._add_error(error_line, lines[index], block.start + index, above)
                done = self._follow_traceback(block, index + 1)
        self._time, self._above = times[len(lines) - 1], lines[-1]

    def _times(self, block: RecordBlock, errors: list[int]) -> dict[int, int | None]:
        """Reads the times of the errors and of a sample, or all if an error has none of its own."""
        size = len(block.lines)
        sample = [*range(0, size, size // _SAMPLE_LINES + 1), size - 1]
        indexes: Sequence[int] = sorted({*errors, *sample})
        times = dict(zip(indexes, self._read_times(block, indexes), strict=True))
        flush_left = [index for index in sample if block.lines[index][:1].strip()]
        self._sampled += len(flush_left)
        self._timed += sum(times[index] is not None for index in flush_left)
        if self._timed and None in map(times.get, errors):
            times = dict(enumerate(self._read_times(block, range(size))))
        if known := [time for time in times.values() if time is not None]:
            known += self._period or ()
            self._period = min(known), max(known)
        return dict(zip(times, carried_forward(list(times.values()), self._time), strict=True))

    def _read_times(self, block: RecordBlock, indexes: Sequence[int]) -> list[int | None]:
        numbered = {block.start + index: block.whole_lines[index] for index in indexes}
        times = self.reader.read_again(numbered, ["time"])["time"]
        return [None if time is None else int(time) for time in times]

    def _add_error(self, error_line: ErrorLine, line: bytes, number: int, above: bytes) -> None:
        role, before, gap = error_line.role, self._role, number - self._role_line
        self._role, self._role_line = role, number
        logged_above = before is TraceRole.ALONE and gap == 1
        if role is TraceRole.ALONE:
            self._count(error_line.signature, line, number)
        elif role is TraceRole.TRACEBACK:
            self._traceback_prefix = line.partition(TRACEBACK)[0]
            self._chained = before is TraceRole.CHAIN and gap <= 2
            if not (self._chained or logged_above):
                self._count(error_line.signature, line, number)
        elif role in (TraceRole.CHAIN, TraceRole.FRAMES) and gap <= 4:
            return
        elif role is TraceRole.CAUSE and (
            gap == 1 or (gap < _MAX_LINES_TO_CAUSE and is_indented(above))
        ):
            if not line.rstrip().endswith(b":"):
                self._count(error_line.signature, line, number, instead=True)
        else:
            self._count(
                error_line.signature,
                line,
                number,
                instead=role is TraceRole.RAISED and logged_above,
            )

    def _follow_traceback(self, block: RecordBlock, index: int) -> int:
        """Passes over a traceback's frames and exception, and returns the next index."""
        lines, shapes = block.lines, block.shapes
        while self._traceback_prefix is not None and index < len(lines):
            line, prefix = lines[index], self._traceback_prefix
            start = len(prefix) if _equal_but_for_digits(line[: len(prefix)], prefix) else 0
            message, ended = line[start:].decode(errors="replace"), self._role is TraceRole.RAISED
            if not message.strip() or (message[0].isspace() and not ended):
                pass
            elif ended or not EXCEPTION.match(message):
                self._traceback_prefix = None
                break
            else:
                self._role, self._role_line = TraceRole.RAISED, block.start + index
                if not self._chained:
                    signature = error_signature(message, shapes[index])
                    self._count(signature, line, self._role_line, start=start, instead=True)
            index += 1
        return index

    def _count(
        self, signature: str, line: bytes, number: int, *, start: int = 0, instead: bool = False
    ) -> None:
        """Counts an error line. With `instead`, it replaces the latest, which it names better."""
        if instead:
            self._adjust(self._latest, -1)
        error = self._by_signature.get(signature)
        if error is None and len(self._by_signature) < MAX_DISTINCT_ERRORS:
            error = self._by_signature[signature] = DistinctError(
                "", number, _fingerprint(line[start:])
            )
            self._new.append(error)
        is_earlier = error and error.began and self._time and self._time < error.began
        if error and (is_earlier or not error.count):
            error.text, error.first = line.decode(errors="replace").rstrip(), number
            error.began = self._time
        self._latest = _Occurrence(error, number, self._time)
        self._adjust(self._latest, 1)

    def _adjust(self, occurrence: _Occurrence, amount: int) -> None:
        error, line, timestamp = occurrence
        if error is None:
            self.uncounted += amount
            return
        error.count += amount
        error.by_line.add(line, amount)
        if timestamp is not None:
            error.by_time.add(timestamp, amount)


def _equal_but_for_digits(one: bytes, other: bytes) -> bool:
    return one.translate(None, _DIGITS).rstrip() == other.translate(None, _DIGITS).rstrip()


def _fingerprint(line: bytes) -> str:
    (shape,) = Shaper().shapes(line + b"\n")  # a new one, as a shaper learns from what it has read
    signature = error_signature(line.decode(errors="replace"), shape)
    return blake2b(signature.encode(), digest_size=8).hexdigest()
