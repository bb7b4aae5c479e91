"""Writes a template for lines of a format that no row names, from how a sample lines up."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, repeat
from typing import NamedTuple

from truncation.records import levels
from truncation.records.parsers.template import TIME_MARK, escape
from truncation.records.values import DURATION, IP, METHOD, NUMBER, STATUS, mostly
from truncation.times.forms import FoundTime, TimeForm

_TOKEN = re.compile(
    r"(?P<gap>[ \t|]*+)(?:"
    r'"(?P<quoted>(?:[^"\\\x01]|\\.)*+)"|\[(?P<square>[^][\x01]*+)\](?![^][ ]*\])'
    r"|\((?P<round>[^()\x01]*+)\)|<(?P<angle>[^<>\x01]*+)>"
    r"|(?P<time>[^ \t|\x01]*+\x01[^ \t|\w\[]*+)|(?P<word>[^ \t|]++))"
)
_ENCLOSURES = {"quoted": '""', "square": "[]", "round": "()", "angle": "<>"}
_PROSE_BEFORE = re.compile(
    r"(?<![\w./-])[A-Za-z][a-z]+,? [a-z]+ |\b(?i:at|on|until|since|for|from|to|before|after|by)"
    r":? \W?$|^\s+\S|[a-z]: +\W?$|\{\""
)
_PLAIN_WORD = r"[^\W\d_]+[,.]?"
_LABEL = r"[\w$]+(?:(?:[./@]|::?)[\w$<>-]+)+:?|\S+:|[-:]+|\d+"  # a logger, a place or a process
_MIN_SHARE = 0.9
_MAX_COLUMNS = 40
_MAX_BEFORE_BARE_CLOCK = 4
_MAX_BEFORE_LEVEL = 5


class _Token(NamedTuple):
    gap: str  # what parts it from the token before
    kind: str
    text: str


class _Column(NamedTuple):
    gap: str
    kind: str
    values: list[str]

    def looks(self, pattern: str) -> bool:
        return mostly(pattern, self.values)


class InferredTemplate(NamedTuple):
    template: str
    loose: str  # matches any line that starts the same way, as far as its time
    form: TimeForm


def infer_template(timed: Sequence[tuple[str, FoundTime]], sampled: int) -> InferredTemplate | None:
    """Returns the template of the commonest kind among those sampled lines that have a time."""
    groups = defaultdict(list)
    for line, (form, start, end, _) in timed:
        if not _PROSE_BEFORE.search(line[:start]) or _is_in_column(line[:start]):
            tokens = _tokens(f"{line[:start]}{TIME_MARK}{line[end:]}")
            groups[form, _opening(tokens)].append(tokens)
    if not groups:
        return None
    (form, opening), rows = max(groups.items(), key=lambda group: len(group[1]))
    if form.kind == "undated" and len(opening) > _MAX_BEFORE_BARE_CLOCK:
        return None  # it is how long something took
    is_leading = len(opening) == 1 and "w" not in opening[0][1]
    if not opening or not (is_leading or len(rows) >= max(min(3, sampled), sampled / 10)):
        return None
    columns, names = _aligned(rows), _column_names()
    loose = _spell(columns[: len(opening)], repeat("_")) + "{? ?}{message}"
    if _is_request(columns) and not any(levels.are_words(one.values) for one in columns):
        return InferredTemplate(_spell(columns, names) + "{rest}", loose, form)
    end = _end_of_head(columns, len(opening))
    return InferredTemplate(_spell(columns[:end], names) + _to_message(columns[end:]), loose, form)


def infer_request_columns(messages: Sequence[str]) -> str:
    """Returns a template for messages that are a request's values in a row, or an empty string."""
    rows = [_tokens(text) for text in messages if re.search(rf"\b(?:{STATUS})\b", text)]
    if len(rows) < 3 or len(rows) * 4 < len(messages):
        return ""
    if not _is_request(columns := _aligned(rows)):
        return ""
    # Naming the status keeps other messages, of as many words, from matching.
    statuses = (column for column in columns if column.looks(STATUS))
    status = min(statuses, key=lambda column: len(set(column.values)))
    names, place = _column_names("value"), columns.index(status)
    before, after = columns[:place], columns[place + 1 :]
    return _spell(before, names) + _spell([status], repeat("status")) + _spell(after, names)


def infer_trailing_columns(rests: Sequence[str]) -> str:
    """Returns a template for the values that a server adds to a known format."""
    return _spell(_aligned([_tokens(rest) for rest in rests]), _column_names())


def _is_request(columns: Sequence[_Column]) -> bool:
    """Whether one of them is a status, and few are the fixed words of a sentence."""
    words = [one for one in columns if one.kind == "word" and one.looks(r"[A-Za-z][a-z]*:?")]
    fixed = sum(len(set(one.values)) == 1 for one in words)
    statuses = [one for one in columns if one.looks(STATUS)]
    is_http = any(one.looks(rf"(?:{METHOD})\b.*|/.*") for one in columns) or any(
        one.values.count("200") * 2 > len(one.values) > 10 for one in statuses
    )
    return bool(statuses) and is_http and fixed * 4 <= len(columns)


