"""Works out which outputs and files the tables of the user's query stand for."""

import os
import re
from collections.abc import Sequence

from shello.commands.inputs import expanded, is_cache_id, open_each
from shello.commands.invocation import Invocation
from shello.errors import ShelloError
from shello.queries.query import QueryInput, cache_ids_in
from shello.text import encodable
from truncation.sql.messages import TableSource
from truncation.sql.names import names_in

_LAST_WORD = re.compile(r"""(?s)(.*\S)\s+('[^']+'|"[^"]+"|[^\s'"()]+)""")
_EXPECTS_MORE = re.compile(r"(?i)(?:\b(?:from|join|describe|summarize|table|like|as)|[,=<>|])$")


def split_inputs(invocation: Invocation, line: str) -> tuple[str, tuple[str, ...]]:
    """Parts a query that was typed without quotes from the ids and paths that follow it."""
    inputs: tuple[str, ...] = ()
    while (found := _LAST_WORD.fullmatch(line)) and not _EXPECTS_MORE.search(found[1][-20:]):
        name = found[2].strip("'\"")
        is_path = re.search(r"[./]", name) and re.search(r"[^\d./*]|^\.+/?$", name)
        exists = is_path and invocation.has_file(name)
        if not (exists or re.fullmatch(r"cmd_\d+", found[2])):
            break
        line, inputs = found[1], (name, *inputs)
    return line, inputs


def tables_for(
    invocation: Invocation, sql: str, inputs: Sequence[str], conversation: str | None
) -> tuple[dict[str, list[QueryInput]], list[str]]:
    """Returns the tables that the query names, so that no other is read, and the names of all."""
    named = names_in(sql)
    tables: dict[str, list[QueryInput]] = {"log": []}
    for name in expanded(
        invocation, inputs or (invocation.piped_inputs() if "log" in named else ())
    ):
        if is_cache_id(invocation, name) or not _can_be_read_again(path := invocation.path(name)):
            tables["log"] += open_each(invocation, [name], conversation)
            continue
        if encodable(full := os.path.abspath(path)) != full:
            raise ShelloError(f"The path of {encodable(name)} is not UTF-8. Pipe the file in.")
        tables["log"].append(source := TableSource(full, name))
        if (stem := re.sub(r"\W", "_", path.name.partition(".")[0]).lower()) not in ("log", ""):
            tables.setdefault(stem, []).append(source)
    if "log" in named and not tables["log"]:
        if invocation.is_interactive and all(
            c.is_query or c.is_empty for c in invocation.history()
        ):
            raise ShelloError("There is no output to query yet. Name a file after the query.")
        latest = invocation.latest_cache_id(with_results=False)
        tables["log"] = [invocation.open_output(latest)]
        if latest != invocation.history()[-1].started.cache_id:
            invocation.warn(f"`log` is {latest}.")
    tables |= {name: [invocation.open_output(name, conversation)] for name in cache_ids_in(sql)}
    names = [*tables, *(invocation.cache_ids()[-10:] if invocation.is_interactive else ())]
    return {name: many for name, many in tables.items() if name in named}, [*dict.fromkeys(names)]


def _can_be_read_again(path: os.PathLike[str]) -> bool:
    """Whether another process finds the same bytes there, as it would not at /dev/stdin."""
    is_own = re.match(r"/dev/(?:stdin|fd/)|/proc/self/", os.path.abspath(path))
    return (os.path.isfile(path) or os.path.isdir(path)) and not is_own
