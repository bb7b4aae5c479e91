"""Lines up the tokens of a sample in columns, and writes columns as a template."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from truncation.records.parsers.template import TIME_MARK, escape
from truncation.records.values import mostly

MAX_COLUMNS = 40
LITERAL = "literal"  # the kind of a column whose text is part of the template
_TOKEN = re.compile(
    r"(?P<gap>[ \t|]*+)(?:"
    r'"(?P<quoted>(?:[^"\\\x01]|\\.)*+)"|\[(?P<square>[^][\x01]*+)\](?![^][ ]*\])'
    r"|\((?P<round>[^()\x01]*+)\)|<(?P<angle>[^<>\x01]*+)>"
    r"|(?P<time>[^ \t|\x01]*+\x01[^ \t|\w\[]*+)|(?P<word>[^ \t|]++))"
)
ENCLOSURES = {"quoted": '""', "square": "[]", "round": "()", "angle": "<>"}
_MIN_SHARE = 0.9


class LineToken(NamedTuple):
    gap: str  # what parts it from the token before
    kind: str
    text: str


class AlignedColumn(NamedTuple):
    gap: str
    kind: str
    values: list[str]
    label: str = ""  # the name that the line itself gives it

    def looks(self, pattern: str) -> bool:
        return mostly(pattern, self.values)


def tokens_of(line: str) -> list[LineToken]:
    """Between tabs or bars, a cell may hold spaces, so a run of them is a gap of its own kind."""
    tokens = []
    for found in _TOKEN.finditer(line, 0, 2000):
        kind, gap = found.lastgroup or "word", found["gap"]
        if kind == "word" and re.match(r"[\w.-]+=", found[kind]):
            kind = "pair"
        tokens.append(LineToken(re.sub(" +", " ", gap), kind, found[found.lastgroup or "word"]))
    return tokens


def aligned(rows: list[list[LineToken]]) -> list[AlignedColumn]:
    """Returns the leading tokens on whose kind nearly all the rows agree."""
    columns: list[AlignedColumn] = []
    least = _MIN_SHARE * len(rows)
    for place in range(MAX_COLUMNS):
        rows = [row for row in rows if len(row) > place]
        kinds = Counter((row[place].gap.strip(" "), row[place].kind) for row in rows)
        if not kinds or (commonest := kinds.most_common(1)[0])[1] < least:
            break
        mark, kind = commonest[0]
        if kind == "pair" and all(token.kind != "time" for token in rows[0][place:]):
            break
        rows = [row for row in rows if (row[place].gap.strip(" "), row[place].kind) == (mark, kind)]
        gap = _gap({row[place].gap for row in rows})
        columns.append(AlignedColumn(gap, kind, [row[place].text for row in rows]))
    return columns


def _gap(seen: set[str]) -> str:
    """Padding that some rows have and others lack is optional."""
    if len(seen) == 1:
        return next(iter(seen))
    mark = next(iter(seen)).strip(" ")
    return f"{{? ?}}{mark}{{? ?}}" if mark else "{? ?}"


def column_names(stem: str = "column") -> Iterator[str]:
    return (f"{stem}_{number}" for number in count(1))


def spell(columns: Sequence[AlignedColumn], names: Iterator[str]) -> str:
    parts = []
    for column in columns:
        if column.kind == "time":
            before, _, after = column.values[0].partition(TIME_MARK)
            pieces = re.split(r"[\w./-]+", before)
            body = "".join(f"{escape(piece)}{{{next(names)}}}" for piece in pieces[:-1])
            body += f"{escape(pieces[-1])}{{time}}{escape(after)}"
        elif column.kind == LITERAL:
            body = escape(column.values[0])
        elif column.kind in ENCLOSURES:
            body = f"{{{next(names)}}}".join(ENCLOSURES[column.kind])
        elif len(set(column.values)) == 1 and re.fullmatch(r"[:,;>=]+|--+", column.values[0]):
            body = column.values[0]
        elif set(column.values) == {"-"}:
            body = "{_}"
        else:
            body = f"{{{column.label or next(names)}}}"
        parts.append(column.gap + body)
    return "".join(parts)
