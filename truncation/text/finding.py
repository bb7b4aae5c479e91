"""A finding: one sentence that something began, stopped, moved or stands apart."""

from collections.abc import Iterable

from msgspec import Struct

MAX_FINDINGS = 8  # in one digest


class Plot(Struct, frozen=True):
    """What a finding is about, in equal steps of Unix time. A step with no sample is None."""

    label: str
    unit: str
    start: float
    end: float
    values: tuple[float | None, ...]


class Finding(Struct, frozen=True):
    """What is steady, and alike among peers, is background and no finding."""

    text: str  # one line, with no full stop
    line: int  # that shows it, from 1
    time: str | None = None  # when it began, in ISO 8601 with an offset
    strength: float = 1.0  # 3 is an outage's first sign, and 1 is worth a glance
    subject: str = ""  # the host, pod or series that it is about, if it is about one
    is_change: bool = True  # and not how one stands apart from its peers throughout
    ended: float | None = None  # in Unix seconds, if the output shows that it is over
    plot: Plot | None = None

    @property
    def row(self) -> str:
        """Its line in a digest. The brackets mark it as Shello's words, and not the output's."""
        return f"[{self.text}; line {self.line}]\n"


def strongest(findings: Iterable[Finding], budget: int) -> tuple[Finding, ...]:
    """Returns the strongest findings whose rows fit in `budget` characters, in that order."""
    kept = []
    for finding in sorted(findings, key=lambda one: -one.strength)[:MAX_FINDINGS]:
        if len(finding.row) <= budget:
            kept.append(finding)
            budget -= len(finding.row)
    return tuple(kept)
