"""The time range of a query, read from what was typed. It always has both ends."""

import re
import time
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from shello.errors import UsageError
from truncation.times.typed import Ago, parse_typed_time

DEFAULT_SECONDS = 3600
_FORMS = "Use 30m, 2h or 1d for that long ago, 03:10, or 2027-01-02T03:10:05Z."


class TimeRange(NamedTuple):
    """Two times, in Unix seconds."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start

    def __str__(self) -> str:
        return f"{iso_time(self.start)} to {iso_time(self.end)}"


def iso_time(seconds: float) -> str:
    """Returns a text such as 2027-01-02T03:10:05Z."""
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def time_range(
    since: str = "", until: str = "", zone: tzinfo | None = None, now: float | None = None
) -> TimeRange:
    """Returns the range, by default the hour up to `until`, which by default is now.

    A time that names no zone is in `zone`, or else in this machine's.
    """
    now = time.time() if now is None else now
    end = _moment("until", until, zone, now, now) if until.strip() else now
    start = _moment("since", since, zone, now, end) if since.strip() else end - DEFAULT_SECONDS
    if start >= min(end, now):
        limit = f"until ({iso_time(end)})" if start >= end and until.strip() else "now"
        raise UsageError(f"The start ({iso_time(start)}) is not before {limit}.")
    return TimeRange(max(start, 0), min(end, now))


def step_seconds(typed: str) -> int:
    """Returns the seconds in a text such as 30, 30s or 5m."""
    step = parse_typed_time(f"{typed}s" if typed.isdecimal() else typed)
    if not (isinstance(step, Ago) and step.seconds):
        raise UsageError(f"The step {typed[:60]!r} is not a length of time, such as 30s or 5m.")
    return step.seconds


def _moment(name: str, typed: str, zone: tzinfo | None, now: float, latest: float) -> float:
    """A time with no date is the last such time up to `latest`."""
    text = typed.strip().lower()
    if re.fullmatch(r"now|\d{10}(\.\d+)?|\d{13}", text):
        return (
            now
            if text == "now"
            else float(text) / (1000 if len(text) == 13 and text.isdecimal() else 1)
        )
    if not (found := parse_typed_time(re.sub(r"^now ?- ?", "", text))):
        raise UsageError(f"{name} {typed[:60]!r} is not a time. {_FORMS}")
    if isinstance(found, Ago):
        return max(now - found.seconds, 0)
    zone = found.when.tzinfo or zone
    day = found.when if found.dated else datetime.fromtimestamp(latest, zone)
    when = datetime.combine(day.date(), found.when.time(), zone)
    if not found.dated and when.timestamp() > latest:
        when -= timedelta(days=1)
    return when.timestamp() + (found.lasts - 1 if name == "until" else 0)
