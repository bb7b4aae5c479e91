"""Summarises a list of names and values, with no room spent on the zeros."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

from truncation.structured.error_values import ValueClassifier
from truncation.structured.summary import Summary, Unstructured
from truncation.structured.tables.counter_findings import families_in, find_in_counters, is_trouble
from truncation.structured.tables.counters import Entry, is_title, read_counters
from truncation.structured.tables.rows import (
    bracketed,
    by_turns,
    errors_among,
    fitting,
    is_prose,
    squeezed,
    worst_first,
)
from truncation.text.finding import strongest
from truncation.text.lines import GAP_LEGEND, gap_marker, line_ranges
from truncation.text.units import counted, format_number

_MIN_ENTRY_SHARE = 0.8  # of the lines that are no titles
_MAX_OTHER_LINES = 10
_MAX_PREFIXES = 25
_LARGEST_ROWS = 20
_MAX_TIMES_BUDGET = 2  # a list that is no longer is worth reading on


def summarise_counters(lines: list[str], first: int, budget: int) -> Summary:
    """Returns the values that are not zero or, if they do not fit, the most telling of them."""
    entries = read_counters(lines, first)
    by_line = defaultdict(list)
    for entry in entries:
        by_line[entry.line].append(entry)
    # In /proc/net/snmp a line of names, which says nothing by itself, precedes each of values.
    paired = {
        one.line
        for one in entries
        if one.name not in lines[one.line - first] and " " not in one.name
    }
    others = [
        number
        for number, line in enumerate(lines, first)
        if not (number in by_line or is_title(line) or number + 1 in paired)
    ]
    if len(by_line) < _MIN_ENTRY_SHARE * (len(by_line) + len(others)):
        raise Unstructured("it holds more than names and values")

    def write(number: int) -> str:
        if number in paired:
            return ", ".join(f"{one.name} {one.value}" for one in by_line[number] if one.number)
        return squeezed(lines[number - first])

    findings = strongest(find_in_counters(entries), budget // 3)
    budget -= sum(len(finding.row) for finding in findings)
    said = [entry for entry in entries if entry.value and entry.number != 0]
    content = sorted({*(entry.line for entry in said), *others})
    zeros = len(entries) - len(said)
    legend = f"{counted(len(entries), 'value')}; the {zeros:,} that are 0 or empty are left out"
    legend = legend if zeros else counted(len(entries), "value")
    rows = {number: f"{number}: {write(number)}" for number in content[:budget]}
    size = sum(len(row) + 1 for row in rows.values())
    if len(legend) + 3 + size <= budget:
        text = "\n".join([f"[{legend}]", *rows.values()])
        return Summary(text, "table", "values that are not zero", line_ranges(rows), findings)

    top = bracketed([f"{legend}; {GAP_LEGEND}", *_overview(entries)], budget // 2)
    wanted = [one.line for one in findings] + _wanted(entries, said, others, lines, first)
    wanted += content if size <= _MAX_TIMES_BUDGET * budget else []
    span = range(first, first + len(lines))
    if not (rows := fitting(wanted, write, span, budget - sum(len(row) + 1 for row in top))):
        raise Unstructured("there is no room for the table")
    text = "\n".join([*top, *_with_gaps(rows, content)])
    return Summary(text, "table", "values that are not zero", line_ranges(rows), findings)


def _wanted(
    entries: list[Entry], said: list[Entry], others: list[int], lines: list[str], first: int
) -> list[int]:
    texts = {one.line: one.value for one in said if is_prose(one.value)}
    texts |= {number: lines[number - first] for number in others}
    errors = worst_first(errors_among(list(texts.values()), list(texts), ValueClassifier()))
    in_family = set(chain.from_iterable(families_in(entries).values()))
    ranked = sorted(said, key=lambda one: -(one.number or 0))
    troubles = [one.line for one in ranked if is_trouble(one)]
    single = [one.line for one in ranked if one not in in_family]
    is_settings = sum(" = " in lines[one.line - first] for one in said) * 2 > len(said)
    usual = sorted(single)[:_LARGEST_ROWS] if is_settings else single[:_LARGEST_ROWS]
    return [
        *by_turns(errors, 1),
        *troubles,
        *usual,
        *others[:_MAX_OTHER_LINES],
        *(one.line for one in ranked[:1]),
    ]


def _overview(entries: list[Entry]) -> Iterator[str]:
    """Yields the sums of the counters that are kept for each queue or CPU, then an index."""
    families = families_in(entries).items()
    for name, family in sorted(families, key=lambda one: not any(map(is_trouble, one[1]))):
        numbers = [entry.number or 0 for entry in family]
        if max(numbers) > min(numbers) and name.count(".") < 2:
            most = family[numbers.index(max(numbers))]
            total = f"total {format_number(sum(numbers))}, least {format_number(min(numbers))}"
            yield f"{name} ×{len(family)}: {total}, most {most.value} in line {most.line}"
    prefixes = Counter(map(_prefix, entries))
    if common := [f"{name} ×{n:,}" for name, n in prefixes.most_common(_MAX_PREFIXES) if n > 4]:
        yield f"names start with: {', '.join(common)}"


def _prefix(entry: Entry) -> str:
    if "." in entry.name:
        return ".".join(entry.name.split(".")[:-1][:3])
    found = re.match(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", entry.name)
    return found[0] if found else entry.name


def _with_gaps(rows: dict[int, str], content: list[int]) -> Iterator[str]:
    """Yields the rows, and a marker wherever more than zeros is left out."""
    omitted: list[int] = []
    for number in sorted({*content, *rows}):
        if number not in rows:
            omitted.append(number)
            continue
        if omitted:
            yield gap_marker(omitted[0], omitted[-1]).rstrip()
        omitted = []
        yield rows[number]
    if omitted:
        yield gap_marker(omitted[0], omitted[-1]).rstrip()
