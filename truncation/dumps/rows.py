"""The rows of a dump's summary, and how they are fitted to a budget."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from truncation.structured.summary import Summary, Unstructured
from truncation.text.finding import Finding
from truncation.text.lines import line_ranges


class Row(NamedTuple):
    text: str
    line: int = 0  # of the output, if the row quotes one


def size_of(rows: Iterable[Row]) -> int:
    return sum(len(row.text) + 1 for row in rows)


def fitting(rows: Iterable[Row], budget: int) -> list[Row]:
    """Returns as many of the first rows as fit."""
    kept = []
    for row in rows:
        if (budget := budget - len(row.text) - 1) < 0:
            break
        kept.append(row)
    return kept


def summary_of(
    rows: Sequence[Row], findings: Sequence[Finding], strategy: str, budget: int
) -> Summary:
    """Returns the summary. With no rows, or no room for them, the usual digest follows it."""
    if size_of(rows) > budget or not any(row.line for row in rows):
        rows = []
    if not (rows or findings):
        raise Unstructured("nothing in it stands out")
    shown = line_ranges(row.line for row in rows if row.line)
    return Summary("\n".join(row.text for row in rows), "dump", strategy, shown, tuple(findings))
