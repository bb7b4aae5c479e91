"""Summarises a log of slow queries: the queries, ranked by the time that they took in all."""

import re
from collections.abc import Iterator

from truncation.dumps.other_lines import log_findings, render_other_lines
from truncation.dumps.rows import Row, summary_of
from truncation.dumps.slow_queries.readers import read_mysql, reader_for
from truncation.dumps.slow_queries.totals import QueryTotals, SlowLog, add_up
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.text.finding import Finding
from truncation.text.rows import size_of_rows
from truncation.text.units import counted, format_duration, format_number
from truncation.text.wording import percent
from truncation.times.prefix import is_log, time_in

_MIN_ENTRIES = 3
_MIN_ENTRY_SHARE = 0.25  # of the entries and other lines; below it, the usual digest serves better
_MIN_TOP_SHARE = 0.3  # of the time
_MIN_LEAD = 1.5  # over the next query
_MIN_SLOW_MILLISECONDS = 10, 5_000  # for the mean call, or for all
_MIN_LOCKED_SHARE = 0.2
_MIN_LATE_SHARE, _MIN_LATE_CALLS = 0.2, 20  # a query this common would have been seen by then
_MIN_LISTED_SHARE = 0.001
_MIN_LISTED, _MAX_LISTED = 5, 20
_QUERY_CHARS, _QUERY_CHARS_IN_FINDING = 400, 130
_LAST_ROW_CHARS = 70


def summarise(text: Text, budget: int) -> Summary:
    """Returns the ranking, and what else the log says. Of a log with few, only findings."""
    if not (read := reader_for(text)):
        raise Unstructured("it holds no slow queries")
    log = add_up(read(text), text)
    if log.entries < _MIN_ENTRIES or not log.milliseconds:
        raise Unstructured("it holds too few slow queries to rank")
    findings = list(_dominant_query(log, text))
    if log.entries < _MIN_ENTRY_SHARE * (log.entries + len(log.others)):
        return summary_of([], findings, "", budget)
    if read is not read_mysql and is_log(bytes(text[: 1 << 16])):
        findings += log_findings(text)
    rest = render_other_lines(log.others, budget // 2)
    rows = _ranking(log, text, budget - size_of_rows(rest))
    return summary_of(rows + rest, findings, "queries by total time", budget)


def _dominant_query(log: SlowLog, text: Text) -> Iterator[Finding]:
    top, *others = log.queries
    share = top.milliseconds / log.milliseconds
    one, total = _MIN_SLOW_MILLISECONDS
    is_slow = top.milliseconds >= min(one * top.calls, total)
    leads = others and top.milliseconds >= _MIN_LEAD * others[0].milliseconds
    if is_slow and leads and share >= _MIN_TOP_SHARE:
        said = f'"{_shortened(top.first.shape, _QUERY_CHARS_IN_FINDING)}" takes {percent(share)}'
        said += (
            f" of the query time: {format_duration(top.milliseconds)} in {_facts(top, log, text)}"
        )
        yield Finding(said, top.slowest_line, strength=1.2 + share, is_change=False)


def _ranking(log: SlowLog, text: Text, budget: int) -> list[Row]:
    total = f"{counted(log.calls, 'call')} of {len(log.queries):,} distinct, "
    total += format_duration(log.milliseconds)
    rows = [Row(f"[queries by total time: {total}; ? is a value; the slowest call is cited]")]
    worth = sum(one.milliseconds >= _MIN_LISTED_SHARE * log.milliseconds for one in log.queries)
    slowest = max(log.queries, key=lambda query: query.slowest.milliseconds)
    listed = log.queries[: min(_MAX_LISTED, max(_MIN_LISTED, worth))]
    blocks: dict[int, list[Row]] = {}
    budget -= size_of_rows(rows) + _LAST_ROW_CHARS
    width = min(_QUERY_CHARS, max(_QUERY_CHARS_IN_FINDING, budget // 8))
    for query in [*listed[:3], slowest, *listed]:  # a rare query may be the slowest of all
        share = f"{query.milliseconds / log.milliseconds:.1%}"
        block = [
            Row(f"[{format_duration(query.milliseconds)}, {share}: {_facts(query, log, text)}]"),
            Row(
                f"{query.slowest_line}: {_shortened(query.first.shape, width)}", query.slowest_line
            ),
        ]
        if id(query) not in blocks and size_of_rows(block) <= budget:
            blocks[id(query)], budget = block, budget - size_of_rows(block)
    rows += [row for query in log.queries for row in blocks.get(id(query), ())]
    if rest := [query for query in log.queries if id(query) not in blocks]:
        calls, time = sum(one.calls for one in rest), sum(one.milliseconds for one in rest)
        facts = f"{counted(calls, 'call')}, {format_duration(time)}, {time / log.milliseconds:.1%}"
        rows.append(Row(f"[not shown: {len(rest):,} more, with {facts}]"))
    return rows


def _facts(query: QueryTotals, log: SlowLog, text: Text) -> str:
    calls = max(1, query.calls)
    facts = [counted(query.calls, "call")]
    if calls > 1:
        facts.append(f"mean {_precisely(query.milliseconds / calls)}")
        facts.append(f"max {_precisely(query.slowest.milliseconds)}")
    if query.examined:
        rows = f"{format_number(query.examined / calls)} rows examined"
        if query.slowest.returned is not None:
            rows += f" and {format_number(query.returned / calls)} returned"
        facts.append(rows + " a call" * (calls > 1))
    if query.locked >= _MIN_LOCKED_SHARE * query.milliseconds > 0:
        facts.append(f"{percent(query.locked / query.milliseconds)} waiting for locks")
    facts.append(query.slowest.plan[:60])
    if query.calls >= _MIN_LATE_CALLS and query.rank_of_first >= _MIN_LATE_SHARE * log.entries:
        head = text[query.first.start : query.first.at + 200].decode(errors="replace")
        began = next(filter(None, map(time_in, head.split("\n"))), "")
        facts.append(began and f"first at {began}")
    return ", ".join(filter(None, facts))


def _precisely(milliseconds: float) -> str:
    if milliseconds < 1000:
        return format_duration(milliseconds)
    return f"{format_number(milliseconds / 1000)} s"


def _shortened(query: str, width: int) -> str:
    """Cuts the list of columns first: the tables and conditions tell more."""
    found = re.search(r"(?i) (?:from|where) ", query)
    if len(query) > width and found and found.start() > (kept := width // 5):
        query = f"{query[:kept]}[…]{query[found.start() :]}"
    return query if len(query) <= width else f"{query[:width]}[…]"
