"""Counts every line of a log by its kind, and finds the kinds that are new, gone or changed."""

import re
from collections import Counter, defaultdict
from itertools import compress, count, repeat
from operator import not_
from statistics import median

from msgspec import Struct

from truncation.classify.cues import Severity
from truncation.classify.severity import severity_of
from truncation.compare.difference import ChangedItem, ChangedLine, Difference
from truncation.compare.significance import Share
from truncation.compare.volatile import moved_amounts, steady_part
from truncation.group.kinds import words_without_names
from truncation.group.record_blocks import RecordBlock
from truncation.group.signatures import error_signature, line_signature
from truncation.records.levels import ERROR
from truncation.text.finding import Finding
from truncation.text.units import counted
from truncation.text.wording import quoted

MAX_KINDS = 100_000  # of each output
_READ_ONE_BY_ONE = 5_000  # lines; after them, only those of a shape that is rare in its block
_MAX_RARE = 3
_KEPT_BYTES = 400
_MAX_NAMES = 3  # a message with more spellings than this, some of them rare, holds a name
_MIN_RATIO = 4.0
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_REST_OF_ID = re.compile(rb"0[0-9A-Za-z]*+(?:[.:-]0[0-9A-Za-z]*+)*+")
_ID = re.compile(rb"(?<![0-9A-Za-z])[A-Za-z]*+[0-9][0-9A-Za-z]*+")
_NOTHING = re.compile(rb"(?!)")
_MIN_FOR_PATTERN, _MAX_PATTERNS = 20, 500  # lines of one kind in a block, and patterns
_MEASURED = re.compile(
    r"(?i)took|duration|elapsed|latency|time$|ms$|id$|count|total|bytes|line|^n$"
)
_ASSIGNMENT = re.compile(r"""([A-Za-z][\w.-]*)"?(?:=|": ?)"?([\w.%-]+)""")


class _Kind(Struct, gc=False):
    line: bytes
    shape: bytes
    level: str | None
    status: int | None
    first: int
    times: int = 0

    @property
    def text(self) -> str:
        return self.line.decode(errors="ignore").rstrip()

    def as_changed(self) -> ChangedLine:
        return ChangedLine(self.text, self.first, self.times, severity_of(self.text, self.level))


class LineKinds:
    """The lines of one output, by signature."""

    def __init__(self, of_interest: "LineKinds | None" = None) -> None:
        """The kinds that `of_interest` has are counted however many others there are."""
        self.kinds: dict[int, _Kind] = {}
        self.lines = 0
        self.overflowed = False
        self._of_interest = of_interest.kinds if of_interest else {}
        self._signatures: dict[int, int] = {}
        self._patterns: dict[int, re.Pattern[bytes]] = {}  # by the hash of a shape

    def add(self, block: RecordBlock) -> None:
        if len(self._signatures) > MAX_KINDS:
            self._signatures.clear()
        keys = self._keys(block)
        self.lines += len(keys)
        places = dict(zip(reversed(keys), count(len(keys) - 1, -1)))
        for key, times in Counter(keys).items():
            place = places[key]
            line, shape = block.lines[place], block.shapes[place]
            if (signature := self._signatures.get(key)) is None:
                signature = hash(line_signature(line.decode(errors="replace"), shape))
                self._signatures[key] = signature
            if (kind := self.kinds.get(signature)) is None:
                if len(self.kinds) >= MAX_KINDS and signature not in self._of_interest:
                    self.overflowed = True
                    continue
                stated = block.levels[place], block.statuses[place]
                kind = _Kind(line[:_KEPT_BYTES], shape, *stated, block.start + place)
                self.kinds[signature] = kind
            kind.times += times

    def _keys(self, block: RecordBlock) -> list[int]:
        """Returns a number for each line. Lines that share one are taken to be of one kind."""
        if self.lines < _READ_ONE_BY_ONE:
            return list(map(hash, block.lines))
        keys = list(map(hash, block.shapes))
        patterns = map(self._patterns.get, keys, repeat(_NOTHING))
        others = list(
            compress(count(), map(not_, map(re.Pattern.fullmatch, patterns, block.lines)))
        )
        # An id may start with letters, so it is cut from its first digit in both directions.
        text = b"\n".join(map(block.lines.__getitem__, others)).translate(_DIGITS_TO_ZERO)
        words = _REST_OF_ID.sub(b"0", _REST_OF_ID.sub(b"0", text)[::-1]).split(b"\n")[::-1]
        own_keys = list(map(hash, zip(words, map(keys.__getitem__, others), strict=False)))
        times = Counter(own_keys)
        for place, key in zip(others, own_keys, strict=True):
            if times[key] >= _MIN_FOR_PATTERN and keys[place] not in self._patterns:
                self._add_pattern(keys[place], block.lines[place])
            keys[place] = key if times[key] > _MAX_RARE else hash(block.lines[place])
        return keys

    def _add_pattern(self, shape: int, line: bytes) -> None:
        """Adds a pattern for a common line, which tells its like far sooner than their words do."""
        if len(self._patterns) < _MAX_PATTERNS:
            literals = map(re.escape, _ID.split(line))
            self._patterns[shape] = re.compile(rb"[0-9A-Za-z]++".join(literals))


