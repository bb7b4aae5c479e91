"""Reads the numbers in cells: counts, percentages, sizes with units, and spans of time."""

import re

from truncation.text.units import format_number

_PREFIXES = "kmgtp"
# What follows the number is a remark, as in "3 (2m ago)" and "1.2GiB / 4GiB".
_QUANTITY = re.compile(
    r"(-?\d{1,20}(?:,\d{3})*+)(?:[.,](\d{1,20}))? ?(?:([kmgtp])i?b?|b|bytes|%)?(?: [(/].*)?", re.I
)
_SPAN = re.compile(r"(?:(\d{1,9})(?:-| days? ))?(?:(\d{1,9}):)?(\d{1,9}):(\d\d(?:\.\d+)?)")


def is_quantity(cell: str) -> bool:
    return _QUANTITY.fullmatch(cell) is not None


def to_quantity(cell: str, bare: float = 1) -> float | None:
    """Reads a number. K is 1,024, and a number with no prefix is so many times `bare`."""
    if not (found := _QUANTITY.fullmatch(cell)):
        return None
    whole, fraction, prefix = found.groups()
    scale = 1024 ** (_PREFIXES.index(prefix.lower()) + 1) if prefix else bare
    return float(f"{whole.replace(',', '')}.{fraction or 0}") * scale


def to_cores(cell: str) -> float | None:
    """Reads a number of CPUs, in which m is a thousandth."""
    return to_quantity(cell[:-1], 0.001) if cell.endswith("m") else to_quantity(cell)


def to_seconds(cell: str) -> float | None:
    """Reads a span such as 1:02, 00:01:02.5 or 3-00:01:02."""
    if not (found := _SPAN.fullmatch(cell)):
        return None
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def has_prefix(cell: str) -> bool:
    return bool((found := _QUANTITY.fullmatch(cell)) and found[3])


def with_prefix(value: float) -> str:
    """Writes a number as `du -h` does."""
    power = next((n for n in range(len(_PREFIXES), 0, -1) if abs(value) >= 1024**n), 0)
    return format_number(value / 1024**power) + (_PREFIXES[power - 1].upper() if power else "")
