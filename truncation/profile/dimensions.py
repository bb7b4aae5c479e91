"""Finds the fields that records can be told apart by: hosts, clients, paths and the like."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from truncation.records.columns import spread_sample
from truncation.records.field_names import UNNAMED
from truncation.records.log_reader import without_rotation
from truncation.records.parsers.base import Column, Columns
from truncation.records.values import IP, MISSING, are_versions, mostly

_PEER_NAME = re.compile(
    r"(?i)source$|upstream|host|pod|node|instance|server|backend|replica|shard|container|machine"
    r"|zone|region|version|edge|broker|partition|target|s-ip|origin"
)
_CALLER_NAME = re.compile(r"(?i)client|user|tenant|customer|account|caller|api_?key|remote")
_NOT_A_MACHINE = re.compile(r"(?i)thread|exec|pool|task|tid|pid|http/|tls|utf|sha\d")
_ADDRESS = rf"(?:\w+://)?(?:{IP})(?::\d+)?"
_INTERNAL = r"(?:\w+://)?(?:10|127|172|192\.168)\..*|.*:(?:\d{2,4})"  # private, or a server's port
_CODE_NAME = re.compile(r"(?i)logger|class|caller|module|func|thread|category|component")
_SOURCE_LINE = r"\S+\.[A-Za-z]\w{0,3}:\d+\]?:?"
_CODE = rf"[\w$]+(?:(?:\.|::)[\w$]+){{2,}}:?|{_SOURCE_LINE}"
_MACHINE = rf"{_ADDRESS}|[a-z][\w.-]*?\d[\w.-]*(?::\d+)?"
_ID = re.compile(r"(?<=/)(?!v\d\b)[^/\n]*\d[^/\n]*|(?<=/)[^/\n]{32,}")
_QUANTITY = r"[-+]?[\d.,]+ ?[A-Za-zµ%]{0,12}"
_NOT_DIMENSIONS = frozenset({"message", "level", "status", "duration_ms", "request", "file"})
_MAX_PEERS, _MAX_OTHERS, _MAX_CHILDREN = 300, 60, 40  # distinct values
_MAX_DIMENSIONS = 14
_GLANCE = 2_000  # records
_MAX_VALUE_CHARS = 70


class Use(Enum):
    PEER = auto()  # its values should behave alike, as hosts do
    CALLER = auto()  # its values come and go, as clients do
    OTHER = auto()  # each value is compared only with its own past, as a path is
    CODE = auto()  # a logger, a thread or a place in the source


class Dimension(NamedTuple):
    name: str
    use: Use
    values: Column

    @property
    def label(self) -> str:
        """The field's own name. It is empty for a column or a part of a message that has none."""
        return "" if "\0" in self.name or UNNAMED.fullmatch(self.name) else self.name

    def name_of(self, value: Any) -> str:
        """Returns a value as a finding names it."""
        return str(value)[:_MAX_VALUE_CHARS]

    def phrase(self, values: Sequence[Any]) -> str:
        """Returns the words that narrow a finding to these values: `on web-1`, `for /cart`."""
        listed = " and ".join(map(self.name_of, values))
        if self.use is Use.PEER and not re.search("(?i)version|partition|shard", self.label):
            return f"on {listed}"
        if self.label == "client":
            return f"from {listed}"
        return f"for {listed}" if self.label in ("", "path") else f"for {self.label}={listed}"


def routes_of(paths: Column) -> list[str | None]:
    """Returns each path with `*` for its ids, and for segments that take very many values."""
    distinct = [path for path in set(paths) if isinstance(path, str) and "\n" not in path]
    routes = dict(zip(distinct, _ID.sub("*", "\n".join(distinct)).split("\n"), strict=False))
    for depth in range(1, 6):
        parts = {route: route.split("/") for route in set(routes.values())}
        children = defaultdict(set)
        for segments in parts.values():
            children[tuple(segments[:depth])].update(segments[depth : depth + 1])
        starred = {
            route: "/".join([*segments[:depth], "*", *segments[depth + 1 :]])
            for route, segments in parts.items()
            if len(segments) > depth and len(children[tuple(segments[:depth])]) > _MAX_CHILDREN
        }
        routes = (
            {path: starred.get(route, route) for path, route in routes.items()}
            if starred
            else routes
        )
    return list(map(routes.get, paths))


def dimensions_of(columns: Columns, rows: list[int]) -> list[Dimension]:
    """Returns the columns that have a few values each. Of two that say the same, the first."""
    glance = spread_sample(rows, _GLANCE)
    found: list[Dimension] = []
    seen: list[list[Any]] = []
    for name, column in columns.items():
        if name in _NOT_DIMENSIONS or name[0] == "\0":
            continue
        if name == "source":
            column = list(
                map({s: without_rotation(s or "") for s in set(column)}.__getitem__, column)
            )
        values = [None if column[row] in MISSING else column[row] for row in glance]
        if (use := _use_of(name, values)) and not any(_say_the_same(values, one) for one in seen):
            found.append(Dimension(name, use, [None if v in MISSING else v for v in column]))
            seen.append(values)
    return sorted(found, key=lambda one: one.use.value)[:_MAX_DIMENSIONS]


def _use_of(name: str, values: list[Any]) -> Use | None:
    counts = Counter(value for value in values if value is not None)
    distinct, label = list(counts)[:50], name.partition("\0")[0]
    if len(counts) < 2 or counts.most_common(1)[0][1] < 5:
        return None
    if _CODE_NAME.search(label) and mostly(_SOURCE_LINE, distinct):  # as zap's `caller` is
        return Use.CODE
    is_address, repeats = mostly(_ADDRESS, distinct), counts.total() / len(counts)
    is_fleet = len(counts) <= 12 and repeats > 50 and is_address and mostly(_INTERNAL, distinct)
    if _CALLER_NAME.search(label) and "host" not in label.lower() and "\0" not in name:
        return Use.PEER if is_fleet and len(counts) > 2 else Use.CALLER
    if is_address and are_versions(label, distinct):
        return Use.OTHER
    if is_address:
        is_ours = _PEER_NAME.fullmatch(label) or mostly(_INTERNAL, distinct)
        return Use.PEER if is_ours and len(counts) <= _MAX_OTHERS and repeats > 10 else Use.CALLER
    is_named = _PEER_NAME.search(label) and not re.search(
        r"(?i)time|_?ms$|status|length|bytes", label
    )
    # A value with no word beside it goes by its whole message, which says nothing of a number.
    may_be_numbered = is_named and not name.partition("\0")[2] and len(counts) <= _MAX_OTHERS
    if mostly(_QUANTITY, distinct) and not may_be_numbered:
        return None
    if repeats < 4 or len(counts) > (_MAX_PEERS if is_named or label == "path" else _MAX_OTHERS):
        return None
    if not is_named and (_CODE_NAME.search(label) or mostly(_CODE, distinct)):
        return Use.CODE
    is_machine = mostly(_MACHINE, distinct) and not _NOT_A_MACHINE.search(f"{label} {distinct[0]}")
    return Use.PEER if is_named or (is_machine and label != "path") else Use.OTHER


def _say_the_same(one: list[Any], other: list[Any]) -> bool:
    """Whether the first only repeats the second, in all records or in those that have it."""
    pairs = {(value, twin) for value, twin in zip(one, other, strict=True) if value is not None}
    firsts, seconds = ({pair[side] for pair in pairs} for side in (0, 1))
    return None not in seconds and len(firsts) == len(seconds) == len(pairs)
