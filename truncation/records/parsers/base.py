"""What every way of cutting lines into fields has in common."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, Protocol

Column = Sequence[Any]  # one value for each line; None or "" where it has none
Columns = dict[str, Column]


class ParsedLines(NamedTuple):
    matched: Sequence[Any]  # for each line, something true if it is of this format
    columns: Columns


class LineParser(Protocol):
    """Cuts many lines at once, in native code as far as it can."""

    names: list[str]  # of the fields that it has met

    def learn(self, lines: Sequence[str]) -> None:
        """Adds to `names` those of the fields that these lines have."""

    def parse(self, lines: Sequence[str], wanted: Collection[str]) -> ParsedLines: ...


def capture_columns(pattern: re.Pattern[str], lines: Sequence[str]) -> list[Column]:
    """Returns each group's text for each line. The pattern matches any line, with its LF."""
    if not lines:
        return [()] * pattern.groups
    rows = pattern.findall("\n".join(lines) + "\n")
    return [rows] if pattern.groups == 1 else list(zip(*rows, strict=True))
