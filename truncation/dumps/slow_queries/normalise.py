"""Reduces a query to its shape, so that calls that differ only in their values count as one."""

import json
import re
from functools import lru_cache
from typing import Any

MAX_QUERY_BYTES = 20_000  # of one that is read; a longer one is a list of values
_MAX_DEPTH = 12

_SINGLE_QUOTED = rb"'(?:[^'\\]++|\\.|'')*+'?"
_NUMBER = rb"\d(?<![\w$].)(?:x[\da-fA-F]+|[\d.]*+(?:[eE][-+]?\d+)?)(?!\w)|\$\d+"
_VALUE = re.compile(rb"(?s)%s|%s" % (_SINGLE_QUOTED.replace(rb"\\]++|\\.", rb"]++"), _NUMBER))
# MySQL and MongoDB have escapes, and strings in double quotes too.
_MYSQL_VALUE = re.compile(rb'(?s)%s|"(?:[^"\\]++|\\.)*+"?|%s' % (_SINGLE_QUOTED, _NUMBER))
_COMMENT = re.compile(rb"(?s)(%s)|/\*.*?(?:\*/|\Z)|--\s[^\n]*" % _SINGLE_QUOTED)
_REWRITES = (
    (r"\s+", " "),
    (r"(?i)(?<=[=<>(,]) ?(?:-\?|true\b|false\b|null\b)", " ?"),
    (r"([(\[]) ?\?(?: ?, ?\?)*+ ?(?:([)\]])|,? ?$)", r"\1?\2"),
    (r"\(\?\)(?: ?, ?\(\?\)?)++(?:, ?\(?$)?", "(?)"),
    (r"[ ;]+$|^ ", ""),
)
_ID_IN_KEY = re.compile(r"[\da-fA-F]{8}[\da-fA-F-]*|\d+")
_WITH_SUBCOMMAND = {"CLIENT", "CONFIG", "CLUSTER", "DEBUG", "MEMORY", "OBJECT", "SCRIPT", "XINFO"}
_WITHOUT_KEY = {"AUTH", "HELLO", "EVAL", "EVALSHA", "SCAN"}
_MONGODB_CLAUSES = "filter", "query", "q", "pipeline", "sort", "key", "updates", "deletes"


def sql_shape(query: bytes, *, is_mysql: bool) -> str:
    """Returns it without comments, with ? for each value and for each list of values."""
    query = query[:MAX_QUERY_BYTES]
    if b"/*" in query or b"--" in query:
        query = _COMMENT.sub(lambda found: found[1] or b" ", query)
    return _tidy((_MYSQL_VALUE if is_mysql else _VALUE).sub(b"?", query))


@lru_cache(4096)
def _tidy(shape: bytes) -> str:
    text = shape.decode(errors="replace")
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return text


def mongodb_shape(facts: dict[str, Any]) -> str:
    """Returns the operation, its collection and the fields of its clauses."""
    command, origin = facts.get("command"), facts.get("originatingCommand")
    command = command if isinstance(command, dict) else {}
    name = next(iter(command), "") if facts.get("type", "command") == "command" else facts["type"]
    source = origin if isinstance(origin, dict) else command
    clauses = {key: _without_values(source[key]) for key in _MONGODB_CLAUSES if key in source}
    written = json.dumps(clauses, ensure_ascii=False).replace('"', "") if clauses else ""
    return " ".join(f"{name} {facts.get('ns', '')} {written}".split())


def _without_values(value: Any, depth: int = 0) -> Any:
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        return {key: _without_values(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < _MAX_DEPTH:
        items = (_without_values(item, depth + 1) for item in value)
        return list({repr(item): item for item in items}.values())
    return "?"


def redis_shape(words: list[str]) -> str:
    """Returns the command and its key, with ? for the ids in it."""
    command, argument = words[0].upper(), "".join(words[1:2])
    if command in _WITH_SUBCOMMAND:
        return f"{command} {argument.upper()}"
    return (
        command if command in _WITHOUT_KEY else f"{command} {_ID_IN_KEY.sub('?', argument)}".strip()
    )
