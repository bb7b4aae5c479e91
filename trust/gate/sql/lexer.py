"""Splits a client's input into statements, accepting only what every reader splits alike.

The client, the server and sqlglot each have a lexer, and they differ: on `\\'`, nested comments,
`--x`, `/*! … */` and more. Such text is refused here, and sqlglot sees no comment or escape at all.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from trust.gate.sql.objections import UnclearSqlError
from trust.gate.sql.rules import DialectName
from trust.gate.syntax import marks

OPAQUE_STRING = "'?'"  # stands for one whose value depends on how escapes are read

# A backslash before a quote ends the string or not, by a setting of the server's.
_STRING = r"'(?:[^'\\]|''|\\[^'])*+'"
# MySQL runs what is in /*! */ and /*M! */, and /*+ */ can set variables.
_BLOCK_COMMENT = r"""/\*(?![!+]|[Mm]!)(?:[^*/\\'"`]|\*(?!/)|/(?!\*))*+\*/"""
_NUMBER = r"(?:\d++(?:\.\d++)?|\.\d++)(?:[eE][+-]?\d++)?(?![\w.$])"
_SYMBOL = r"(?!--|/\*|\*/|//|&['\"]|\.\d)(?:[-+*/%<>=!~^&|]|[(),.])"
_TOKENS: dict[DialectName, dict[str, str]] = {
    "postgres": {
        "comment": rf"--[^\n]*|{_BLOCK_COMMENT}",
        "end": r";|\\gx?[ \t]*(?=\n|\Z)",
        "command": r"\\[^\n]*",
        "string": rf"{_STRING}|\$\$[^$]*+\$\$",
        "quoted": r'"[^"\\\n]++"(?!")',
        "word": r"[A-Za-z_]\w*+(?!\$)",
        # psql replaces :name by a variable's text.
        "symbol": rf"{_SYMBOL}|::|(?<=\d):(?=\d)|[\[\]@?#]|\$(?=\d)",
    },
    "mysql": {
        "comment": rf"(?:#|--(?=\s|\Z))[^\n\\]*+(?!\\)|{_BLOCK_COMMENT}",
        "end": r";|\\[gG]",
        "command": r"\\s(?=[ \t;]*(?:\n|\Z))",
        "string": rf"""{_STRING}|"(?:[^"\\]|""|\\[^"])*+\"""",
        "quoted": r"`[^`\\\n]++`(?!`)",
        "word": r"[A-Za-z_][\w$]*+",
        "symbol": rf"{_SYMBOL}|@@(?=\w)",
    },
    "clickhouse": {
        "comment": rf"--[^\n]*|{_BLOCK_COMMENT}",
        "end": r";|\\G",
        "string": _STRING,
        "quoted": r'"[^"\\\n]++"(?!")|`[^`\\\n]++`(?!`)',
        "word": r"[A-Za-z_]\w*+",
        "symbol": rf"{_SYMBOL}|::|[\[\]?:]",
    },
}
# With `named-commands` in an option file, mysql obeys these even in the middle of a statement.
_MYSQL_COMMAND = re.compile(
    r"(?im)^[ \t]*(system|source|tee|pager|edit|connect|delimiter|charset|clear|go|ego)(\s|$)"
)


class SqlToken(NamedTuple):
    kind: str
    text: str
    spaced: bool  # white space or a comment comes before it

    @property
    def name(self) -> str:
        """Returns the text in lower case, without quotes."""
        return (self.text[1:-1] if self.kind in ("quoted", "string") else self.text).lower()


Tokens = tuple[SqlToken, ...]


class UnclearStatementError(UnclearSqlError):
    def __init__(self, reason: str, tokens: Tokens) -> None:
        super().__init__(reason)
        self.tokens = tokens  # as far as they could be read


def split_statements(text: str, dialect: DialectName) -> Iterator[Tokens]:
    """Yields each statement, or each command of the client's as one token."""
    tokens: list[SqlToken] = []
    spaced = False
    for match in _lexer(dialect).finditer(text):
        kind = str(match.lastgroup)
        if kind == "unknown" or (kind == "command" and tokens):
            rest = SqlToken(kind, re.split(r"""[\s'"]""", match[0])[0] or match[0][0], spaced)
            reason = f"has `{marks.shown(rest.text)}`, which the client or server may act on"
            raise UnclearStatementError(reason, (*tokens, rest))
        if kind not in ("space", "comment", "end"):
            tokens.append(SqlToken(kind, _plain(kind, match[0]), spaced))
        if kind in ("end", "command") and tokens:
            yield tuple(tokens)
            tokens = []
        spaced = kind in ("space", "comment")
    if tokens:
        yield tuple(tokens)
    _check_whole(text, dialect)


def _check_whole(text: str, dialect: DialectName) -> None:
    if marks.CONTROL.search(text):
        raise UnclearStatementError("holds control characters", ())
    # In GBK or Shift JIS, either mark can be the second byte of the character before it.
    if re.search(r"[^\x00-\x7f][\\`]", text):
        raise UnclearStatementError("may be split differently in another character set", ())
    if dialect == "mysql" and (command := _MYSQL_COMMAND.search(text)):
        raise UnclearStatementError(f"has a line that starts with the command {command[1]}", ())


def _plain(kind: str, text: str) -> str:
    if kind != "string":
        return text.rstrip()
    value = text[2:-2] if text.startswith("$") else text[1:-1]
    return OPAQUE_STRING if re.search(r"""['"\\\n]""", value) else f"'{value}'"


def joined(tokens: Tokens) -> str:
    """Returns the tokens as SQL again."""
    return "".join(" " * token.spaced + token.text for token in tokens).lstrip()


def without_strings(tokens: Tokens) -> str:
    """Returns the statement to show in a reason. Any string in it may be a password."""
    return joined(tuple(t._replace(text="'…'") if t.kind == "string" else t for t in tokens))


@functools.cache
def _lexer(dialect: DialectName) -> re.Pattern[str]:
    kinds = {"space": r"[ \t\n]+", **_TOKENS[dialect], "number": _NUMBER, "unknown": r"(?s:.+)"}
    return re.compile("|".join(f"(?P<{kind}>{form})" for kind, form in kinds.items()), re.ASCII)
