"""Keeps a query from reaching anything but its tables.

DuckDB's own settings close files, addresses and extensions. They leave its spill folder and the
tables' files open to `COPY`, which may stand inside a SELECT, so the parsed query is checked too.
"""

import json
import os
from collections.abc import Iterable, Iterator
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection

from truncation.sql.names import literal

MEMORY_MB = 400  # DuckDB goes to disk past this
DISK_GB = 8
MAX_THREADS = 4

ONE_SELECT = "A query is one SELECT statement. It cannot change anything."
ONLY_LOGS = "A query reads the logs that it was given, and no other file, address or extension."
_PIVOT_NEEDS_VALUES = "PIVOT needs its values listed, as in: pivot log on status in (200, 500)"
_READING_NODES = frozenset(["SELECT_NODE", "SET_OPERATION_NODE", "CTE_NODE", "RECURSIVE_CTE_NODE"])
_TABLE_FUNCTIONS = frozenset(["generate_series", "json_each", "json_tree", "range", "unnest"])


def connect(scratch: str) -> DuckDBPyConnection:
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "allow_persistent_secrets": False,
        "memory_limit": f"{MEMORY_MB}MB",
        "threads": 1,  # for loading: more would hold later rows in memory, to write them in order
        "temp_directory": os.path.join(scratch, "spill"),
        "max_temp_directory_size": f"{DISK_GB}GB",
    }
    db = duckdb.connect(config=settings)
    # A progress bar would go to stdout, and the cache would hold a table's file in memory.
    db.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
    return db


def lock(db: DuckDBPyConnection, readable: Iterable[str]) -> None:
    """Closes every file but these, for as long as the connection lasts."""
    db.execute(f"SET threads = {min(MAX_THREADS, os.cpu_count() or 1)}")
    db.execute(f"SET TimeZone = 'UTC'; SET allowed_paths = [{', '.join(map(literal, readable))}]")
    db.execute("SET enable_external_access = false; SET lock_configuration = true")


def refusal_of(db: DuckDBPyConnection, sql: str) -> str:
    """Returns why a query may not run, or "". One that does not parse raises DuckDB's error."""
    kinds = [statement.type for statement in db.extract_statements(sql)]
    ((tree,),) = db.execute(f"SELECT json_serialize_sql({literal(sql)})").fetchall()
    parsed = json.loads(tree)
    if parsed["error"] or kinds != [duckdb.StatementType.SELECT]:
        return _PIVOT_NEEDS_VALUES if "pivot" in sql.lower() and len(kinds) == 1 else ONE_SELECT
    for node in _nodes(parsed):
        kind = str(node.get("type"))
        if kind.endswith("_NODE") and kind not in _READING_NODES:
            return ONE_SELECT
        if kind == "TABLE_FUNCTION" and _name_of(node["function"]) not in _TABLE_FUNCTIONS:
            return ONLY_LOGS
    return ""


def _name_of(function: dict[str, Any]) -> str:
    return str(function.get("function_name")).lower()


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    waiting = [tree]
    while waiting:
        if isinstance(node := waiting.pop(), dict):
            yield node
            waiting += node.values()
        elif isinstance(node, list):
            waiting += node
