"""Reads numbers that are written with a unit, such as `120 ms`, `1.5GiB` or `45%`."""

import re

from truncation.records.values import MILLISECONDS_IN

QUANTITY = re.compile(r"(\d{1,15}(?:\.\d+)?(?:[eE][-+]?\d\d?)?) ?([A-Za-zµμ%]{0,12})")
BYTES_IN = {"b": 1, "bytes": 1} | {
    f"{letter}{ending}": (1024 if "i" in ending else 1000) ** power
    for power, letter in enumerate("kmgt", 1)
    for ending in ("b", "ib", "i")
}


def in_unit(text: str, unit: str) -> float | None:
    """Returns a quantity in `unit`, which is "ms", a unit of size, or the one that it has."""
    if not (found := QUANTITY.fullmatch(text)):
        return None
    if unit == "ms":
        return float(found[1]) * MILLISECONDS_IN.get(found[2], 1)
    return float(found[1]) * BYTES_IN.get(found[2].lower(), 1) / BYTES_IN.get(unit.lower(), 1)
