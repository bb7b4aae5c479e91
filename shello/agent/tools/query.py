"""The tool that runs SQL over the masked outputs of the conversation."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from shello.agent.progress import Charted, Printed, Progress
from shello.agent.recording import Recording
from shello.agent.tool import ToolError, authorize_reading, define_tool
from shello.agent.workspace import Workspace
from shello.conversation import commands_in
from shello.paths import QUERY_PREFIX
from truncation import CacheError, QueryError

if TYPE_CHECKING:
    from shello.queries.query import Query

MAX_ROWS = 50_000
MAX_RESULT_CHARS = 20_000_000


class QueryArguments(Struct):
    sql: str


def run(arguments: QueryArguments, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    try:
        yield from _run(arguments.sql, call_id, workspace)
    except (CacheError, QueryError) as error:
        raise ToolError(str(error)) from error


def _run(sql: str, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    from shello.queries.chart import chart_of
    from shello.queries.query import Query, cache_ids_in
    from shello.queries.results import csv_text
    from truncation.sql.names import names_in
    from truncation.sql.runner import take_process

    tables = {name: [workspace.outputs.open(name)] for name in cache_ids_in(sql)}
    if "log" in names_in(sql) and (latest := _latest_output(workspace)):
        tables["log"] = [workspace.outputs.open(latest)]
    for cache_id in dict.fromkeys(outputs[0].id for outputs in tables.values()):
        yield from authorize_reading(cache_id, call_id, workspace)
    masker, names = workspace.masker, workspace.outputs.ids()[::-1]
    masker.learn(workspace.state.env)
    with (
        closing(take_process()) as process,
        Query(sql, tables, workspace.settings, process, table_names=names, masker=masker) as query,
    ):
        rows = _first_rows(query)
    data = csv_text([[column.name for column in query.columns], *rows]).encode()
    notes = [f"`log` is {tables['log'][0].id}."] if "log" in tables else []
    notes += [] if rows else ["There are no rows."]
    with Recording(workspace, f"{QUERY_PREFIX}{sql}", by="model", call_id=call_id) as recording:
        yield recording.started
        recording.write(data)
        yield Printed(data)
        yield recording.finish(None, note=" ".join([*notes, *query.remarks]), partial=query.partial)
    if not query.gaps and (chart := chart_of(query.columns, rows, get_terminal_size().columns)):
        yield Charted(chart)


def _first_rows(query: "Query") -> list[list[Any]]:
    rows: list[list[Any]] = []
    size = 0
    for row in chain.from_iterable(query):
        size += len(str(row))
        if len(rows) == MAX_ROWS or size > MAX_RESULT_CHARS:
            query.gaps.append(f"it is too long, and only its first {len(rows):,} rows were taken")
            break
        rows.append(row)
    return rows


def _latest_output(workspace: Workspace) -> str:
    """Returns the id of the last output that has text in it, and is not a query's result."""
    commands = commands_in(workspace.log.events).values()
    logs = [one.started.cache_id for one in commands if not (one.is_empty or one.is_query)]
    return logs[-1] if logs else ""


TOOL = define_tool(
    "query",
    "Count, group or join log records with DuckDB SQL. Each output is a table by its id, such as "
    "cmd_001. Columns: source, line, time (UTC), level, message, text, and the fields that its "
    "digest names; requests have status, method, path, client, upstream, duration_ms.",
    QueryArguments,
    run,
    read_only=True,
    served_over_mcp=True,
)
