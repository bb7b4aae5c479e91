"""Gathers a document into columns: one for all the values that stand at each jq path."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate, chain, compress, islice
from operator import itemgetter
from typing import Any

from truncation.structured.error_values import ErrorValues, ValueClassifier
from truncation.structured.locations import Locate, Location, detached, step_of
from truncation.structured.summary import MAX_DEPTH, Piece, Unstructured
from truncation.structured.value_stats import ValueStats

_MAX_COLUMNS = 4000
_MAX_COLUMN_BYTES = 200_000_000_000  # the time that it takes grows with paths times size
_MAX_FIELDS = 150  # an object with more keys than this is a map, and its values one column
_ERROR_FIELD = re.compile(
    r"(?i)\.(?:last_?)?(?:err|errors?|exception)(?:_?(?:message|msg))?(?:\[\])?$"
)
_CONDITION = r' | "\(.type)=\(.status)"'  # False is healthy for one type, and not for the next


class PathColumn:
    """The values at one jq path, and the columns below it. Iterating yields them all."""

    def __init__(self, path: str, parent: "PathColumn | None", document: "DocumentState") -> None:
        self.path = path
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.values = ValueStats(document.classifier, presumed=bool(_ERROR_FIELD.search(path)))
        self.fields: dict[str, PathColumn] = {}
        self.each: PathColumn | None = None  # an array's items, or a map's values
        self.conditions: PathColumn | None = None
        self.keys: ErrorValues[Location] | None = None  # of a map
        self.example_key = ""
        self.lacking: list[Location] = []  # objects that do not have this field
        self._document = document
        document.column_count += 1
        if self.depth > MAX_DEPTH:
            raise Unstructured("it is nested too deeply")

    def __iter__(self) -> Iterator["PathColumn"]:
        yield self
        for child in (self.conditions, *self.fields.values(), self.each):
            yield from child or ()

    def add(self, values: list[Any], locate: Locate) -> None:
        """Adds a batch of values. `locate` says where the value at an index stands."""
        for value_type, (alike, locate_value) in self.values.add(values, locate).items():
            self.add_members(value_type, alike, locate_value)

    def add_members(
        self, value_type: type, holders: list[Any], locate: Locate, first: int = 0
    ) -> None:
        """Adds the members of some objects or arrays to the columns below."""
        if value_type is dict:
            self._add_objects(holders, locate)
        elif items := list(chain.from_iterable(holders)):
            self._each().add(items, _among(holders, locate, first))

    def child(self, step: str | int) -> "PathColumn":
        if isinstance(step, int) or (step not in self.fields and self.keys):
            return self._each()
        if step not in self.fields:
            path = self.path + step_of(step)
            self.fields[step] = PathColumn(
                path if path[0] == "." else f".{path}", self, self._document
            )
        return self.fields[step]

    def _each(self) -> "PathColumn":
        self.each = self.each or PathColumn(f"{self.path or '.'}[]", self, self._document)
        return self.each

    def _add_objects(self, objects: list[dict[str, Any]], locate: Locate) -> None:
        keys = Counter(chain.from_iterable(objects))
        new = [key for key in keys if key not in self.fields]
        if new and (self.keys or self._is_map(objects, new)):
            is_usual = (
                len(objects) > 2 and not self.keys and self._document.column_count < _MAX_COLUMNS
            )
            for key in islice((k for k in new if is_usual and keys[k] * 2 > len(objects)), 500):
                self.child(key)
            self._add_entries(objects, locate)
            keys = Counter({key: keys[key] for key in self.fields if key in keys})
        for key, count in keys.items():
            self.child(key)._add_field(key, count, objects, locate)
        if self.path.lower().endswith("conditions[]") and keys["type"] == keys["status"] == len(
            objects
        ):
            self.conditions = self.conditions or PathColumn(
                self.path + _CONDITION, self, self._document
            )
            states = [f"{one['type']}={one['status']}" for one in objects]
            self.conditions.add(states, _field("status", locate))

    def _is_map(self, objects: list[dict[str, Any]], new: list[str]) -> bool:
        if len(self.fields) + len(new) > _MAX_FIELDS or self._document.column_count > _MAX_COLUMNS:
            return True
        values = objects[0].values()
        if self.fields or len(values) < 8 or set(map(type, values)) != {dict}:
            return False
        return len(set(map(tuple, values))) * 3 <= len(values)  # records, keyed by their names

    def _add_field(self, key: str, count: int, objects: list[Any], locate: Locate) -> None:
        if count == len(objects):
            self.add(list(map(itemgetter(key), objects)), _field(key, locate))
            return
        has = [key in one for one in objects]
        if count * 10 >= len(objects) * 9 and len(self.lacking) < 5:
            without = islice((n for n, present in enumerate(has) if not present), 5)
            self.lacking += (detached(locate(n)) for n in without)
        indexes = list(compress(range(len(objects)), has))
        values = list(map(itemgetter(key), compress(objects, has)))
        self.add(values, _field(key, lambda index: locate(indexes[index])))

    def _add_entries(self, objects: list[dict[str, Any]], locate: Locate) -> None:
        if fields := self.fields:
            objects = [{k: v for k, v in one.items() if k not in fields} for one in objects]
        if keys := list(chain.from_iterable(objects)):
            locate_member = _among(objects, locate, 0)
            self.example_key = self.example_key or keys[0]
            self.keys = self.keys or ErrorValues(self._document.classifier, 1)
            self.keys.add(keys, Counter(keys), lambda index: detached(locate_member(index)))
            self._each().add(list(chain.from_iterable(map(dict.values, objects))), locate_member)


class DocumentState:
    """What the columns of one document share."""

    def __init__(self) -> None:
        self.classifier = ValueClassifier()
        self.column_count = 0


def columns_of(pieces: Iterable[Piece], size: int) -> PathColumn:
    """Returns the root column of a document of `size` bytes."""
    document = DocumentState()
    root = PathColumn("", None, document)
    max_columns = max(_MAX_COLUMNS // 2, _MAX_COLUMN_BYTES // max(1, size))
    opened = set()
    for steps, value, whole, first in pieces:
        if document.column_count > max_columns:
            raise Unstructured(f"it has over {max_columns:,} paths, too many for its size")
        column, location = root, Location(steps, value)
        for step in steps:
            column = column.child(step)
        if whole:
            column.add([value], [location].__getitem__)
        elif steps in opened:
            column.add_members(type(value), [value], [location].__getitem__, first)
        else:
            opened.add(steps)
            column.values.add_large(type(value), location)
    return root


def _field(key: str, locate: Locate) -> Locate:
    def locate_member(index: int) -> Location:
        holder = locate(index)
        return holder.member(key, holder.value[key], item=False)

    return locate_member


def _among(holders: list[Any], locate: Locate, first: int) -> Locate:
    """Locates the members of all the holders, as they stand end to end."""
    starts = cache(lambda: list(accumulate(map(len, holders), initial=0)))
    keys = cache(lambda number: list(holders[number]))

    @cache
    def locate_member(index: int) -> Location:
        number = bisect_right(starts(), index) - 1
        holder, offset = holders[number], index - starts()[number]
        if type(holder) is list:
            return locate(number).member(first + offset, holder[offset], item=True)
        key = keys(number)[offset]
        return locate(number).member(key, holder[key], item=True)

    return locate_member