def _is_in_column(before: str) -> bool:
    return before.endswith(("\t", "| ", "|"))


def _tokens(line: str) -> list[_Token]:
    """Between tabs or bars, a cell may hold spaces, so a run of them is a gap of its own kind."""
    tokens = []
    for found in _TOKEN.finditer(line, 0, 2000):
        kind, gap = found.lastgroup or "word", found["gap"]
        if kind == "word" and re.match(r"[\w.-]+=", found[kind]):
            kind = "pair"
        tokens.append(_Token(re.sub(" +", " ", gap), kind, found[found.lastgroup or "word"]))
    return tokens


def _opening(tokens: list[_Token]) -> tuple[tuple[str, str], ...]:
    """Describes the tokens up to the time. Lines that open alike are of one format."""
    for place, token in enumerate(tokens[:_MAX_COLUMNS]):
        if token.kind == "time":
            before = ((one.gap.strip(" "), one.kind) for one in tokens[:place])
            return *before, (token.gap.strip(" "), re.sub(r"[\w./-]+", "w", token.text))
    return ()


def _aligned(rows: list[list[_Token]]) -> list[_Column]:
    """Returns the leading tokens on whose kind nearly all the rows agree."""
    columns: list[_Column] = []
    least = _MIN_SHARE * len(rows)
    for place in range(_MAX_COLUMNS):
        rows = [row for row in rows if len(row) > place]
        kinds = Counter((row[place].gap.strip(" "), row[place].kind) for row in rows)
        if not kinds or (commonest := kinds.most_common(1)[0])[1] < least:
            break
        mark, kind = commonest[0]
        if kind == "pair" and all(token.kind != "time" for token in rows[0][place:]):
            break
        rows = [row for row in rows if (row[place].gap.strip(" "), row[place].kind) == (mark, kind)]
        gap = _gap({row[place].gap for row in rows})
        columns.append(_Column(gap, kind, [row[place].text for row in rows]))
    return columns


def _gap(seen: set[str]) -> str:
    """Padding that some rows have and others lack is optional."""
    if len(seen) == 1:
        return next(iter(seen))
    mark = next(iter(seen)).strip(" ")
    return f"{{? ?}}{mark}{{? ?}}" if mark else "{? ?}"


def _end_of_head(columns: list[_Column], start: int) -> int:
    """Returns how many columns stand before the message."""
    levelled = (n for n, one in enumerate(columns) if levels.are_words(one.values))
    level = next(levelled, -1)
    end = level + 1 if start <= level <= start + _MAX_BEFORE_LEVEL else start
    if any(one.looks(f"{METHOD}|{STATUS}") for one in columns[start:end]):
        end = start
    for place in range(end, len(columns) - 1):
        column, following = columns[place], columns[place + 1]
        if column.kind in ("quoted", "pair") or column.looks(f"{STATUS}|{DURATION}|/.*"):
            break
        if column.kind == "word" and (column.looks(f"(?:{IP})(?::\\d+)?") or column.looks(METHOD)):
            break
        if level < 0 and levels.are_words([value.partition(":")[0] for value in column.values]):
            break
        is_marked_off = following.gap.strip(" {?}") or following.looks("[-:]+")
        is_label = column.looks(_LABEL) and (level >= 0 or not column.looks(r"[A-Za-z]+:"))
        if not (column.kind in _ENCLOSURES or is_label or is_marked_off):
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


def _column_names(stem: str = "column") -> Iterator[str]:
    return (f"{stem}_{number}" for number in count(1))


def _spell(columns: Sequence[_Column], names: Iterator[str]) -> str:
    parts = []
    for column in columns:
        if column.kind == "time":
            before, _, after = column.values[0].partition(TIME_MARK)
            pieces = re.split(r"[\w./-]+", before)
            body = "".join(f"{escape(piece)}{{{next(names)}}}" for piece in pieces[:-1])
            body += f"{escape(pieces[-1])}{{time}}{escape(after)}"
        elif column.kind in _ENCLOSURES:
            body = f"{{{next(names)}}}".join(_ENCLOSURES[column.kind])
        elif len(set(column.values)) == 1 and re.fullmatch(r"[:,;>=]+|--+", column.values[0]):
            body = column.values[0]
        elif set(column.values) == {"-"}:
            body = "{_}"
        else:
            body = f"{{{next(names)}}}"
        parts.append(column.gap + body)
    return "".join(parts)


def _to_message(rest: Sequence[_Column]) -> str:
    gap = rest[0].gap if rest else ""
    return f"{gap}{{message}}" if gap.strip(" {?}") else "{? ?}{message}"
