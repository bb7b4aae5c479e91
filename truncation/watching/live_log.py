"""Compares the latest records of a log that is still being written with those before them.

Only a sample of the past is kept, so memory is bounded. What got better is no news, nor is traffic
that shifts among paths and hosts. A log that never came steadily is never called silent.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from truncation.compare.joined_logs import JoinedLogs, add_to_profile
from truncation.compare.logs import LogChange, compare_logs
from truncation.findings.error_counts import DistinctError, ErrorCounts
from truncation.findings.error_lines import ErrorFinder
from truncation.findings.silences import silence_findings
from truncation.group.record_blocks import RecordBlock, RecordBlocks
from truncation.group.signatures import error_signature
from truncation.profile.profile import Profile
from truncation.records.layout import HTTP_STATUS
from truncation.records.log_format import LogFormat
from truncation.text.wording import span_of
from truncation.watching.alert import Alert

MIN_LINES = 60  # fewer show neither a format nor what is usual
_SAMPLE = 2_000, 1_000_000  # the lines and characters of a profile
_SLICE_LINES, _SLICE_SECONDS, _SLICES_OF_BACKLOG = 20, 1.0, 24
_RECENT_SHARE = 3  # the latest records are one part in so many of all, at most
_RECENT_LINES, _MIN_RECENT_LINES = 600, 40
_MIN_RECENT_SECONDS, _MAX_RECENT_SECONDS = 10, 180
_PAST_LINES, _PAST_SECONDS = 20_000, 1_800  # the past reaches back once or twice as far
_CHECK_SECONDS, _IDLE_CHECK_SECONDS = 2, 20
_MIN_RATE_RATIO = 4.0  # traffic comes in waves
_MIN_FAILURES, _MIN_FAILED_SHARE = 3, 0.1
_REARM_SECONDS = 1_800  # without a finding, after which it is news again
_MIN_SILENT_SECONDS, _MIN_MISSING, _MIN_PAUSE_RATIO = 30, 30, 4


class _Slice(NamedTuple):
    began: float
    profile: Profile


class LiveLog:
    """Takes whole, cleaned lines. Its memory is bounded, and it gives each alert once."""

    def __init__(self, formats: Sequence[LogFormat] = ()) -> None:
        self._errors = ErrorCounts(formats)
        self._blocks, self._finder = RecordBlocks(formats), ErrorFinder()
        self._early: list[tuple[int, bytes]] = []  # the lines, until there are enough to read
        self._recent: deque[_Slice] = deque()
        self._past: deque[_Slice] = deque(maxlen=2)
        self._lines = self._unchecked = self._last_line = 0
        self._checked_at = -inf
        self._reported: dict[tuple[str, str], float] = {}  # when each was last true
        self._pace = _Pace()
        self._statuses: list[tuple[Alert, DistinctError]] = []  # errors that say no more

    def new_errors(self, text: bytes, line: int) -> list[Alert]:
        """Returns the kinds of error that first come in this text, which starts at `line`."""
        return [alert for alert, _ in self._count_errors(text, line)]

    def _count_errors(self, text: bytes, line: int) -> list[tuple[Alert, DistinctError]]:
        offset = line - 1 - self._errors.lines
        return [(Alert(error.first + offset), error) for error in self._errors.feed(text)]

    def add(self, text: bytes, line: int, now: float, *, is_backlog: bool = False) -> list[Alert]:
        """Takes the next records, and returns their new kinds of error."""
        if not (count := text.count(b"\n")):
            return []
        found = self._count_errors(text, line)
        self._lines, self._unchecked = self._lines + count, self._unchecked + count
        self._last_line = line + count - 1
        self._pace.add(0 if is_backlog else count, now)
        self._early.append((line, text))
        if self._lines >= MIN_LINES:
            self._read(-inf if is_backlog else now)
            if is_backlog:
                return [alert._replace(is_background=True) for alert, _ in found]
        # One failed request is no news. A rise in their share is, or a log that opens with many.
        self._statuses += (one for one in found if self._is_only_a_status(one[1]))
        many = [one for one in self._statuses if self._is_much_of_a_short_log(one[1])]
        news = [one for one in found if one not in self._statuses] + many
        self._statuses = [one for one in self._statuses if one not in many]
        self._reported |= {_topic_of(error.text): now for _, error in news}
        return [alert for alert, _ in news]

    def _is_only_a_status(self, error: DistinctError) -> bool:
        columns = self._errors.reader.read_again({error.first: error.text}, ["level", HTTP_STATUS])
        line, stated = error.text.encode(), (columns["level"], columns[HTTP_STATUS])
        (found,) = ErrorFinder().find(RecordBlock(1, line, [line], [error.text], [line], *stated))
        return bool(found and found.signature.startswith("status "))

    def _is_much_of_a_short_log(self, error: DistinctError) -> bool:
        least = min(self._lines, max(_MIN_FAILURES, _MIN_FAILED_SHARE * self._lines))
        return self._lines < 2 * MIN_LINES and error.count >= least

    def check(self, now: float) -> list[Alert]:
        """Returns the findings that are new. It does nothing for a while after each comparison."""
        if self._blocks.reader.format_names and (quiet := self._pace.silence(now)):
            text = f"nothing has been logged for {span_of(quiet)}, {self._pace}"
            return [Alert(self._last_line, text)]
        is_busy = self._unchecked >= _SLICE_LINES // 2
        wait = _CHECK_SECONDS if is_busy else _IDLE_CHECK_SECONDS
        if not (self._unchecked and self._past and now >= self._checked_at + wait):
            return []
        self._checked_at, self._unchecked = now, 0
        recent, alerts = _merged(self._recent), []
        for change in self._changes(recent):
            topics = {change.topic}
            if change.topic[0] == "event" and (
                cited := recent.errors.lines.get(change.finding.line)
            ):
                topics.add(_topic_of(cited[0]))
            if all(now > self._reported.get(topic, -inf) + _REARM_SECONDS for topic in topics):
                alerts.append(Alert(change.finding.line, change.finding.text))
            self._reported |= dict.fromkeys(topics, now)
        return alerts

    def _changes(self, recent: Profile) -> Iterator[LogChange]:
        logs = JoinedLogs([recent, _merged(self._past)], [self._blocks.reader])
        yield from (one for one in compare_logs(logs, _MIN_RATE_RATIO) if one.is_worse)
        for finding in silence_findings(logs.records) if logs.records.rows else ():
            if finding.subject and finding.line <= self._last_line:
                yield LogChange(("silence", finding.subject), finding)

    def _read(self, now: float) -> None:
        """Adds the waiting lines to the latest records."""
        waiting, self._early = self._early, []
        if not self._recent:  # the formats are chosen from all of them at once
            opening = b"".join(text for _, text in waiting).decode(errors="replace")
            self._blocks.reader.learn(opening.split("\n", _SAMPLE[0])[:-1])
        for first, text in waiting:
            self._blocks.total, lines = first - 1, text.split(b"\n")[:-1]
            step = max(_SLICE_LINES, len(lines) // (_SLICES_OF_BACKLOG if now == -inf else 1))
            for start in range(0, len(lines), step):
                piece = b"\n".join([*lines[start : start + step], b""])
                profile = self._open_slice(now)
                for block in (*self._blocks.feed(piece), *self._blocks.flush()):
                    add_to_profile(profile, block, self._finder)
        self._retire(now)

    def _open_slice(self, now: float) -> Profile:
        last = self._recent[-1] if self._recent else None
        is_young = last and now - _SLICE_SECONDS < last.began and self._lines > _RECENT_LINES
        if not last or (last.profile.everything.total >= _SLICE_LINES and not is_young):
            self._recent.append(_Slice(now, Profile(_SAMPLE)))
        return self._recent[-1].profile

    def _retire(self, now: float) -> None:
        """Moves the oldest of the latest records into the past."""
        while len(self._recent) > 1:
            oldest, *others = self._recent
            rest = sum(one.profile.everything.total for one in others)
            age = now - others[0].began if others[0].began > -inf else _MIN_RECENT_SECONDS
            is_enough = rest >= (_MIN_RECENT_LINES if age > _MAX_RECENT_SECONDS else _RECENT_LINES)
            if rest * _RECENT_SHARE < self._lines and not (
                is_enough and age >= _MIN_RECENT_SECONDS
            ):
                return
            if rest < MIN_LINES // 2:
                return
            self._recent.popleft()
            last = self._past[-1] if self._past else None
            is_full = last and last.profile.everything.total > _PAST_LINES
            if not last or (is_full and oldest.began > last.began + _PAST_SECONDS):
                self._past.append(oldest)
            else:
                last.profile.merge(oldest.profile)


class _Pace:
    """Tells when lines that came steadily are long overdue, by the watch's own clock."""

    def __init__(self) -> None:
        self._first = self._last = self._longest = 0.0
        self._lines = self._arrivals = 0
        self._is_told = False

    def add(self, lines: int, now: float) -> None:
        if not lines:
            return
        if not self._arrivals:
            self._first = self._last = now
        self._longest = max(self._longest, now - self._last)
        self._last, self._lines, self._arrivals = now, self._lines + lines, self._arrivals + 1
        self._is_told = False

    def silence(self, now: float) -> float:
        """Returns how long it has been silent, once, if that is too long."""
        if self._is_told or self._arrivals < _MIN_MISSING:
            return 0
        usual = (self._last - self._first) / self._lines
        least = max(_MIN_SILENT_SECONDS, _MIN_MISSING * usual, _MIN_PAUSE_RATIO * self._longest)
        self._is_told = now - self._last >= least
        return now - self._last if self._is_told else 0

    def __str__(self) -> str:
        return f"where the longest pause so far was {span_of(self._longest)}"


def _merged(slices: Sequence[_Slice]) -> Profile:
    profile = Profile(_SAMPLE)
    for one in slices:
        profile.merge(one.profile)
    return profile


def _topic_of(error_line: str) -> tuple[str, str]:
    return "error", error_signature(error_line, b"")
