"""Prints the result of the user's query, and keeps it as an output."""

import shutil
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice

from shello.commands.invocation import Invocation, ResultSink
from shello.queries.query import Query
from shello.queries.results import Row, as_csv, as_json, as_table, csv_text
from shello.text import counted

MAX_ROWS_AT_THE_PROMPT = 40
MAX_CHARTED_ROWS = 100_000


def print_result(invocation: Invocation, query: Query, form: str, sink: ResultSink) -> None:
    has_summary = form == "table" and (invocation.is_interactive or sys.stdout.isatty())
    kinds = {column.kind for column in query.columns}
    most = (
        MAX_CHARTED_ROWS if has_summary and kinds >= {"time", "number"} else MAX_ROWS_AT_THE_PROMPT
    )
    rows: list[Row] = []
    total = 0

    def batches() -> Iterator[list[Row]]:
        nonlocal total
        sink.write(csv_text([[column.name for column in query.columns]]).encode())
        for batch in query:
            sink.write(csv_text(batch).encode())
            rows.extend(batch[: most - len(rows)])
            total += len(batch)
            yield batch

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 0
    if form != "table":
        _print(invocation, (as_json if form == "json" else as_csv)(query.columns, batches()))
    elif invocation.is_interactive and sink.cache_id:
        deque(batches(), maxlen=0)
        _print(invocation, as_table(query.columns, [rows[:MAX_ROWS_AT_THE_PROMPT]], width))
    else:
        _print(invocation, as_table(query.columns, batches(), width))
    if has_summary:
        _print(invocation, _summary(invocation, query, rows, total, sink.cache_id))
    for remark in query.remarks:
        invocation.warn(remark)


def _summary(
    invocation: Invocation, query: Query, rows: list[Row], total: int, cache_id: str
) -> Iterator[str]:
    from shello.queries.chart import chart_of

    if total == len(rows):
        width = shutil.get_terminal_size().columns
        yield from (f"{line}\n" for line in chart_of(query.columns, rows, width))
    facts = [counted(total, "row")]
    if any(column.kind == "time" for column in query.columns):
        facts.append("times are UTC")
    if invocation.is_interactive and cache_id and total > MAX_ROWS_AT_THE_PROMPT:
        facts.append(f"the first {MAX_ROWS_AT_THE_PROMPT} are above, and all in /show {cache_id}")
    elif cache_id:
        facts.append(cache_id)
    yield " · ".join(facts) + "\n"


def _print(invocation: Invocation, lines: Iterable[str]) -> None:
    rest = iter(lines)
    invocation.write(iter(lambda: "".join(islice(rest, 1000)).encode(errors="replace"), b""))
