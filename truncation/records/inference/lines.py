"""Writes a template for lines of a format that no row names, from how a sample lines up."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

from truncation.records import levels
from truncation.records.inference.alignment import (
    ENCLOSURES,
    MAX_COLUMNS,
    AlignedColumn,
    LineToken,
    aligned,
    column_names,
    spell,
    tokens_of,
)
from truncation.records.inference.requests import is_request, is_sentence, subdivided
from truncation.records.parsers.template import TIME_MARK
from truncation.records.values import DURATION, IP, METHOD, NUMBER, STATUS
from truncation.times.forms import FoundTime, TimeForm

_PROSE_BEFORE = re.compile(
    r"(?<![\w./-])[A-Za-z][a-z]+,? [a-z]+ |\b(?i:at|on|until|since|for|from|to|before|after|by)"
    r":? \W?$|^\s+(?!\d+:$)\S|[a-z]: +\W?$|\{\""
    r"|^[-bcdlps](?:[-r][-w][-xsStT]){3}"  # a file's mode, in a listing
)
_PLAIN_WORD = r"[^\W\d_]+[,.]?"
_LABEL = r"[\w$]+(?:(?:[./@]|::?)[\w$<>-]+)+:?|\S+:|[-:]+|\d+"  # a logger, a place or a process
_MAX_BEFORE_BARE_CLOCK = 4
_MAX_BEFORE_LEVEL = 5


class InferredTemplate(NamedTuple):
    template: str
    loose: str  # matches any line that starts the same way, as far as its time
    form: TimeForm


def infer_template(timed: Sequence[tuple[str, FoundTime]], sampled: int) -> InferredTemplate | None:
    """Returns the template of the commonest kind among those sampled lines that have a time."""
    groups = defaultdict(list)
    for line, (form, start, end, _) in timed:
        if not _PROSE_BEFORE.search(line[:start]) or _is_in_column(line[:start]):
            tokens = tokens_of(f"{line[:start]}{TIME_MARK}{line[end:]}")
            groups[form, _opening(tokens)].append(tokens)
    if not groups:
        return None
    (form, opening), rows = max(groups.items(), key=lambda group: len(group[1]))
    if form.kind == "undated" and len(opening) > _MAX_BEFORE_BARE_CLOCK:
        return None  # it is how long something took
    is_leading = len(opening) == 1 and "w" not in opening[0][1]
    if not opening or not (is_leading or len(rows) >= max(min(3, sampled), sampled / 10)):
        return None
    columns, names = aligned(rows), column_names()
    loose = spell(columns[: len(opening)], repeat("_")) + "{? ?}{message}"
    if not any(levels.are_words(one.values) for one in columns):
        parts = subdivided(columns)
        if is_request(parts) and not is_sentence(parts):
            return InferredTemplate(spell(parts, names) + "{rest}", loose, form)
    end = _end_of_head(columns, len(opening))
    return InferredTemplate(spell(columns[:end], names) + _to_message(columns[end:]), loose, form)


def _is_in_column(before: str) -> bool:
    return before.endswith(("\t", "| ", "|"))


def _opening(tokens: list[LineToken]) -> tuple[tuple[str, str], ...]:
    """Describes the tokens up to the time. Lines that open alike are of one format."""
    for place, token in enumerate(tokens[:MAX_COLUMNS]):
        if token.kind == "time":
            before = ((one.gap.strip(" "), one.kind) for one in tokens[:place])
            return *before, (token.gap.strip(" "), re.sub(r"[\w./-]+", "w", token.text))
    return ()


def _end_of_head(columns: list[AlignedColumn], start: int) -> int:
    """Returns how many columns stand before the message."""
    named = (n for n, one in enumerate(columns) if one.looks(f"{levels.MNEMONIC}.*"))
    columns = columns[: next(named, len(columns)) + 1]  # such a name is the start of the message
    levelled = (
        n
        for n, one in enumerate(columns)
        if levels.are_words(one.values) and one.values[0][:1] != "%"
    )
    level = next(levelled, -1)
    end = level + 1 if start <= level <= start + _MAX_BEFORE_LEVEL else start
    if any(one.looks(f"{METHOD}|{STATUS}") for one in columns[start:end]):
        end = start
    for place in range(end, len(columns) - 1):
        column, following = columns[place], columns[place + 1]
        if column.kind in ("quoted", "pair") or column.looks(f"{STATUS}|{DURATION}|/.*"):
            break
        if column.looks('".*"'):  # a message in brackets
            break
        if column.kind == "word" and (column.looks(f"(?:{IP})(?::\\d+)?") or column.looks(METHOD)):
            break
        if level < 0 and levels.are_words([value.partition(":")[0] for value in column.values]):
            break
        is_marked_off = following.gap.strip(" {?}") or following.looks("[-:]+")
        is_label = column.looks(_LABEL) and (level >= 0 or not column.looks(r"[A-Za-z]+:"))
        if not (column.kind in ENCLOSURES or is_label or is_marked_off):
            break
        if column.looks(NUMBER) and following.kind == "word" and following.looks(_PLAIN_WORD):
            break
        end = place + 1
        if (
            column.kind == "word"
            and column.looks(r"\S+:|-")
            and level >= 0
            and following.kind == "word"
        ):
            break
    return end


def _to_message(rest: Sequence[AlignedColumn]) -> str:
    gap = rest[0].gap if rest else ""
    return f"{gap}{{message}}" if gap.strip(" {?}") else "{? ?}{message}"
