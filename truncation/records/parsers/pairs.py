"""Cuts `key=value` pairs out of lines: logfmt, LTSV, and the pairs within a message."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress, count, repeat

from truncation.records.parsers.base import Column, ParsedLines, capture_columns

MAX_FIELDS = 200
_KEY = r"[A-Za-z_@][\w.@-]{0,60}+"
_QUOTED = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_PLAIN = r"[^\s,;()\[\]{}]*+"
_INSIDE = rf"\([^()\s]*+\)|\[[^][\n]*+\]|\{{[^{{}}\n]*+\}}|[,;](?!\s|{_KEY}=)"
_VALUE = rf"{_QUOTED}|'[^'\n]*+'|{_PLAIN}(?:(?:{_INSIDE}){_PLAIN})*+"
_OTHER = rf'{_QUOTED}|[^\s",;(\[{{|<>]++|.'
_SIMPLE = rf"""{_QUOTED}|[^ \t\n,;()\[\]{{}}"']*+"""
_MIN_LINES_FOR_ORDER = 300  # with fewer, a second pattern takes longer to compile than it saves
_NO_PAIRS: dict[str, str] = {}
_ESCAPED = re.compile(r'\\(["\\])')


class PairParser:
    """With `tabbed`, pairs are `key:value` between tabs."""

    def __init__(self, *, tabbed: bool = False) -> None:
        self.names: list[str] = []
        self.required = ""  # a key that every record of this format has
        self._mark = ":" if tabbed else "="
        self._order: tuple[str, ...] = ()  # of the keys, where most lines have the same

    def keys_in(self, line: str) -> list[str]:
        return [key for key, _ in _next_pair(self._mark).findall(line) if key]

    def learn(self, lines: Sequence[str]) -> None:
        orders = Counter(tuple(self.keys_in(line)) for line in lines if self._mark in line)
        keys = Counter(key for order in orders.elements() for key in order)
        for order, times in orders.most_common(1) if self._mark == "=" and not self._order else ():
            if times * 2 > len(lines) and len(set(order)) == len(order):
                self._order = order
        new = [key for key, _ in keys.most_common() if key not in self.names]
        self.names += new[: MAX_FIELDS - len(self.names)]

    def parse(self, lines: Sequence[str], wanted: Collection[str]) -> ParsedLines:
        names = tuple(sorted(filter(None, {*wanted, self.required})))
        if not names:
            return ParsedLines([True] * len(lines), {})
        is_ordered = self._order and len(lines) >= _MIN_LINES_FOR_ORDER
        found = (
            self._in_usual_order(lines, names) if is_ordered else self._in_any_order(lines, names)
        )
        columns = dict(zip(names, map(_unquoted, found), strict=True))
        return ParsedLines(
            columns[self.required] if self.required else [True] * len(lines), columns
        )

    def _in_any_order(self, lines: Sequence[str], names: tuple[str, ...]) -> list[Column]:
        mark, find = self._mark, _next_pair(self._mark).findall
        rows = [dict(find(line)) if mark in line else _NO_PAIRS for line in lines]
        return [list(map(dict.get, rows, repeat(name), repeat(""))) for name in names]

    def _in_usual_order(self, lines: Sequence[str], names: tuple[str, ...]) -> list[Column]:
        """Gives the same, several times sooner for each line that has just the usual keys."""
        pairs = " ".join(
            f"{re.escape(key)}=({'' if key in names else '?:'}{_SIMPLE})" for key in self._order
        )
        others, *usual = capture_columns(re.compile(rf"(?:{pairs}|(.*))\n"), lines)[::-1]
        by_name = dict(zip(filter(names.__contains__, self._order[::-1]), usual, strict=True))
        columns = [list(by_name.get(name) or [""] * len(lines)) for name in names]
        places = list(compress(count(), others))
        if len(places) * 2 > len(lines):
            self._order = ()
        for column, values in zip(
            columns, self._in_any_order([lines[n] for n in places], names), strict=True
        ):
            for place, value in zip(places, values, strict=True):
                column[place] = value
        return [*columns]


@cache
def _next_pair(mark: str) -> re.Pattern[str]:
    """Steps over words and quoted text to the next key and value, or to the end."""
    value, other, space = (
        (_VALUE, _OTHER, " ") if mark == "=" else (r"[^\t]*+", r"[^\t]++|\t", "\t")
    )
    skipped = rf"(?:(?!{_KEY}{mark})(?:{other}){space}?+)*+"
    return re.compile(rf"{skipped}(?:({_KEY}){mark}({value}){space}?+|$)")


def _unquoted(column: Column) -> Column:
    joined = "\n".join(column)
    if '"' not in joined and "'" not in joined:
        return column
    column = [v[1:-1] if v[:1] in "\"'" and v[1:][-1:] == v[:1] else v for v in column]
    return [_ESCAPED.sub(r"\1", value) for value in column] if "\\" in joined else column
