"""Kubernetes objects, whose every field can quote the line that it was read from."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from truncation.triage.evidence import Quote
from truncation.triage.observations import Subject


class TextLine(NamedTuple):
    """The last step of a path that leads to one line of a value."""

    number: int  # from 0
    text: str
    repeats: int  # how many equal lines come before it


Path = tuple[str | int | TextLine, ...]

CLUSTER_KINDS = frozenset(
    {"Node", "Namespace", "PersistentVolume", "StorageClass", "ClusterRole", "APIService"}
)
VALID_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:@-]{0,252}")  # never taken for a flag


class Form(IntEnum):
    """How an object was printed. A higher one tells more."""

    TABLE = 1
    DESCRIPTION = 2
    MANIFEST = 3


class ObjectSource(Protocol):
    """The text of one object."""

    def quote(self, path: Path) -> Quote:
        """Quotes the field at `path`, or else a line that names or holds it."""


class Field:
    """A value in an object. One that is missing, or of the wrong type, reads as empty."""

    __slots__ = "path", "source", "value"

    def __init__(self, value: Any, source: ObjectSource, path: Path = ()) -> None:
        self.value, self.source, self.path = value, source, path

    def __getitem__(self, dotted: str) -> "Field":
        value, keys = self.value, _keys(dotted)
        for key in keys:
            value = value.get(key) if type(value) is dict else None
        return Field(value, self.source, self.path + keys)

    def __iter__(self) -> Iterator["Field"]:
        for index, item in enumerate(self.value if type(self.value) is list else ()):
            yield Field(item, self.source, (*self.path, index))

    def __bool__(self) -> bool:
        return bool(self.value)

    def member(self, key: str) -> "Field":
        """Returns a member whose key may have dots in it."""
        value = self.value.get(key) if type(self.value) is dict else None
        return Field(value, self.source, (*self.path, key))

    def members(self) -> list[tuple[str, "Field"]]:
        return [(key, self.member(key)) for key in self.value] if type(self.value) is dict else []

    def find(self, key: str, wanted: str) -> "Field":
        """Returns the first item of a list whose `key` has this value."""
        for index, item in enumerate(self.value if type(self.value) is list else ()):
            if type(item) is dict and item.get(key) == wanted:
                return Field(item, self.source, (*self.path, index))
        return Field(None, self.source, self.path)

    def lines(self) -> list["Field"]:
        """Returns the lines of a text, such as a file in a ConfigMap."""
        seen, lines = Counter[str](), []
        for number, text in enumerate(map(str.strip, self.text.split("\n"))):
            lines.append(Field(text, self.source, (*self.path, TextLine(number, text, seen[text]))))
            seen[text] += 1
        return lines

    @property
    def exists(self) -> bool:
        return self.value is not None

    @property
    def text(self) -> str:
        return _text(self.value)

    @property
    def texts(self) -> list[str]:
        return list(map(_text, self.value)) if type(self.value) is list else []

    @property
    def number(self) -> int:
        text = self.text
        return int(text) if text.isdecimal() and len(text) < 19 else 0

    @property
    def mapping(self) -> dict[str, str]:
        members = self.value.items() if type(self.value) is dict else ()
        return {key: _text(value) for key, value in members}

    def quote(self) -> Quote:
        return self.source.quote(self.path)


class ClusterEvent(NamedTuple):
    is_warning: bool
    reason: str
    message: str
    repeats: int  # or 0 where that is not told
    first: float
    last: float
    line: Field
    container: str  # that it is about, where that is known


class KubeObject(Field):
    """A whole object. The cluster that it joins fills in `subject`, `created` and `events`."""

    __slots__ = "created", "events", "form", "kind", "labels", "name", "namespace", "subject"

    def __init__(self, kind: str, value: dict[str, Any], source: ObjectSource, form: Form) -> None:
        super().__init__(value, source)
        self.kind, self.form = kind, form
        metadata = self["metadata"]
        self.name, self.namespace = metadata["name"].text, metadata["namespace"].text
        self.labels = metadata["labels"].mapping
        self.subject = Subject("workload", self.name, self.namespace)
        self.created: float | None = None
        self.events: list[ClusterEvent] = []  # the latest first

    @property
    def is_valid(self) -> bool:
        names = self.kind, self.name, self.namespace or "none"
        return all(map(VALID_NAME.fullmatch, names))

    @property
    def warnings(self) -> list[ClusterEvent]:
        return [event for event in self.events if event.is_warning]

    def event(self, *reasons: str) -> ClusterEvent | None:
        """Returns the latest event with one of these reasons."""
        return next((event for event in self.events if event.reason in reasons), None)

    def condition(self, name: str) -> Field:
        return self["status.conditions"].find("type", name)

    def annotation(self, key: str) -> Field:
        return self["metadata.annotations"].member(key)


class Listing(NamedTuple):
    """Objects that were printed together."""

    objects: list[KubeObject]
    is_complete: bool  # it holds all of its kinds in its namespaces, so what it lacks is missing


@lru_cache(1_000)
def _keys(dotted: str) -> tuple[str, ...]:
    return tuple(dotted.split("."))


def _text(value: object) -> str:
    return value if type(value) is str else str(value) if type(value) in (int, float) else ""
