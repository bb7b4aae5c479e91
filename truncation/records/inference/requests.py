"""Writes a template for text that tells of one request, as a row of values or as a sentence."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from truncation.records.inference.alignment import (
    ENCLOSURES,
    LITERAL,
    AlignedColumn,
    aligned,
    column_names,
    spell,
    tokens_of,
)
from truncation.records.parsers.template import RESERVED_NAMES
from truncation.records.values import (
    ADDRESS,
    DURATION,
    METHOD,
    MILLISECONDS_IN,
    NUMBER,
    PATH,
    REQUEST_LINE,
    STATUS,
)

_TELLING = rf"{STATUS}|{ADDRESS}|{DURATION}|{METHOD}|{PATH}"
# The values within a token such as `MISS/200`, `status:200,` or `192.0.2.7:41->10.0.1.13:80`.
_VALUE = re.compile(
    r"""(\w+://[^\s,;"')\]]*+|(?<![\w.-])/[^\s,;"')\]]*+|\d++(?:\.\d++){3}(?::\d++)?"""
    r"|(?:[\w.%@*+]|-(?!>))++)"
)
_FIXED_WORD = r"[A-Za-z][a-z_A-Z-]*[a-z][:,]?|[a-z]"
_LABEL = re.compile(r"""[A-Za-z][\w.-]*['"]?(?:[:=] ?['"]?|\[)""")
_HAS_STATUS = re.compile(rf"\b(?:{STATUS})\b")
_MIN_SHARE = 0.9


class RequestTemplate(NamedTuple):
    template: str
    is_sentence: bool


def infer_request_template(messages: Sequence[str]) -> RequestTemplate | None:
    """Returns a template if a good share of the messages tell of a request in one way."""
    rows = [tokens_of(text) for text in messages if _HAS_STATUS.search(text)]
    if len(rows) < 3 or len(rows) * 4 < len(messages):
        return None
    if not is_request(columns := subdivided(aligned(rows))):
        return None
    # Naming the status keeps other messages, of as many words, from matching.
    statuses = (column for column in columns if column.looks(STATUS))
    status = max(statuses, key=lambda column: column.values.count("200"))
    in_words = is_sentence(columns)
    if in_words:
        columns = list(map(_fixed_if_word, columns))
    names = _labels(columns) if in_words else column_names("value")
    parts = (
        spell([column._replace(label="status") if column is status else column], iter([name]))
        for column, name in zip(columns, names, strict=False)
    )
    return RequestTemplate("".join(parts), in_words)


def infer_trailing_columns(rests: Sequence[str], taken: Collection[str]) -> str:
    """Returns a template for the values that a server adds to a known format's `taken` names."""
    return spell(subdivided(aligned([tokens_of(rest) for rest in rests]), taken), column_names())


def are_requests(lines: Sequence[str]) -> bool:
    """Whether a good share of the lines hold a method, a path and a status."""
    request = re.compile(rf"\b(?:{METHOD}) (?:/|http)")
    found = sum(bool(request.search(line) and _HAS_STATUS.search(line)) for line in lines)
    return found * 4 >= len(lines) and found > 2


def is_request(columns: Sequence[AlignedColumn]) -> bool:
    """Whether one of them is a status."""
    statuses = [one for one in columns if one.looks(STATUS)]
    return bool(statuses) and (
        any(one.looks(rf"(?:{METHOD})\b.*|{PATH}") for one in columns)
        or any(
            len(one.values) > one.values.count("200") > len(one.values) / 2 > 5 for one in statuses
        )
    )


def is_sentence(columns: Sequence[AlignedColumn]) -> bool:
    """Whether many of them are fixed words."""
    values = [one for one in columns if one.kind != LITERAL]
    fixed = sum(_fixed_if_word(one).kind == LITERAL for one in values)
    return fixed * 4 > len(values)


def subdivided(
    columns: Sequence[AlignedColumn], taken: Collection[str] = ()
) -> list[AlignedColumn]:
    """Splits each column whose values all hold a label, or a part of a request among other things.

    A label that is `taken`, or that means something in a template, gets a `_`.
    """
    parts = [part for column in columns for part in _parts_of(column) or [column]]
    used = {*taken, *RESERVED_NAMES}
    for place, part in enumerate(parts):
        if label := part.label:
            while label in used:
                label += "_"
            used.add(label)
            parts[place] = part._replace(label=label)
    return parts


def _parts_of(column: AlignedColumn) -> list[AlignedColumn]:
    if column.kind == "time" or column.looks(f"(?:{_TELLING}|{REQUEST_LINE})(?<![,;])"):
        return []
    marks = ENCLOSURES.get(column.kind, "")
    rows = [_VALUE.split(f"{marks[:1]}{value}{marks[1:]}") for value in column.values]
    if len({tuple(row[::2]) for row in rows}) > 1 or len(rows[0]) < 3:
        return []
    start, ends = rows[0][0], rows[0][2::2]
    parts, label = [AlignedColumn(column.gap, LITERAL, [start])], ""
    for place, end in enumerate(ends):
        values = [row[2 * place + 1] for row in rows]
        # A field runs up to the next character of the template, so it cannot hold that character.
        if end[0] in "".join(values) if end else place < len(ends) - 1:
            return []
        is_label = bool(_LABEL.fullmatch(values[0] + end)) and len(set(values)) == 1
        is_label &= place < len(ends) - 1
        parts.append(AlignedColumn("", LITERAL if is_label else "word", values, label))
        parts.append(AlignedColumn("", LITERAL, [end]))
        label = values[0] if is_label else ""
    tells = any(one.label or (one.kind != LITERAL and one.looks(_TELLING)) for one in parts)
    return parts if tells or ends[-1] in (",", ";") else []


def _fixed_if_word(column: AlignedColumn) -> AlignedColumn:
    word, times = Counter(column.values).most_common(1)[0]
    is_fixed = times >= _MIN_SHARE * len(column.values) and re.fullmatch(_FIXED_WORD, word)
    return (
        AlignedColumn(column.gap, LITERAL, [word]) if is_fixed and column.kind == "word" else column
    )


def _labels(columns: Sequence[AlignedColumn]) -> Iterator[str]:
    """Names each value by the word before it and any unit after it, as `p4.took_ms`."""
    words = [
        re.sub(r"\W", "", column.values[0]) if column.kind == LITERAL else None
        for column in columns
    ]
    for place, column in enumerate(columns):
        before = next((word for word in reversed(words[:place]) if word != ""), None) or "part"
        after = next((word for word in words[place + 1 :] if word != ""), None) or ""
        has_unit = column.looks(NUMBER) and after in {*MILLISECONDS_IN, "bytes"}
        yield f"p{place}.{before}" + (f"_{after}" if has_unit else "")
