"""`query`: answers SQL over the records of outputs and files."""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice

import click

from shello.commands.declaration import TextArgument, complete_input, conversation_option, declare
from shello.commands.inputs import is_cache_id, open_each
from shello.commands.invocation import Invocation, ResultSink
from shello.paths import QUERY_PREFIX
from shello.queries import chart
from shello.queries.query import Query, QueryInput, cache_ids_in
from shello.queries.results import WRITERS, Row, csv_text
from shello.text import counted
from truncation.sql.messages import TableSource, names_in
from truncation.sql.runner import SqlProcess

MAX_ROWS_AT_THE_PROMPT = 60


@declare(
    examples=(
        "/query select status, count(*) from log group by 1",
        """/query "select * from log where text like '%9f2c%'" proxy.log app.log""",
        "shello query 'select path, max(duration_ms) from log group by 1' access.log.gz",
    )
)
@click.argument("sql", cls=TextArgument)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, shell_complete=complete_input)
@click.option("--format", "form", type=click.Choice(list(WRITERS)), default="table")
@conversation_option
def command(
    invocation: Invocation, sql: str, inputs: tuple[str, ...], form: str, conversation: str | None
) -> None:
    """Run SQL over log records. `describe log` lists the columns.

    The table `log` is all the INPUTs together: cache ids, files, directories or archives. With
    none, it is the latest output, or for `shello query` stdin. Each cached output is a table too,
    by its id, and so is each file, by its name up to the first dot.
    """
    if not sql.strip():
        raise click.UsageError("Give a query, such as: select level, count(*) from log group by 1")
    with closing(SqlProcess()) as process:  # it starts up while the settings load
        tables = _tables(invocation, sql, inputs, conversation)
        used = [one for many in tables.values() for one in many]
        with (
            Query(sql, tables, invocation.settings, process=process) as query,
            invocation.keep_result(QUERY_PREFIX + sql, used, "; ".join(query.gaps)) as sink,
        ):
            _print(invocation, query, form, sink)
    if invocation.is_interactive:
        query.preload()


def _tables(
    invocation: Invocation, sql: str, inputs: Sequence[str], conversation: str | None
) -> dict[str, list[QueryInput]]:
    """Returns those that the query names, so that nothing else is read."""
    named = names_in(sql)
    tables: dict[str, list[QueryInput]] = {
        name: [invocation.open_output(name, conversation)] for name in cache_ids_in(sql)
    }
    every: list[QueryInput] = []
    for name in inputs or (invocation.piped_inputs() if "log" in named else ()):
        path = invocation.path(name)
        if not is_cache_id(invocation, name) and (path.is_file() or path.is_dir()):
            every.append(TableSource(os.path.abspath(path), name))
            table = re.sub(r"\W", "_", path.name.partition(".")[0]).lower()
            if table in named and table != "log":
                tables.setdefault(table, []).append(every[-1])
        else:
            every += open_each(invocation, [name], conversation)
    if "log" in named or (every and not tables):
        tables["log"] = every or [
            invocation.open_output(invocation.latest_cache_id(with_results=False))
        ]
    return tables


def _print(invocation: Invocation, query: Query, form: str, sink: ResultSink) -> None:
    rows: list[Row] = []
    total = 0

    def batches() -> Iterator[list[Row]]:
        nonlocal total
        sink.write(csv_text([[column.name for column in query.columns]]).encode())
        for batch in query:
            sink.write(csv_text(batch).encode())
            rows.extend(batch[: chart.MAX_ROWS - len(rows)])
            total += len(batch)
            yield batch

    if form == "table" and invocation.is_interactive:
        for _ in batches():
            pass
        lines = WRITERS[form](query.columns, [rows[:MAX_ROWS_AT_THE_PROMPT]])
    else:
        lines = WRITERS[form](query.columns, batches())
    invocation.write(_encoded(lines))
    if form == "table":
        _print_summary(invocation, query, rows, total, sink.cache_id)
    for text in (
        *(f"The answer is partial: {gap}" for gap in query.gaps),
        *(f"Note: {note}" for note in query.notes),
    ):
        invocation.warn(f"{text.removesuffix('.')}.")


def _encoded(lines: Iterator[str]) -> Iterator[bytes]:
    while chunk := "".join(islice(lines, 1000)):
        yield chunk.encode(errors="replace")


def _print_summary(
    invocation: Invocation, query: Query, rows: list[Row], total: int, cache_id: str
) -> None:
    if not (invocation.is_interactive or sys.stdout.isatty()):
        return
    facts = [counted(total, "row")]
    if invocation.is_interactive and total > MAX_ROWS_AT_THE_PROMPT:
        facts[0] += f", of which the first {MAX_ROWS_AT_THE_PROMPT} are shown"
    if any(column.kind == "time" for column in query.columns) and (time.timezone or time.daylight):
        facts.append("times are UTC")
    width = shutil.get_terminal_size().columns
    drawn = chart.chart_of(query.columns, rows, width) if total == len(rows) else []
    lines = [*drawn, " · ".join(filter(None, [*facts, cache_id]))]
    invocation.write(_encoded(f"{line}\n" for line in lines))
