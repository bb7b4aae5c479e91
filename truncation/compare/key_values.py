"""Compares two trees of entries, and gives each change as `key: old → new`."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from functools import cache
from itertools import pairwise, takewhile

from truncation.classify.severity import severity_of
from truncation.compare.difference import ChangedItem, ChangedLine, Difference
from truncation.compare.entries import ITEM, KeyedValue, entries_of
from truncation.compare.volatile import (
    is_scatter,
    moved_amounts,
    split_amounts,
    steady_part,
    without_suffix,
)

_MAX_DIRECTIVE_WORDS = 3  # as in `keepalive_timeout 65s`; a longer line is a sentence
_MIN_MEASUREMENTS = 4  # numbers that move together are measured, and not set
_MAX_SUMMARY_ENTRIES = 6
_REPORTS_A_TIME = re.compile(r"(?i)\b(?:took|in|after|elapsed|real|user|sys|time|duration)\b")
_ON_THE_MINUTE = re.compile(r"""["']?\d\d?:\d\d:00["']?""")
_FIRST_WORD = re.compile(r"\W*(\S+)\s+\S")

_Pair = tuple[KeyedValue, KeyedValue]


def compare_states(before: str, after: str) -> Difference:
    """Compares two outputs that each describe a state: settings, a document, a table, any text."""
    comparer = _Comparer()
    old, new = entries_of(before), entries_of(after)
    if len(old) == len(new) == 1 and old[0].key[:1] == new[0].key[:1] == "[":
        comparer.compare_objects(old[0], new[0])
    else:
        comparer.compare("", old, new, 1, is_replaced=False)
    changes = comparer.changes
    if len(comparer.scattered) >= _MIN_MEASUREMENTS:
        changes = [c._replace(is_minor=True) if c in comparer.scattered else c for c in changes]
    difference = Difference(
        changes=sorted(dict.fromkeys(changes), key=lambda change: (change.is_minor, change.line)),
        new=_changed_lines(comparer.new_lines),
        gone=_changed_lines(comparer.gone_lines),
        set_aside=list(comparer.set_aside),
    )
    if _comments(before) != _comments(after):
        difference.set_aside.append("comments")
    if not (difference.has_changes or difference.set_aside):
        difference.set_aside.append("spacing and punctuation")
    return difference


class _Comparer:
    def __init__(self) -> None:
        self.changes: list[ChangedItem] = []
        self.scattered: set[ChangedItem] = set()  # settings that moved as a measurement would
        self.new_lines: list[KeyedValue] = []
        self.gone_lines: list[KeyedValue] = []
        self.set_aside: dict[str, None] = {}
        self._steady = cache(steady_part)

    def compare_objects(self, old: KeyedValue, new: KeyedValue) -> None:
        """Compares the one object of each output, whatever their names."""
        is_replaced = old.key != new.key
        if without_suffix(old.key) != without_suffix(new.key):
            self.changes.append(ChangedItem("name", old.key[1:-1], new.key[1:-1], new.line))
        elif is_replaced:
            self.set_aside["the suffixes of pods"] = None
        self.compare("", old.children, new.children, new.line, is_replaced=is_replaced)

    def compare(
        self,
        path: str,
        old: list[KeyedValue],
        new: list[KeyedValue],
        line: int,
        *,
        is_replaced: bool,
    ) -> None:
        places = {id(entry): place for place, entry in enumerate(new)}
        pairs, gone, added = self._match(old, new)
        order = sorted((before.line, places[id(after)]) for before, after in pairs)
        if any(a[1] > b[1] for a, b in pairwise(order)):
            self.set_aside["the order of lines"] = None
        for before, after in pairs:
            own = _path(path, f"[{places[id(after)]}]" if after.key == ITEM else after.key)
            if before.key != after.key:
                self.set_aside["the suffixes of pods"] = None
            if not after.is_row and before.value != after.value:
                self._compare_values(own, before, after, is_replaced)
            if before.children or after.children:
                self.compare(
                    f"{own} " if after.is_row else own if after.key else _path(path, _title(after)),
                    before.children,
                    after.children,
                    after.line,
                    is_replaced=is_replaced or before.key != after.key,
                )
        for entry in gone:
            if entry.key or path:
                self.changes.append(ChangedItem(_place(path, entry), _summary(entry), None, line))
            else:
                self.gone_lines.append(entry)
        for entry in added:
            if entry.key or path:
                self.changes.append(
                    ChangedItem(_place(path, entry), None, _summary(entry), entry.line)
                )
            else:
                self.new_lines.append(entry)

    def _match(
        self, old: list[KeyedValue], new: list[KeyedValue]
    ) -> tuple[list[_Pair], list[KeyedValue], list[KeyedValue]]:
        """Pairs the entries, by the surest likeness first. Returns the pairs, and those left."""
        if len({entry.key for entry in old} - {"", ITEM}) == len(old) == len(new) and all(
            a.key == b.key for a, b in zip(old, new, strict=True)
        ):
            return list(zip(old, new, strict=True)), [], []
        likenesses: list[Callable[[KeyedValue], Hashable]] = [
            lambda entry: (entry.key, self._content(entry)),
            lambda entry: entry.key if entry.key not in ("", ITEM) else None,
            lambda entry: (without_suffix(entry.key), self._content(entry)),
            lambda entry: without_suffix(entry.key) if entry.key != ITEM and entry.key else None,
            lambda entry: (entry.key, split_amounts(self._text(entry))[0]),
            lambda entry: (entry.key, re.sub(r"\d[\w.]*|\s", "", self._text(entry))),
        ]
        pairs: list[_Pair] = []
        for likeness in likenesses:
            old, new = _pair_off(old, new, likeness, pairs)
        words = Counter(map(_first_word, [*old, *new]))
        old, new = _pair_off(old, new, lambda e: words[word := _first_word(e)] == 2 and word, pairs)
        if sum(entry.key == ITEM for entry in old) == sum(entry.key == ITEM for entry in new):
            old, new = _pair_off(old, new, lambda entry: entry.key == ITEM, pairs)
        return pairs, old, new

    def _text(self, entry: KeyedValue) -> str:
        return "" if entry.is_row else self._steady(entry.key, entry.value, is_replaced=True)[0]

    def _content(self, entry: KeyedValue) -> int:
        return hash((self._text(entry), *((c.key, self._content(c)) for c in entry.children)))

    def _compare_values(
        self, path: str, before: KeyedValue, after: KeyedValue, is_replaced: bool
    ) -> None:
        (old, removed), (new, more) = (
            self._steady(after.key, entry.value, is_replaced=is_replaced)
            for entry in (before, after)
        )
        is_schedule = all(_ON_THE_MINUTE.fullmatch(entry.value) for entry in (before, after))
        if old == new and not is_schedule:
            self.set_aside |= dict.fromkeys(removed + more or ["spacing and punctuation"])
            return
        moved = moved_amounts(old, new)
        scatters = moved is not None and all(is_scatter(*pair) for pair in moved)
        is_sentence = not after.key and (
            len(new.split()) > _MAX_DIRECTIVE_WORDS or bool(_REPORTS_A_TIME.search(new))
        )
        is_chosen = new.endswith(";") or all(a.is_round and b.is_round for a, b in moved or ())
        if (
            is_sentence
            and scatters
            and not is_chosen
            and all(a.unit == "ms" for a, _ in moved or ())
        ):
            self.set_aside["durations"] = None
            return
        old, new = (" ".join(entry.value.split()) for entry in (before, after))
        if not after.key:
            words = zip(old.split()[:-1], new.split()[:-1], strict=False)
            key = " ".join(word for word, _ in takewhile(lambda pair: pair[0] == pair[1], words))
            old, new = (text[len(key) :].strip(" |;") for text in (old, new))
            path = _path(path, key.strip(" |:")) or f"line {after.line}"
        is_measured = path.endswith(f" {after.key}") or (is_sentence and not is_chosen)
        self.changes.append(ChangedItem(path, old, new, after.line, scatters and is_measured))
        if scatters and not is_chosen:
            self.scattered.add(self.changes[-1])


def _pair_off(
    old: list[KeyedValue],
    new: list[KeyedValue],
    likeness: Callable[[KeyedValue], Hashable],
    pairs: list[_Pair],
) -> tuple[list[KeyedValue], list[KeyedValue]]:
    """Adds to `pairs` those of one likeness, in their order, and returns the rest of each."""
    if not (old and new):
        return old, new
    waiting: dict[Hashable, deque[KeyedValue]] = defaultdict(deque)
    for entry in old:
        waiting[likeness(entry)].append(entry)
    paired, rest = set(), []
    for entry in new:
        if (key := likeness(entry)) and waiting[key]:
            pairs.append((waiting[key].popleft(), entry))
            paired.add(id(pairs[-1][0]))
        else:
            rest.append(entry)
    return [entry for entry in old if id(entry) not in paired], rest


def _first_word(entry: KeyedValue) -> str:
    found = None if entry.key else _FIRST_WORD.match(steady_part("", entry.value)[0])
    return found[1] if found and not found[1].isdecimal() and not found[1].isupper() else ""


def _title(entry: KeyedValue) -> str:
    return " ".join(entry.value.split()[:_MAX_DIRECTIVE_WORDS])


def _path(path: str, key: str) -> str:
    if not path:
        return key[1:-1] if key[:1] == "[" and not key[1:-1].isdecimal() else key
    return path + key if not key or key[0] == "[" or path[-1] == " " else f"{path}.{key}"


def _place(path: str, entry: KeyedValue) -> str:
    if entry.key in ("", ITEM):
        return f"{'an item' if entry.key else 'a line'}{path and ' of '}{path}"
    return _path(path, entry.key)


def _summary(entry: KeyedValue) -> str:
    if entry.is_row:
        return entry.value
    shown = entry.children[:_MAX_SUMMARY_ENTRIES]
    inner = (_summary(c) if c.key in ("", ITEM) else f"{c.key}: {_summary(c)}" for c in shown)
    more = ", …" if entry.children[_MAX_SUMMARY_ENTRIES:] else ""
    return " ".join(f"{entry.value} {', '.join(inner)}{more}".split())


def _changed_lines(entries: list[KeyedValue]) -> list[ChangedLine]:
    def flattened(entry: KeyedValue) -> list[KeyedValue]:
        return [entry, *(one for child in entry.children for one in flattened(child))]

    kinds: dict[str, list[tuple[str, int]]] = defaultdict(list)
    for entry in (one for top in entries for one in flattened(top)):
        text = f"{entry.key}: {entry.value}" if entry.key not in ("", ITEM) else entry.value
        kinds[steady_part("", text)[0]].append((text, entry.line))
    lines = (ChangedLine(*own[0], len(own), severity_of(own[0][0])) for own in kinds.values())
    return sorted(lines, key=lambda line: -line.severity)


def _comments(text: str) -> list[str]:
    return re.findall(r"(?m)(?:^[ \t]*(?:#|; |// )| # )(.*)", text)
