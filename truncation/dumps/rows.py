"""The rows of a dump's summary, and the summary that they make."""

from collections.abc import Sequence
from typing import NamedTuple

from truncation.structured.summary import Summary, Unstructured
from truncation.text.finding import Finding
from truncation.text.lines import line_ranges
from truncation.text.rows import size_of_rows


class Row(NamedTuple):
    text: str
    line: int = 0  # of the output, if the row quotes one


def summary_of(
    rows: Sequence[Row], findings: Sequence[Finding], strategy: str, budget: int
) -> Summary:
    """Returns the summary. With no rows, or no room for them, the usual digest follows it."""
    if size_of_rows(rows) > budget or not any(row.line for row in rows):
        rows = []
    if not (rows or findings):
        raise Unstructured("nothing in it stands out")
    shown = line_ranges(row.line for row in rows if row.line)
    return Summary("\n".join(row.text for row in rows), "dump", strategy, shown, tuple(findings))
