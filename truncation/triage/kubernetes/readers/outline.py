"""Parses the indented text of `kubectl describe`, and ties values to their lines."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from truncation.triage.evidence import EvidenceFile, Quote
from truncation.triage.kubernetes.objects import Path, TextLine

_GAP = re.compile(r"\s{2,}")
_UNSET = frozenset({"<none>", "<unset>", "<nil>", "<unknown>"})
_MAX_MESSAGE_LINES = 100  # the kubelet keeps 80 of a container's log


class At(NamedTuple):
    """A value, and the line that states it."""

    line: int
    value: Any


class OutlineEntry:
    """A line such as `Key: value`, with the lines that are indented under it."""

    __slots__ = "children", "key", "line", "text", "value"

    def __init__(self, line: int = 0, text: str = "") -> None:
        self.line, self.text = line, text
        self.key, _, value = text.partition(":")
        self.value = "" if (value := value.strip()) in _UNSET else value
        self.children: list[OutlineEntry] = []

    def __getitem__(self, key: str) -> "OutlineEntry":
        return next((child for child in self.children if child.key == key), _MISSING)

    def __bool__(self) -> bool:
        return self.line > 0

    def __iter__(self) -> Iterator["OutlineEntry"]:
        return iter(self.children)

    def at(self, value: Any) -> At | None:
        """Ties a value to this line, if there is such a line."""
        return At(self.line, value) if self else None

    @property
    def fact(self) -> At | None:
        return At(self.line, self.value) if self.value else None

    @property
    def values(self) -> list[At]:
        """The value, and each line that goes on from it."""
        first = [At(self.line, self.value)] if self.value else []
        return first + [At(child.line, child.text) for child in self]

    @property
    def labels(self) -> At | None:
        pairs = ((line, *text.partition("=")) for line, text in self.values)
        return self.at({key: At(line, value) for line, key, _, value in pairs})

    @property
    def pairs(self) -> At | None:
        """The `key: value` lines under it."""
        return self.at({child.key: At(child.line, child.value) for child in self})

    @property
    def cells(self) -> list[str]:
        return _GAP.split(self.text)


_MISSING = OutlineEntry()


def parse_outline(lines: list[str], first: int) -> OutlineEntry:
    """Returns the tree of these lines, which start at line number `first`."""
    root, resume = OutlineEntry(first), 0
    above = [(-1, root)]
    for index, line in enumerate(lines):
        if index < resume or not (text := line.strip()):
            continue
        indent, entry = len(line) - len(line.lstrip()), OutlineEntry(first + index, text)
        while above[-1][0] >= indent:
            above.pop()
        above[-1][1].children.append(entry)
        if entry.key == "Message" and above[-1][1].value == "Terminated":
            resume = _end_of_message(lines, index)
            entry.value = "\n".join([entry.value, *lines[index + 1 : resume]])
        above.append((indent, entry))
    return root


def _end_of_message(lines: list[str], start: int) -> int:
    """A container's last words are printed with no indent, up to its exit code."""
    following = range(start + 1, min(start + _MAX_MESSAGE_LINES, len(lines)))
    return next((at for at in following if lines[at].lstrip().startswith("Exit Code:")), start + 1)


class LineSource:
    """Knows the line of each field of an object that was read from text."""

    def __init__(self, file: EvidenceFile, line: int) -> None:
        self._file = file
        self._lines: dict[Path, int] = {(): line}

    def unwrap(self, value: Any, path: Path = ()) -> Any:
        """Returns the value with each `At` noted and removed, and with no member that is None."""
        if type(value) is At:
            self._lines[path], value = value
        if type(value) is dict:
            members = ((key, one) for key, one in value.items() if one is not None)
            return {key: self.unwrap(one, (*path, key)) for key, one in members}
        if type(value) is list:
            return [self.unwrap(one, (*path, index)) for index, one in enumerate(value)]
        return value

    def quote(self, path: Path) -> Quote:
        below = path[-1].number if path and isinstance(path[-1], TextLine) else 0
        while path not in self._lines:
            path = path[:-1]
        return self._file.quote(self._lines[path] + below)
