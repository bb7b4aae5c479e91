"""Finds the names that a query uses, and writes names and text as SQL."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

STANDARD = ("source", "line", "time", "level", "message", "text", "file")  # columns of every log

_TOKEN = re.compile(  # a string or a comment, else a quoted name, else a plain one
    r"""'(?:[^']|'')*'|--.*|/\*(?s:.*?)\*/|"((?:[^"]|"")+)"|(?<![\w$])([^\W\d][\w$]*(?:\.[\w$]+)*)"""
)
# SQL reserves these, so a column of that name is in quotes.
_RESERVED = re.compile(
    "select|distinct|from|where|group|order|by|all|having|limit|as|asc|desc|and|or|not|null|in|is"
    "|like|join|on|using|case|when|then|else|end|with|union|describe|summarize|true|false"
)
_TAKES_EVERYTHING = re.compile(
    r"(?i)(?:select|distinct|[,.])\s*\*|\bcolumns\s*\(|\bnatural\b"
    r"|(?:^|\()\s*(?:desc|describe|summarize|show|from|table|pivot|unpivot)\b"
)


class WantedColumns(NamedTuple):
    """`names` are in lower case, as SQL ignores case."""

    names: frozenset[str]
    everything: bool = False

    def among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if self.everything or name.lower() in self.names]


def names_in(sql: str) -> frozenset[str]:
    """Returns each word that may name a table or a column, in lower case."""
    names, sql = set(), sql.lower()
    for token in _TOKEN.finditer(sql):
        quoted, plain = token.groups("")
        if not (_RESERVED.fullmatch(plain) or sql.startswith("(", token.end())):
            parts = plain.split(".")
            names |= {quoted.replace('""', '"'), *parts, plain, ".".join(parts[1:])}
    return frozenset(names - {""})


def wanted_by(sql: str) -> WantedColumns:
    """Returns the columns that a query seems to read. A query that reads others is run again."""
    code = _TOKEN.sub(lambda token: token[2] or ("x" if token[0][0] in "'\"" else " "), sql)
    return WantedColumns(names_in(sql), bool(_TAKES_EVERYTHING.search(code)))


def with_quoted_fields(sql: str, columns: Collection[str]) -> str:
    """Quotes a nested field's name, as SQL would take `req.method` for a table's column."""
    fields = {name.lower() for name in columns if "." in name}

    def quote(token: re.Match[str]) -> str:
        plain = token[2] or ""
        table, _, rest = plain.partition(".")
        if plain.lower() in fields:
            return identifier(plain)
        return f"{table}.{identifier(rest)}" if rest.lower() in fields else token[0]

    return _TOKEN.sub(quote, sql)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
