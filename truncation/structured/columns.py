"""Turns a document into columns: all the values that stand at one jq path."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

_DEEPEST = 30
_MOST_KEYS = 150  # objects with more keys than this are maps, and their values one column
_NAMES = ("name", "Name", "id", "Id", "InstanceId", "address")


class Place(NamedTuple):
    path: str
    owner: str = ""  # the name of the outermost list item that it lies in


class Column(NamedTuple):
    path: str
    values: list[Any]
    place: Callable[[int], Place]  # worked out only for the few values that are shown
    parents: int = 1  # how many objects could have had this key


def columns(document: object) -> Iterator[Column]:
    return _descend(Column("", [document], lambda _: Place("")), 0)


def _descend(column: Column, depth: int) -> Iterator[Column]:
    yield column
    if depth < _DEEPEST:
        for child in _children(column):
            yield from _descend(child, depth + 1)


def _children(column: Column) -> Iterator[Column]:
    types = set(map(type, column.values))
    if tuple in types:
        objects = [value for value in column.values if type(value) is tuple]
        keys = Counter(chain.from_iterable(value[0] for value in objects))
        for key, count in keys.items():
            if len(keys) <= _MOST_KEYS or count * 2 > len(objects) > 2:
                yield _field(column, objects, key)
        if len(keys) > _MOST_KEYS:
            yield _members(column, tuple)
    if list in types and (items := _members(column, list)).values:
        yield items


def _field(parent: Column, objects: list[tuple[Any, ...]], key: str) -> Column:
    def place(index: int) -> Place:
        holders = (
            n for n, value in enumerate(parent.values) if type(value) is tuple and key in value[0]
        )
        path, owner = parent.place(next(islice(holders, index, None)))
        return Place(path + _step(key), owner)

    values = [value[value[0][key]] for value in objects if key in value[0]]
    return Column(parent.path + _step(key), values, place, len(objects))


def _members(parent: Column, kind: type[Any]) -> Column:
    skip = int(kind is tuple)  # an object's layout

    def place(index: int) -> Place:
        number = 0
        for number, holder in enumerate(parent.values):  # noqa: B007
            size = len(holder) - skip if type(holder) is kind else 0
            if index < size:
                break
            index -= size
        key = index if kind is list else next(islice(holder[0], index, None))
        path, owner = parent.place(number)
        return Place(f"{path or '.'}[{json.dumps(key)}]", owner or _name(holder[index + skip]))

    holders = [value for value in parent.values if type(value) is kind]
    values = list(chain.from_iterable(holders if kind is list else (h[1:] for h in holders)))
    return Column(f"{parent.path or '.'}[]", values, place)


def _step(key: str) -> str:
    return f".{key}" if key.isidentifier() and key.isascii() else f".{json.dumps(key)}"


def _name(item: Any) -> str:
    if type(item) is not tuple:
        return ""
    members = {key: item[place] for key, place in item[0].items()}
    names = (json.dumps(members[key])[:80] for key in _NAMES if type(members.get(key)) is str)
    return _name(members.get("metadata")) or next(names, "")
