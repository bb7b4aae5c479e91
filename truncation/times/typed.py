"""Reads a time as a person types it: 03:10, 2027-01-02T03:10:05Z, or 5m for that long ago."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from truncation.times.clock import DAY

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}
AMOUNT = (
    r"(\d{1,6}) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?) ?"
)
_TYPED = re.compile(
    r"(?:(?P<date>\d{4}[-/]\d\d[-/]\d\d)[t ]?)?"
    r"(?:(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?"
    r" ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d)?)?)?"
)


class Ago(NamedTuple):
    seconds: int


class TypedTime(NamedTuple):
    when: datetime  # on 1 January 1970, if no date was typed
    dated: bool
    lasts: int  # `until 03:10` takes in all of that minute


def parse_typed_time(typed: str) -> Ago | TypedTime | None:
    """Returns None if the text is no time."""
    text = typed.strip().lower()
    if re.fullmatch(rf"(?:-|last )?(?:{AMOUNT}){{1,4}}(?:ago)?", text):
        return Ago(sum(int(n) * _UNITS[unit[0]] for n, unit in re.findall(AMOUNT, text)))
    if text and (found := _TYPED.fullmatch(text)):
        date, hour, minute, second, zone = found.groups("")
        day, zone = date.replace("/", "-") or "1970-01-01", zone.replace("utc", "z").upper()
        with suppress(ValueError):
            when = datetime.fromisoformat(f"{day}T{hour:0>2}:{minute:0>2}:{second:0>2}{zone}")
            if 1970 <= when.year < 9000:
                return TypedTime(when, bool(date), 1 if second else 60 if hour else DAY)
    return None
