"""Cuts `key=value` pairs out of lines: logfmt, LTSV, and the pairs within a message."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from truncation.records.parsers.base import Column, ParsedLines, capture_columns

MAX_FIELDS = 200
_KEY = r"[A-Za-z_@][\w.@-]{0,60}+"
_QUOTED = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_PLAIN = r"[^\s,;()\[\]{}]*+"
_INSIDE = rf"\([^()\s]*+\)|\[[^][\n]*+\]|\{{[^{{}}\n]*+\}}|[,;](?!\s|{_KEY}=)"
_VALUE = rf"{_QUOTED}|'[^'\n]*+'|{_PLAIN}(?:(?:{_INSIDE}){_PLAIN})*+"
_OTHER = rf'{_QUOTED}|[^\s",;(\[{{|<>]++|.'
_ESCAPED = re.compile(r'\\(["\\])')


class PairParser:
    """With `tabbed`, pairs are `key:value` between tabs."""

    def __init__(self, *, tabbed: bool = False) -> None:
        self.names: list[str] = []
        self.required = ""  # a key that every record of this format has
        self._mark, self._value = (":", r"[^\t\n]*+") if tabbed else ("=", _VALUE)
        self._other, self._space = (r"[^\t\n]++|\t", r"\t?+") if tabbed else (_OTHER, " ?+")
        self._patterns: dict[tuple[str, ...], re.Pattern[str]] = {}

    def keys_in(self, line: str) -> list[str]:
        pairs = re.findall(rf"({_KEY}){self._mark}(?:{self._value})|{self._other}", line)
        return list(filter(None, pairs))

    def learn(self, lines: Sequence[str]) -> None:
        keys = Counter(key for line in lines if self._mark in line for key in self.keys_in(line))
        new = [key for key, _ in keys.most_common() if key not in self.names]
        self.names += new[: MAX_FIELDS - len(self.names)]

    def parse(self, lines: Sequence[str], wanted: Collection[str]) -> ParsedLines:
        names = tuple(sorted(filter(None, {*wanted, self.required})))
        if not names:
            return ParsedLines([True] * len(lines), {})
        if names not in self._patterns:
            self._patterns[names] = self._compile(names)
        found = capture_columns(self._patterns[names], lines)
        columns = dict(zip(names, map(_unquoted, found), strict=True))
        return ParsedLines(
            columns[self.required] if self.required else [True] * len(lines), columns
        )

    def _compile(self, names: tuple[str, ...]) -> re.Pattern[str]:
        """One pass finds the keys in any order, and steps over quoted text."""
        pairs = (f"{re.escape(name)}{self._mark}({self._value})" for name in names)
        other_pair = f"{_KEY}{self._mark}(?:{self._value})"
        return re.compile(rf"(?:(?:{'|'.join(pairs)}|{other_pair}|{self._other}){self._space})*\n")


def _unquoted(column: Column) -> Column:
    joined = "\n".join(column)
    if '"' not in joined and "'" not in joined:
        return column
    column = [v[1:-1] if v[:1] in "\"'" and v[1:][-1:] == v[:1] else v for v in column]
    return [_ESCAPED.sub(r"\1", value) for value in column] if "\\" in joined else column
