"""Reads the ages, times and quantities that Kubernetes writes."""

import re
from datetime import UTC, datetime
from functools import lru_cache

MINUTE, HOUR, DAY = 60, 3_600, 86_400

_SECONDS_IN = {"s": 1, "m": MINUTE, "h": HOUR, "d": DAY, "y": 365 * DAY}
_AGE = re.compile(r"(?:\d{1,4}[smhdy]){1,3}")
_QUANTITY = re.compile(r"(\d{1,30}(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?)([KMGTPE]i|[numkMGTPE]|)")
_SCALES = (
    {"": 1.0, "n": 1e-9, "u": 1e-6, "m": 1e-3}
    | {unit: 1000.0**power for power, unit in enumerate("kMGTPE", 1)}
    | {f"{unit}i": 1024.0**power for power, unit in enumerate("KMGTPE", 1)}
)
_TIME_FORMATS = "%a, %d %b %Y %H:%M:%S %z", "%Y-%m-%d %H:%M:%S %z"
_YEARS = range(2000, 2200)  # Go writes an unset time as the year 1


class Age(float):
    """Seconds before the output was printed, which stand where the API has a time."""


def read_age(text: str) -> Age | None:
    """Reads an age such as `4d2h`."""
    if not _AGE.fullmatch(text):
        return None
    return Age(sum(int(n) * _SECONDS_IN[unit] for n, unit in re.findall(r"(\d+)(\D)", text)))


@lru_cache(10_000)
def read_time(text: str) -> float | None:
    """Reads a time as the API or `describe` writes it."""
    try:
        if "," in text:
            moment = datetime.strptime(text, _TIME_FORMATS[0])
        elif " " in text:
            moment = datetime.strptime(" ".join(text.split()[:3]), _TIME_FORMATS[1])
        else:
            moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    if moment.year not in _YEARS:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def read_quantity(text: str) -> float | None:
    """Reads a quantity such as `250m` or `2Gi`."""
    found = _QUANTITY.fullmatch(text)
    return float(found[1]) * _SCALES[found[2]] if found else None
