"""Takes the JVM's class histogram out of a thread dump, and summarises it as a table."""

import re

from truncation.dumps.other_lines import NumberedLine
from truncation.dumps.rows import Row
from truncation.structured.summary import Unstructured
from truncation.structured.tables import summarise_table

_HEADER = re.compile(r"\s*num +#instances +#bytes +class name")
_ROW = re.compile(r"\s*\d+: +\d+ +\d+ |-+$|Total +\d")


def split_histogram(lines: list[NumberedLine], budget: int) -> tuple[list[NumberedLine], list[Row]]:
    """Returns the lines that are in no histogram, and the summary of the last histogram."""
    others: list[NumberedLine] = []
    table: list[NumberedLine] = []
    is_inside = False
    for pair in lines:
        if _HEADER.match(pair[1]):
            table, is_inside = [pair], True
        elif is_inside := is_inside and bool(_ROW.match(pair[1])):
            table.append(pair)
        else:
            others.append(pair)
    if not table:
        return lines, []
    raw = "".join(f"{line}\n" for _, line in table).encode()
    try:
        summary = summarise_table(raw, budget, table[0][0])
    except Unstructured:
        return lines, []
    text = "".join(finding.row for finding in summary.findings) + summary.text
    rows = ((row, re.match(r"(\d+): ", row)) for row in text.split("\n"))
    return others, [Row(row, int(quote[1]) if quote else 0) for row, quote in rows]
