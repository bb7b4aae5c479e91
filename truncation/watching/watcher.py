"""Takes what a watched command prints, run after run, and returns what is news."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from truncation.compare.entries import table_of
from truncation.compare.outputs import looks_like_log
from truncation.records.log_format import LogFormat
from truncation.text.clean import BLOCK_BYTES, clean_stream
from truncation.text.redactor import Redactor
from truncation.watching.alert import Alert
from truncation.watching.live_log import LiveLog
from truncation.watching.polled_values import PolledValues

MAX_RUN_BYTES = 4_000_000  # of a run whose values are compared
_QUIET_SECONDS, _OPENING_SECONDS = 0.3, 2.0  # after which a run's first rush of lines is over
_BATCH_SECONDS = 0.2
_MARKER_BYTES = 1_000  # of the end of a run, by which the next is seen to repeat it
_MARKER_LINES = 3


class Watcher:
    """A run opens with what was there already, and a command that follows a log then goes on.

    Alerts quote only text that has been through the `redactor`. Times are seconds on any clock.
    """

    def __init__(
        self, formats: Sequence[LogFormat] = (), redactor: Callable[[], Redactor] | None = None
    ) -> None:
        self.lines = 0  # that have been read, over all the runs
        self._redactor = redactor
        self._log = LiveLog(formats)
        self._values = defaultdict[bool, PolledValues](PolledValues)
        self._waiting = bytearray()
        self._since = self._latest = 0.0  # when the first and the last of those bytes came
        self._is_opening = self._is_first_run = True
        self._run, self._last_run = bytearray(), b""  # their starts
        self._run_line = 1
        self._marker = self._last_marker = b""

    def recall(self, chunks: Iterable[bytes], now: float) -> None:
        """Reads what an earlier watch has reported on, so that none of it is news again."""
        for chunk in chunks:
            self.feed(chunk, now)
        self._take(now, has_ended=True)
        self._log.check(now)
        self._start_run()

    def feed(self, data: bytes, now: float) -> list[Alert]:
        """Takes more of a run's output. Call it with none now and then, as silence is news too."""
        if data:
            self._since, self._latest = self._since if self._waiting else now, now
            self._waiting += data
        if self._is_opening:
            is_due = now >= min(self._latest + _QUIET_SECONDS, self._since + _OPENING_SECONDS)
        else:
            is_due = now >= self._since + _BATCH_SECONDS
        is_due |= len(self._waiting) > MAX_RUN_BYTES
        alerts = self._take(now) if is_due and self._waiting else []
        return alerts + self._log.check(now)

    def end_run(self, now: float, *, has_failed: bool = False) -> list[Alert]:
        """Ends a run. Its values are compared only with those of runs that ended as it did."""
        alerts = self._take(now, has_ended=True)
        run = bytes(self._run)
        if len(run) <= MAX_RUN_BYTES and not self._is_log(run):
            text = self._masked(run).decode(errors="replace")
            alerts += self._values[has_failed].add(text, self._run_line)
        self._start_run()
        return alerts + self._log.check(now)

    def _start_run(self) -> None:
        self._last_run, self._run, self._run_line = bytes(self._run), bytearray(), self.lines + 1
        self._last_marker, self._is_opening = self._marker, True
        self._is_first_run &= not self._last_run

    def _take(self, now: float, *, has_ended: bool = False) -> list[Alert]:
        end = self._waiting.rfind(b"\n") + 1
        text, self._waiting = bytes(self._waiting[:end]), self._waiting[end : end + BLOCK_BYTES]
        if not text:
            return []
        line, self.lines = self.lines + 1, self.lines + text.count(b"\n")
        self._run += text[: MAX_RUN_BYTES + 1 - len(self._run)]
        ending = (self._marker + text[-_MARKER_BYTES:])[-_MARKER_BYTES:].splitlines(keepends=True)
        self._marker = b"".join(ending[-_MARKER_LINES:])
        if not self._is_opening:
            return self._log.add(self._masked(text), line, now)
        self._is_opening = len(text) > MAX_RUN_BYTES - BLOCK_BYTES  # the rush goes on
        if has_ended and not self._is_log(bytes(self._run)):
            is_same = self._run == self._last_run
            return [] if is_same else self._log.new_errors(self._masked(text), line)
        repeated = self._repeated(text)
        line += text.count(b"\n", 0, repeated)
        return self._log.add(
            self._masked(text[repeated:]), line, now, is_backlog=self._is_first_run
        )

    def _repeated(self, text: bytes) -> int:
        """Returns how many bytes of a run's opening the run before had too."""
        if (
            self._last_run
            and text.startswith(self._last_run)
            and len(self._last_run) <= MAX_RUN_BYTES
        ):
            return len(self._last_run)
        if self._last_marker and (at := text.rfind(self._last_marker)) >= 0:
            at, self._last_marker = at + len(self._last_marker), b""
            return at
        is_same_file = self._last_marker and self._run[:BLOCK_BYTES] == self._last_run[:BLOCK_BYTES]
        return len(text) if is_same_file and self._is_opening else 0

    def _is_log(self, run: bytes) -> bool:
        """An output that only grows is a log, whatever its lines look like."""
        if looks_like_log(run):
            return True
        has_grown = len(run) > len(self._last_run) > 0 and run.startswith(self._last_run)
        return has_grown and not table_of(run[:BLOCK_BYTES].decode(errors="replace").splitlines())

    def _masked(self, text: bytes) -> bytes:
        text = b"".join(clean_stream([text]))
        redactor = self._redactor() if self._redactor and text else None
        return redactor.feed(text) + redactor.finish() if redactor else text
