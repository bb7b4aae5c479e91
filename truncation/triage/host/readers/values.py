"""Finds lines in an output, and reads the sizes and ages that Linux tools print."""

import re
from collections.abc import Iterator

from truncation.triage.evidence import EvidenceFile

COUNT = r"\d{1,20}"
NUMBER = r"\d{1,20}(?:[.,]\d{1,9})?"
SIZE = rf"{NUMBER}(?:[kKmMgGtTpPE]i?)?B?"
DATE = (  # as `date` prints it
    r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),?(?: +(?:[\d:+-]{1,10}|[A-Z][a-z]{2}|[A-Z]{2,5})){3,6}"
)

_MAX_LINE_CHARS = 2_000
_SECONDS = {
    "y": 31_557_600,
    "mo": 2_629_800,
    "w": 604_800,
    "d": 86_400,
    "h": 3_600,
    "mi": 60,
    "s": 1,
}


def numbered(file: EvidenceFile) -> Iterator[tuple[int, str]]:
    """Yields the start of each line, so that no pattern is tried on megabytes."""
    return ((number, line[:_MAX_LINE_CHARS]) for number, line in enumerate(file.lines, 1))


def matches(file: EvidenceFile, pattern: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yields the lines that start with the pattern, each with its number."""
    match = re.compile(pattern, re.ASCII).match
    return ((number, found) for number, line in numbered(file) if (found := match(line)))


def read_size(text: str, unit: float = 1) -> float | None:
    """Reads `1.5G` or `12m`. A bare number counts in `unit`."""
    if not re.fullmatch(SIZE, text, re.ASCII):
        return None
    digits = text.rstrip("kKmMgGtTpPEiB")
    suffix = text[len(digits) :][:1].upper()
    return float(digits.replace(",", ".")) * (1024 ** "BKMGTPE".index(suffix) if suffix else unit)


def read_age(text: str) -> float | None:
    """Reads systemd's `1h 5min` and Docker's `About an hour` as seconds."""
    text = re.sub(r"\ban? ", "1 ", re.sub(r"\d+[mu]s\b", "0s", text))
    parts = re.findall(rf"(?<!\d)(\d{{1,6}}) ?({'|'.join(_SECONDS)})", text)
    return sum(int(count) * _SECONDS[unit] for count, unit in parts) if parts else None
