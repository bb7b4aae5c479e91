"""Sorts messages into kinds, and takes out the values that vary within a kind."""

import re
from collections import Counter, defaultdict

from truncation.group.kinds import words_without_names
from truncation.records.parsers.base import Column, Columns
from truncation.text.wording import quoted

KIND = "\0kind"  # the column of each message's kind
UNNAMED_VALUE = "the value in"  # starts the name of one that no word names
_VALUE = re.compile(
    r"(?<![\w.@%/-])(?=[\w.@%-]*+/|[^\W\d]*+(?:[.@-][^\W\d]++)*+[.@-]?\d)(?:[\w@%/-]|\.(?=\w)|:(?=\d))++"
)
_WORD = re.compile(r"[^\W\d][\w.-]*")
_FILLER = frozenset("a an the of to in is at was for by on with from and after than are be".split())  # noqa: SIM905
_MAX_CHARS = 400  # of a message
_MAX_KINDS, _MIN_RECORDS, _MAX_VALUES = 25, 12, 12  # kinds whose values are taken out
_MAX_NAME_CHARS = 44
_MIN_SHARED_CHARS = 4  # after a value
_NAMED = re.compile(r"(?i)\b(user\w*|tenant|customer|account|host|pod|node)=\S+")
_MAX_VARIANTS = 3  # a kind with more spellings than this holds a name


def kinds_of(messages: Column) -> list[str]:
    """Returns each message's first line, with `#` for each number, id, address and path."""
    firsts = {text: (text or "")[:_MAX_CHARS].partition("\n")[0] for text in set(messages)}
    blanked = _VALUE.sub("#", "\n".join(firsts.values())).split("\n")
    return list(map(dict(zip(firsts, blanked, strict=False)).__getitem__, messages))


def without_names(kinds: list[str]) -> list[str]:
    """Makes one kind of those that differ only in the name of a user, a host or the like."""
    kinds = list(map({kind: _NAMED.sub(r"\1=#", kind) for kind in set(kinds)}.__getitem__, kinds))
    distinct = list(dict.fromkeys(kinds))
    variants = defaultdict(list)
    for kind, words in zip(distinct, words_without_names(distinct), strict=True):
        variants[words].append(kind)
    merged = {
        kind: many[0] for many in variants.values() if len(many) > _MAX_VARIANTS for kind in many
    }
    return [merged.get(kind, kind) for kind in kinds]


def variables_of(messages: Column, kinds: list[str]) -> Columns:
    """Returns a column for each value that varies within a common kind, named by its words.

    A name ends in NUL, to tell it from a field's. Kinds that use one name share its column.
    """
    common = [
        kind for kind, count in Counter(kinds).most_common(_MAX_KINDS) if count >= _MIN_RECORDS
    ]
    rows_by_kind: dict[str, list[int]] = {kind: [] for kind in common if "#" in kind}
    for row, kind in enumerate(kinds):
        if kind in rows_by_kind:
            rows_by_kind[kind].append(row)
    columns: dict[str, list[str | None]] = {}
    names: dict[tuple[str, ...], str] = {}  # kinds that start alike hold the same values there
    for kind, rows in rows_by_kind.items():
        pieces = kind.split("#")
        values = {
            row: _VALUE.findall(messages[row][:_MAX_CHARS].partition("\n")[0]) for row in rows
        }
        values = {row: found for row, found in values.items() if len(found) == len(pieces) - 1}
        for place in range(min(len(pieces) - 1, _MAX_VALUES)):
            before, after = pieces[place], pieces[place + 1]
            start = *pieces[: place + 1], after[:_MIN_SHARED_CHARS]
            varies = start in names or len({found[place] for found in values.values()}) > 1
            if before.endswith("=") or not varies:  # a pair is a field already
                continue
            unit = unit[0] if (unit := re.match(r" ?[A-Za-zµ%]+\b", after)) else ""
            unit = unit if _is_unit(unit) else ""
            name = names.setdefault(start, _name(kind, before, after, place))
            column = columns.setdefault(name, [None] * len(kinds))
            for row, found in values.items():
                column[row] = found[place] + unit * found[place][-1].isdigit()
    return {**columns}


def _is_unit(word: str) -> bool:
    return bool(
        re.fullmatch(r"(?i) ?(?:[nuµm]?s|m?secs?|(?:milli)?seconds|[kmgt]i?b|bytes|%)", word)
    )


def _name(kind: str, before: str, after: str, place: int) -> str:
    """Names a value by the word that says what it is: `queue depth 5`, `took 5 ms`, `5 rows`."""
    words = [word.rstrip(".") for word in _WORD.findall(before)]
    following = next(iter(_WORD.findall(after[:30])), "").rstrip(".")
    if words and words[-1].lower() not in _FILLER:
        is_phrase = len(words) > 1 and words[-2].islower() and words[-2] not in _FILLER
        is_phrase = is_phrase and f"{words[-2]} {words[-1]}" in before
        return " ".join(words[-2:] if is_phrase else words[-1:]) + "\0"
    is_noun = following and following.lower() not in _FILLER and not _is_unit(following)
    if is_noun and after.startswith(f" {following}"):
        return f"{following}\0"
    return f"{UNNAMED_VALUE} {quoted(kind.replace('#', '*'), _MAX_NAME_CHARS)}\0{place}"
