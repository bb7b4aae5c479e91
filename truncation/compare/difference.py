"""Defines `Difference`, which is all that a comparison of two outputs found and set aside."""

from typing import NamedTuple

from msgspec import Struct

from truncation.classify.cues import Severity
from truncation.text.finding import Finding

_MAX_VALUE_CHARS, _LEAD_CHARS = 100, 20


class ChangedItem(NamedTuple):
    """A setting, a cell or a row that has another value. None stands for one that is not there."""

    key: str
    old: str | None
    new: str | None
    line: int  # in the later output; for what is gone, that of what held it
    is_minor: bool = False  # a measurement that moved a little

    @property
    def text(self) -> str:
        if self.old is None or self.new is None:
            value = _shortened(self.old or self.new or "", 0)
            return f"{self.key} is {'new' if self.old is None else 'gone'}{value and ': '}{value}"
        pairs = enumerate(zip(self.old, self.new, strict=False))
        same = next((n for n, (a, b) in pairs if a != b), min(len(self.old), len(self.new)))
        is_long = max(len(self.old), len(self.new)) > _MAX_VALUE_CHARS
        start = max(0, same - _LEAD_CHARS) if is_long else 0
        old, new = (_shortened(value, start) or '""' for value in (self.old, self.new))
        return f"{self.key}: {old} → {new}"


class ChangedLine(NamedTuple):
    """A kind of line that only one of the outputs has."""

    text: str  # of its first line
    first: int
    times: int
    severity: Severity


class Difference(Struct):
    """`new` and `gone` have the gravest first, and otherwise the output's order."""

    is_identical: bool = False
    findings: list[Finding] = []  # how counts and numbers moved, the strongest first
    changes: list[ChangedItem] = []
    new: list[ChangedLine] = []
    gone: list[ChangedLine] = []
    set_aside: list[str] = []  # what differs too, and was taken for no change
    caveats: list[str] = []  # what could not be compared

    @property
    def has_changes(self) -> bool:
        return bool(self.findings or self.changes or self.new or self.gone)


def _shortened(value: str, start: int) -> str:
    end = start + _MAX_VALUE_CHARS
    return ("…" if start else "") + value[start:end] + ("…" if len(value) > end else "")
