"""Parses the `lines` argument of a look-up: +N, -N, +N,-M or N-M."""

import re
from typing import NamedTuple

_HELP = "Use +N (the first N lines), -N (the last N), +N,-M (both) or N-M, counting from 1."


class QueryError(Exception):
    """A range, pattern or filter that cannot be used. The message shows the right form."""


class QueryStopped(QueryError):
    """A query that was rightly written, and met a limit or a fault of the machine."""


class LineSpan(NamedTuple):
    """A range of line numbers, from 1, both ends included."""

    first: int
    last: int
    from_end: bool = False  # if it does not fit, its end is what was wanted


def parse_lines(text: str | None, total: int) -> list[LineSpan]:
    """Returns the spans that `text` names: in order, with no overlap, and within `total` lines."""
    if text is None or not text.strip():
        return [LineSpan(1, total)] if total else []
    spans = sorted(_parse_one(part.strip(), text, total) for part in text.split(","))
    merged: list[LineSpan] = []
    for span in spans:
        first = max(span.first, merged[-1].last + 1 if merged else 1)
        if first <= min(span.last, total):
            merged.append(LineSpan(first, min(span.last, total), span.from_end))
    if total and not merged:
        raise QueryError(f"lines {text!r} are past the end: the last line is {total}.")
    return merged


def _parse_one(part: str, text: str, total: int) -> LineSpan:
    if found := re.fullmatch(r"([+-])0*([1-9][0-9]{0,17})", part):
        count = int(found[2])
        return LineSpan(1, count) if found[1] == "+" else LineSpan(total - count + 1, total, True)
    if found := re.fullmatch(r"0*([1-9][0-9]{0,17})(?: *(-) *([0-9]{0,18}))?", part):
        first = int(found[1])
        last = int(found[3] or max(first, total)) if found[2] else first
        if last < first:
            raise QueryError(f"lines {text!r} run backwards. {_HELP}")
        return LineSpan(first, last)
    raise QueryError(f"{text[:60]!r} is not a range of lines. {_HELP}")
