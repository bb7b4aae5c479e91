"""The tool that runs SQL over the masked outputs of the conversation."""

import shutil
from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from shello.agent.progress import Charted, Printed, Progress
from shello.agent.recording import Recording
from shello.agent.tool import ToolError, define_tool
from shello.agent.tools.get_cached_output import authorize_reading
from shello.agent.workspace import Workspace
from shello.conversation import commands_in
from shello.paths import QUERY_PREFIX
from truncation import CacheError, QueryError

MAX_ROWS = 50_000


class QueryArguments(Struct):
    sql: str


def run(arguments: QueryArguments, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    try:
        yield from _run(arguments.sql, call_id, workspace)
    except (CacheError, QueryError) as error:
        raise ToolError(str(error)) from error


def _run(sql: str, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    from shello.queries.chart import chart_of
    from shello.queries.query import Query, cache_ids_in, names_log
    from shello.queries.results import Row, csv_text

    tables = {name: [workspace.outputs.open(name)] for name in cache_ids_in(sql)}
    if names_log(sql) and (latest := _latest_output(workspace)):
        tables["log"] = [workspace.outputs.open(latest)]
    for cache_id in dict.fromkeys(outputs[0].id for outputs in tables.values()):
        yield from authorize_reading(cache_id, call_id, workspace)
    stream, rows = workspace.masker.stream, list[Row]()
    with Query(sql, tables, workspace.settings, lambda one: partial(stream, one.command)) as query:
        for batch in query:
            rows += batch
            if len(rows) > MAX_ROWS:
                query.gaps.append(f"only the first {MAX_ROWS:,} rows were taken")
                break
    notes = [f"`log` is {tables['log'][0].id}"] if "log" in tables else []
    data = csv_text([[column.name for column in query.columns], *rows[:MAX_ROWS]]).encode()
    with Recording(workspace, f"{QUERY_PREFIX}{sql}", by="model", call_id=call_id) as recording:
        yield recording.started
        recording.write(data)
        yield Printed(data)
        note = " ".join(
            f"{text.removesuffix('.')}." for text in (*notes, *query.gaps, *query.notes)
        )
        yield recording.finish(None, note=note, partial="; ".join(query.gaps).removesuffix("."))
    if chart := chart_of(query.columns, rows, shutil.get_terminal_size().columns):
        yield Charted(chart)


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
