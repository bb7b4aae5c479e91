"""Summarises tables and lists of counters, and finds what stands apart in them.

    layout, aligned   where the header is, and how a row splits into cells
    table             reads the rows into columns
    column            a column's counts and numbers, by `cell_numbers` and `column_names`
    tree              sizes that include those of other rows, as du's do
    findings          full disks, bad states, and rows or owners far above the rest
    overview          totals and counts
    summary, rows     which rows to show, and their layout
    counters          lists of names and values, with `counter_findings` and `counter_summary`

Each function imports what it needs: most outputs are no tables.
"""

import re
from contextlib import suppress

from truncation.structured.summary import HEAD_BYTES, Summary, Text, Unstructured
from truncation.text.finding import Finding

# Two lines in a row that have a gap between cells, or end in a number.
_MAY_BE_TABLE = rb"(?m)^(?:(?>.*?(?:  |\t| \| |-\+-|[ :=]\d++$)).*+\n){2}"


def is_table(head: bytes) -> bool:
    """Whether an output that starts with these bytes looks like a table or a list of counters."""
    from truncation.structured.tables.counters import is_counter_list
    from truncation.structured.tables.layout import find_layout

    lines = _first_lines(head)
    return is_counter_list(lines) or bool(find_layout(lines))


def summarise_table(text: Text, budget: int, first_line: int = 1) -> Summary:
    """Returns a summary that fits in `budget` with its findings' rows, or raises Unstructured.

    `first_line` is the number of the text's first line, for a table within a longer output.
    """
    from truncation.structured.tables.counter_summary import summarise_counters
    from truncation.structured.tables.counters import is_counter_list
    from truncation.structured.tables.summary import summarise_tables
    from truncation.structured.tables.table import read_tables

    lines = _lines(text)
    if is_counter_list(_first_lines(text)):
        return summarise_counters(lines, first_line, budget)
    return summarise_tables(read_tables(lines, first_line), lines, first_line, budget)


def findings_in_table(text: Text) -> list[Finding]:
    """Returns the findings of an output that is shown whole. One that is no table has none."""
    if not re.search(_MAY_BE_TABLE, text):
        return []
    from truncation.structured.tables.counters import is_counter_list, read_counters
    from truncation.structured.tables.table import read_tables

    if is_counter_list(_first_lines(text)):
        from truncation.structured.tables.counter_findings import find_in_counters

        return find_in_counters(read_counters(_lines(text), 1))
    with suppress(Unstructured):
        tables = read_tables(_lines(text), 1)
        from truncation.structured.tables.findings import find_in_table

        return [finding for table in tables for finding in find_in_table(table)]
    return []


def _lines(text: Text) -> list[str]:
    return text.decode(errors="replace").removesuffix("\n").split("\n")


def _first_lines(text: Text) -> list[str]:
    from truncation.structured.tables.layout import SAMPLE_LINES

    return text[:HEAD_BYTES].decode(errors="replace").split("\n", SAMPLE_LINES)[:-1]