def compare_kinds(old: LineKinds, new: LineKinds, *, by_count: bool) -> Difference:
    """With `by_count`, a kind that comes far more or less often is a finding."""
    difference = Difference()
    families = _families(old, new) if old.kinds.keys() != new.kinds.keys() else {}
    # Against kinds that are not all there, a line that seems new may not be.
    added, named = ([], 0) if old.overflowed else _only_in(new, old, families)
    gone, more = _only_in(old, new, families)
    difference.new, difference.gone = added, gone
    shared = [(kind, new.kinds[key]) for key, kind in old.kinds.items() if key in new.kinds]
    difference.changes = [change for pair in shared for change in _changed_settings(*pair)]
    if by_count:
        difference.findings = list(filter(None, (_other_count(*pair) for pair in shared)))
    difference.set_aside = ["times, ids and single numbers"]
    if named + more:
        difference.set_aside.append(f"the names in {counted(named + more, 'line')}")
    if old.overflowed or new.overflowed:
        difference.caveats = ["There are too many kinds of line to compare them all."]
    return difference


def _families(old: LineKinds, new: LineKinds) -> dict[int, object]:
    """Returns what each kind says once its names are set aside too. A request says its status."""
    kinds = old.kinds | new.kinds
    signatures = [error_signature(kind.text, kind.shape) for kind in kinds.values()]
    codes = (re.sub(r"[ -~]+|\w", "", signature) for signature in signatures)
    families = zip(kinds.items(), words_without_names(signatures), codes, strict=True)
    return {
        key: kind.status if kind.status and kind.level != ERROR else (words, code)
        for (key, kind), words, code in families
    }


def _only_in(
    one: LineKinds, other: LineKinds, families: dict[int, object]
) -> tuple[list[ChangedLine], int]:
    """Returns the kinds that only one has, and counts the lines whose names alone are its own."""
    spellings: dict[object, list[int]] = defaultdict(list)
    for key, kind in other.kinds.items():
        spellings[families.get(key)].append(kind.times)
    own: dict[object, list[_Kind]] = defaultdict(list)
    for key, kind in one.kinds.items():
        if key not in other.kinds and kind.line.strip():
            own[families[key]].append(kind)
    changes: list[ChangedLine] = []
    named = 0
    for family, kinds in own.items():
        if len(known := spellings[family]) > (0 if kinds[0].status else _MAX_NAMES):
            # Some names are always missing from a log. One far commoner than most is news.
            usual = Share(median(known) if 1 in known else 0, sum(known))
            size = max(sum(known) * one.lines / other.lines, 1)
            is_news = [Share(kind.times, size).exceeds(usual, _MIN_RATIO) for kind in kinds]
            is_closed = min(known) > _MAX_RARE and len(kinds) <= _MAX_NAMES and not kinds[0].status
            news = kinds if is_closed else list(compress(kinds, is_news))
            named += sum(kind.times for kind in kinds) - sum(kind.times for kind in news)
            changes += (kind.as_changed() for kind in news)
        elif len(kinds) > _MAX_NAMES:
            changes.append(kinds[0].as_changed()._replace(times=sum(k.times for k in kinds)))
        else:
            changes += (kind.as_changed() for kind in kinds)
    return sorted(changes, key=lambda change: (-change.severity, change.first)), named


def _changed_settings(old: _Kind, new: _Kind) -> list[ChangedItem]:
    """Returns the values that look chosen and differ, in a line that a program logs once."""
    if max(old.times, new.times) > 1 or old.line == new.line or new.status:
        return []
    before, changes = dict(_ASSIGNMENT.findall(old.text)), []
    for key, value in _ASSIGNMENT.findall(new.text):
        if key not in before or not steady_part(key, value)[0] or _MEASURED.search(key):
            continue
        moved = moved_amounts(before[key], value)
        if moved and all(one.is_round or one.is_small_count for pair in moved for one in pair):
            changes.append(ChangedItem(key, before[key], value, new.first))
    return changes


def _other_count(old: _Kind, new: _Kind) -> Finding | None:
    low, high = sorted((Share(old.times, 1), Share(new.times, 1)))
    if not new.line.strip() or not high.exceeds(low, _MIN_RATIO):
        return None
    is_worse = new.times > old.times and new.as_changed().severity >= Severity.ERROR
    moved = "rose" if new.times > old.times else "fell"
    text = f"{quoted(new.text)} {moved} (×{old.times:,} → ×{new.times:,})"
    return Finding(text, new.first, strength=3 if is_worse else 1, is_change=False)
