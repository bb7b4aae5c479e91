"""Finds the columns that Tab offers in `/query`, by running `describe` on the query's tables."""

import contextlib
import re
from collections.abc import Iterator

from shello.commands.query_tables import split_inputs, tables_for
from shello.errors import ShelloError
from shello.queries.query import Query, cache_ids_in
from shello.repl.invocation import ReplInvocation
from shello.repl.session import Session
from truncation import CacheError, QueryError
from truncation.lookup.ranges import QueryStopped
from truncation.sql.names import names_in
from truncation.sql.runner import start_spare, take_process
from truncation.text.inputs import InputError

_UNREADABLE = ShelloError, CacheError, InputError, QueryError, QueryStopped, OSError


class _QuietInvocation(ReplInvocation):
    def warn(self, text: str) -> None:
        """Says nothing, as a line is being edited."""


def columns_for(line: str, session: Session) -> dict[str, str]:
    """Returns each column's type, by its name as SQL needs it. `line` is what follows `/query`."""
    with contextlib.suppress(*_UNREADABLE):
        return dict(_columns(line.strip(), _QuietInvocation(session)))
    return {}


def _columns(line: str, invocation: ReplInvocation) -> Iterator[tuple[str, str]]:
    sql, inputs = split_inputs(invocation, line)
    sql = sql.strip("'\"")
    needs_log = "log" in names_in(sql) or not (cache_ids_in(sql) or inputs)
    tables, _ = tables_for(invocation, f"{sql} from log" if needs_log else sql, inputs, None)
    settings = invocation.session.workspace.settings
    for table, sources in (tables or tables_for(invocation, "from log", inputs, None)[0]).items():
        with (
            contextlib.closing(take_process()) as process,
            Query(f'describe "{table}"', {table: sources}, settings, process) as query,
        ):
            for name, kind, *_ in (row for batch in query for row in batch):
                if name.isprintable():
                    yield _quoted(name), kind.lower()
    start_spare()


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[^\W\d]\w*", name) else '"' + name.replace('"', '""') + '"'
