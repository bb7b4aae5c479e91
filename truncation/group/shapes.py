"""Computes and counts shapes. A line's shape is the line without numbers, ids and padding."""

from collections import Counter
from collections.abc import Collection
from functools import cache
from itertools import count, islice

from truncation.text.scanning import Scanner

_VARIABLE = b"0123456789abcdefABCDEF =#>.-" + "█░━".encode()

# Numbers that do tell lines apart, each with how many of its last characters to keep.
# 200 and 0 are the usual case, and need no mark.
_STATUS = r"(?:20[1-9]|[345][0-3]\d)"
_CODES = {
    rf'(?:http/\d\.?\d?"?|"|\||->|returned|responded) {_STATUS}[ \n,]': 3,
    rf"(?:get|post|put|patch|delete) /[^ \n]* {_STATUS}[ \n]": 3,
    r'(?:(?:status|code|errno|error|exit|exited with|signal|rc)[ =:"(]{1,3}|error\[|sqlstate\[)'
    r"(?:e|ts|cs|-)?(?:[1-9]\d?|[13-9]\d\d|2[1-9]\d|20[1-9]|\d{4,5})[^\d.:/a-z-]": 5,
    r"(?:status|code|with) [1-9]\d?\d?\.\s": 4,
    r"ora-\d{5}\D": 5,
    r"(?:[,:=] |\n|found |with )[1-9]\d* (?:error|fail)": 0,
    r"(?:errors|failures|failed)[=:] ?[1-9]": 0,
}
# Words that the loss of a to f would confuse (failed with idle, sda with sdb), and their lengths.
_WORDS = {
    r'fai.ed[\s",.]': 7,
    r'[ ="](?:dead|died)[\s",.:]': 6,
    r'[ ="]bad[\s",.:]': 5,
    r"[ /\[(=x][svh]d[a-f][\s\d\]:,)]": 5,
}
_CONTEXT_BYTES = 12  # bytes, from the end of a code backward
_SIZES = [(_CONTEXT_BYTES, width) for width in _CODES.values()] + [
    (size, 3) for size in _WORDS.values()
]
_PIN = bytes.maketrans(  # to control characters, of which cleaned text has none
    b"0123456789abcdefABCDEF", bytes([*range(14, 24), *range(2, 8), *range(2, 8)])
)
_LEVEL_MARKS: dict[str | None, bytes] = {"warning": b"\x18", "error": b"\x19", "fatal": b"\x1a"}
_NOT_A_CODE = bytes(set(range(256)) - set(range(14, 24)))
_MAX_CODE_VALUES = 32  # after the same words; a number with more values than this is a counter
_MAX_CODE_CONTEXTS = 5_000
_MAX_FREQUENT_CODES = 6
_FREQUENT_CODE_COUNT = 300  # in one block; past this, a plain replace is quicker than a scan
_MAX_SHAPES = 30_000


class Shaper:
    """Computes shapes. It learns which numbers are codes, so two may disagree on a line."""

    def __init__(self) -> None:
        self._scanner = Scanner(*_CODES, *_WORDS)
        self._codes: dict[bytes, set[bytes]] = {}
        self._frequent: dict[bytes, bytes] = {}

    def shapes(self, block: bytes) -> list[bytes]:
        """Returns the shape of each line of `block`, whose lines all end in LF."""
        return shapes_in(self.pin_codes(block))

    def pin_codes(self, block: bytes) -> bytes:
        """Respells each code as control characters, so that it stays when digits are removed."""
        for code, pinned in list(self._frequent.items()):  # natively, while most lines have one
            before, block = block, block.replace(code, pinned)
            if block == before:
                del self._frequent[code]
        if not (ends := self._scanner.ends(block)):
            return block
        text, seen = bytearray(block), []
        for end, pattern_index in ends:
            context, width = _SIZES[pattern_index]
            start = max(0, end - context)
            code = bytes(text[start:end])
            text[start:end] = pinned = self._pin(code, width)
            seen.append((code, pinned))
        for (code, pinned), times in Counter(seen).most_common(
            _MAX_FREQUENT_CODES - len(self._frequent)
        ):
            if times > _FREQUENT_CODE_COUNT:
                self._frequent[code] = pinned
        return bytes(text)

    def _pin(self, code: bytes, width: int) -> bytes:
        if not width:
            return code[:-1] + b"\1"
        if len(self._codes) > _MAX_CODE_CONTEXTS:
            self._codes.clear()
        value = code[-width - 1 : -1]
        values = self._codes.setdefault(code.translate(None, _VARIABLE), set())
        if value not in values and len(values) >= _MAX_CODE_VALUES:
            return code
        values.add(value)
        return code[: -width - 1] + value.translate(_PIN) + code[-1:]


def shapes_in(pinned: bytes) -> list[bytes]:
    """Returns the shape of each line of a block whose codes have been pinned."""
    shapes = pinned.translate(None, _VARIABLE).split(b"\n")
    shapes.pop()
    return shapes


@cache
def record_mark(level: str | None, status: int | None) -> bytes:
    """Returns what a record's level and status add to its shape. The usual ones add nothing."""
    code = b"%d" % status if status and status != 200 else b""
    return _LEVEL_MARKS.get(level, b"") + code.translate(_PIN)


def codes_in(shape: bytes) -> str:
    """Returns the status and error codes that a shape kept, for comparing and not for showing."""
    return shape.translate(None, _NOT_A_CODE).decode()


class ShapeCounts:
    """Counts the lines of each shape. A shape's id is the number of its first line."""

    def __init__(self) -> None:
        self.counts: Counter[int] = Counter()
        self.last: dict[int, int] = {}
        self._first: dict[int, int] = {}

    def add(self, shapes: list[bytes], start: int) -> tuple[list[int], list[int]]:
        """Counts lines numbered from `start`. Returns each one's shape id, and the new ids."""
        before = len(self._first)
        ids = list(map(self._first.setdefault, map(hash, shapes), count(start)))
        self.counts.update(ids)
        self.last.update(zip(ids, count(start)))
        new = list(islice(reversed(self._first.values()), len(self._first) - before))
        return ids, new[::-1]

    def id_of(self, shape_hash: int) -> int | None:
        return self._first.get(shape_hash)

    def hashes(self) -> dict[int, int]:
        """Returns the hash of each shape, by its id."""
        return {shape_id: shape_hash for shape_hash, shape_id in self._first.items()}

    @property
    def full(self) -> bool:
        return len(self._first) > _MAX_SHAPES

    def forget_rare(self, spared: Collection[int]) -> None:
        """Frees memory by keeping only the commonest shapes, and those in `spared`."""
        repeated = [shape_id for shape_id, times in self.counts.items() if times > 1]
        repeated.sort(key=dict(self.counts).__getitem__, reverse=True)
        kept = self.counts.keys() & {*repeated[: _MAX_SHAPES // 3], *spared}
        self._first = {
            shape: shape_id for shape, shape_id in self._first.items() if shape_id in kept
        }
        self.counts = Counter({shape_id: self.counts[shape_id] for shape_id in kept})
        self.last = {shape_id: self.last[shape_id] for shape_id in kept}
