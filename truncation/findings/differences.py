"""What is new and what is gone between two outputs, once times and ids are set aside."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from truncation.classify.cues import Severity
from truncation.classify.severity import classify_line
from truncation.group.record_blocks import RecordBlock, RecordBlocks
from truncation.group.signatures import line_signature
from truncation.times.prefix import prefix_of

MOST_KINDS = 100_000  # of each output
_READ_ONE_BY_ONE = 30_000  # lines; after them, those of one shape are taken to say the same
_KEPT_BYTES = 400


class ChangedLine(NamedTuple):
    text: str  # of its first line
    first: int
    times: int
    severity: Severity


class Difference(NamedTuple):
    """`new` and `gone` have the gravest first, and otherwise the output's order."""

    new: list[ChangedLine]
    gone: list[ChangedLine]
    shared: int
    complete: bool  # false if there were too many kinds of line to compare them all


class _Kind(Struct, gc=False):
    line: bytes
    first: int
    times: int = 0


def compare(before: Iterable[tuple[int, bytes]], after: Iterable[tuple[int, bytes]]) -> Difference:
    """Each is cleaned text, in pieces that come with the number of their first line."""
    old, new = _Inventory(), _Inventory()
    for block in _numbered(before):
        old.add(block.start, block.lines, block.shapes)
    for block in _numbered(after):
        new.add(block.start, block.lines, block.shapes, of_interest=old)
    # Against an inventory that is not whole, a line that seems new may not be.
    return Difference(
        [] if old.overflowed else new.without(old),
        old.without(new),
        len(old.kinds.keys() & new.kinds.keys()),
        not (old.overflowed or new.overflowed),
    )


class _Inventory:
    def __init__(self) -> None:
        self.kinds: dict[int, _Kind] = {}
        self.overflowed = False
        self._templates: dict[int, int] = {}

    def add(
        self,
        start: int,
        lines: list[bytes],
        shapes: list[bytes],
        of_interest: "_Inventory | None" = None,
    ) -> None:
        if len(self._templates) > MOST_KINDS:
            self._templates.clear()
        names = list(map(hash, lines if start <= _READ_ONE_BY_ONE else shapes))
        places = dict(zip(reversed(names), count(len(names) - 1, -1)))
        for name, times in Counter(names).items():
            place = places[name]
            if (template := self._templates.get(name)) is None:
                text = lines[place].decode(errors="replace")
                template = self._templates[name] = hash(line_signature(text, shapes[place]))
            if (kind := self.kinds.get(template)) is None:
                wanted = of_interest and template in of_interest.kinds
                if len(self.kinds) >= MOST_KINDS and not wanted:
                    self.overflowed = True
                    continue
                kind = self.kinds[template] = _Kind(lines[place][:_KEPT_BYTES], start + place)
            kind.times += times

    def without(self, other: "_Inventory") -> list[ChangedLine]:
        own = (kind for template, kind in self.kinds.items() if template not in other.kinds)
        changes = [_change(kind) for kind in own if kind.line.strip()]
        return sorted(changes, key=lambda change: -change.severity)


def _change(kind: _Kind) -> ChangedLine:
    text = kind.line.decode(errors="ignore").rstrip()
    return ChangedLine(text, kind.first, kind.times, classify_line(text, prefix_of(text)).severity)


def _numbered(pieces: Iterable[tuple[int, bytes]]) -> Iterator[RecordBlock]:
    blocks = RecordBlocks()
    for number, text in pieces:
        blocks.total = number - 1
        yield from blocks.feed(text)
        yield from blocks.flush()
