"""Turns a column of written times into Unix seconds, by one reading for all of them."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from itertools import pairwise
from operator import add
from typing import Any

from truncation.times.forms import MONTHS, WRAPPED_EPOCH, TimeForm
from truncation.times.zones import read_zone

DAY = 86_400
_NAN = float("nan")
_MAX_REMEMBERED = 20_000
_ORDERS = {"mdy": "month first", "dmy": "day first", "ymd": "year first"}


class Clock:
    """Reads the times of one format in one source.

    A time with no zone is in the user's. One with no year, or no date, is the nearest to the time
    before it. Seconds since boot stay as they are.
    """

    def __init__(self, form: TimeForm) -> None:
        self.form = form
        self.zone: tzinfo | None = None  # the first that a time states
        self.lacks_year = False
        self.was_revised = False  # whether times that it has given turned out to be wrong
        self._notes: dict[str, None] = {}
        self._orders: list[str] = []  # those in which every date so far is valid, the best first
        self._dates: dict[str, None] = {}
        self._minutes: dict[tuple[str, str, str], float] = {}
        self._latest: float | None = None
        self._repeated: dict[float, float] = {}  # for a minute that came twice, how much later
        self._previous = 0.0

    @property
    def is_settled(self) -> bool:
        """Whether later dates can no longer change how earlier ones are read."""
        return len(self._orders) < 2

    @property
    def notes(self) -> list[str]:
        """What had to be assumed."""
        notes = list(self._notes)
        for written in self._dates if not self.is_settled else ():
            readings = [self._day(written, order) for order in self._orders]
            if len(set(readings)) > 1:
                order, day = _ORDERS[self._orders[0]], readings[0]
                return [*notes, f"{written} is ambiguous, and is read {order}, as {day}"]
        return notes

    @property
    def has_dates(self) -> bool:
        return self.form.kind in ("dated", "epoch")

    @property
    def states_zone(self) -> bool:
        return self.zone is not None or self.form.kind == "epoch"

    @property
    def shown_zone(self) -> tzinfo | None:
        """The zone of the log's own clock, or None for the user's. Unix times are shown in UTC."""
        return UTC if self.form.kind in ("epoch", "uptime") else self.zone

    def on_the_wall(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, UTC).astimezone(self.shown_zone)

    def spell(self, moment: float, *, dated: bool = True) -> str:
        if self.form.kind == "uptime":
            return f"{moment:.0f} s"
        has_date = dated and self.form.kind != "undated"
        return f"{self.on_the_wall(moment):{'%Y-%m-%d %H:%M:%S' if has_date else '%H:%M:%S'}}"

    def rewind(self) -> None:
        """Prepares to read from the start again, with all that has been learnt."""
        self._latest, self._previous, self.was_revised = None, 0.0, False

    def read(self, column: Sequence[Any]) -> list[float | None]:
        if self.form.kind in ("epoch", "uptime"):
            return self._numbers(column)
        if self.form.kind == "undated":
            return self._unwrapped(self._convert(column))
        distinct = list(dict.fromkeys(column))
        if len(distinct) == len(column):
            return self._unfolded(self._convert(column))
        moments = dict(zip(distinct, self._convert(distinct), strict=True))
        return self._unfolded(list(map(moments.get, column)))

    def _numbers(self, column: Sequence[Any]) -> list[float | None]:
        try:
            numbers = list(map(float, column))
        except (ValueError, TypeError, OverflowError):
            numbers = list(map(_number, column))
        if self.form.kind == "uptime":
            return [n if n == n else None for n in numbers]
        return [
            None if not 1e8 < n < 1e20
            else n if n < 1e11 else n / 1e3 if n < 1e14 else n / 1e6 if n < 1e17 else n / 1e9
            for n in numbers
        ]  # fmt: skip

    def _convert(self, column: Sequence[Any]) -> list[float | None]:
        """Python reads each minute once. The seconds are added in bulk."""
        if not column:
            return []
        texts = [value if type(value) is str and "\n" not in value else "" for value in column]
        rows = re.findall(rf" *(?:{self.form.parts}|).*\n", "\n".join(texts) + "\n")
        days, minutes, seconds, zones = zip(*rows, strict=True)
        keys = list(zip(days, minutes, zones, strict=True))
        self._learn_order(days)
        if len(self._minutes) > _MAX_REMEMBERED:
            self._minutes.clear()
        for key in dict.fromkeys(keys):
            if key not in self._minutes:
                self._minutes[key] = self._minute(*key)
        plain = ("0" + " 0".join(seconds)).replace(",", ".").replace(":", ".").split(" ")
        moments = map(add, map(self._minutes.__getitem__, keys), map(float, plain))
        return [moment if moment == moment else None for moment in moments]

    def _minute(self, day: str, minute: str, after: str) -> float:
        if not (day or minute):
            return _NAN
        digits = re.sub(r"\D", "", minute).zfill(4)
        hour, half = int(digits[:2]), after.lstrip()[:2].lower()
        if half in ("am", "pm") and "/" not in after:
            hour = hour % 12 + 12 * (half == "pm")
        year = re.search(r" (\d{4})\b", after)
        zone, note = read_zone(after)
        self.zone = self.zone or zone
        if note:
            self._notes[note] = None
        order = self._orders[0] if self._orders else ""
        when = self._day(day, order, int(year[1]) if year else 0) if day else date.today()
        if not when or hour > 24:
            return _NAN
        start = datetime(when.year, when.month, when.day, tzinfo=zone)
        wall = start + timedelta(hours=hour, minutes=int(digits[2:]))
        moment = wall.timestamp()
        if day and (later := wall.replace(fold=1).timestamp() - moment) > 0:
            self._repeated[moment] = later
            self._notes[f"clocks went back on {when}, so the repeated times go by line order"] = (
                None
            )
        self._latest = moment if day else self._latest
        return moment

    def _day(self, written: str, order: str, year: int = 0) -> date | None:
        stated, month, day = _calendar(written, order)
        if year := year or stated:
            return _valid(year, month, day)
        self.lacks_year = True
        near = date.fromtimestamp(self._latest or time.time() - 181 * DAY)
        days = filter(None, (_valid(near.year + step, month, day) for step in (-1, 0, 1)))
        leap = _valid(near.year - near.year % 4, month, day)
        return min(days, key=lambda one: abs(one - near), default=leap)

    def _learn_order(self, days: Sequence[str]) -> None:
        """Drops the orders that a date rules out, and prefers that in which dates run on."""
        if self._dates and self.is_settled:
            return
        new = [day for day in dict.fromkeys(days) if day and day not in self._dates]
        if not new:
            return
        before = self._orders or _possible_orders(new[0])
        self._dates |= dict.fromkeys(new)
        faults = {one: sum(not self._day(day, one) for day in new) for one in before}
        valid = [one for one in before if faults[one] == min(faults.values())]
        self._orders = sorted(valid, key=self._strangeness)
        if self._orders[:1] != before[:1]:
            self.was_revised |= bool(self._minutes)
            self._minutes.clear()

    def _strangeness(self, order: str) -> tuple[int, bool, int]:
        days = list(filter(None, (self._day(day, order) for day in self._dates))) or [date.today()]
        jumps = sum(abs(after - before).days for before, after in pairwise(days))
        age = (date.today() - max(days)).days
        return jumps, age < -1, age // 730

    def _unfolded(self, moments: list[float | None]) -> list[float | None]:
        """Takes a time that came twice, as summer time ended, as the nearer to the one before."""
        if not self._repeated:
            self._previous = next(filter(None, reversed(moments)), self._previous)
            return moments
        for place, moment in enumerate(moments):
            if moment is not None:
                later = self._repeated.get(moment // 60 * 60, 0)
                is_later = self._previous > moment + later / 2
                self._previous = moments[place] = moment + later * is_later
        return moments

    def _unwrapped(self, moments: list[float | None]) -> list[float | None]:
        """Carries times of day over midnight."""
        for place, moment in enumerate(moments):
            if moment is not None:
                days = 0 if self._latest is None else round((self._latest - moment) / DAY)
                self._latest = moments[place] = moment + days * DAY
        return moments


def _possible_orders(written: str) -> list[str]:
    numbers = re.findall(r"\d+", written)
    if len(numbers) < 2 or len(numbers[0]) == 4 or re.search(r"[^\W\d]", written):
        return []
    usual = ["dmy", "mdy"] if "." in written else ["mdy", "dmy"]
    if len(numbers) == 3 and len(numbers[2]) == 2:
        return ["ymd", *usual] if "." not in written else [*usual, "ymd"]
    return usual[:1] if "." in written else usual


def _calendar(written: str, order: str) -> tuple[int, int, int]:
    """Returns the year (0 if there is none), the month and the day."""
    digits = re.findall(r"\d+", written)
    names = (MONTHS.get(word[:3]) for word in re.findall(r"[^\W\d]{3,}", written.lower()))
    if month := next(filter(None, names), 0):
        digits.sort(key=lambda number: len(number) == 4)
        parts = {"m": str(month), **dict(zip("dy", digits, strict=False))}
    elif len(digits) == 1:
        parts = {"y": digits[0][:-4], "m": digits[0][-4:-2], "d": digits[0][-2:]}
    else:
        parts = dict(zip(order or "ymd", digits, strict=False))
    year = int(parts.get("y") or 0)
    century = 2000 if len(parts.get("y", "")) in (1, 2) else 0
    return year + century, int(parts["m"]), int(parts["d"])


def _valid(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError):
        return date(year, month, day) if 1970 < year < 3000 else None
    return None


def _number(value: Any) -> float:
    try:
        return float(value)
    except (ValueError, TypeError, OverflowError):
        wrapped = isinstance(value, str) and WRAPPED_EPOCH.fullmatch(value)
        return float(wrapped[1]) if wrapped else _NAN
