"""Cuts JSON lines into fields. A nested field is named by its path: `req.method`."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import msgspec

from truncation.records.parsers.base import Column, ParsedLines

MAX_FIELDS = 400
_MAX_DEPTH = 5
_MAX_KEYS = 100  # a nested object with more is a map, and one field
_LAST = "last"  # names the last object of a list, such as the try of a proxy that was answered
_FAULTS = (msgspec.DecodeError, RecursionError, UnicodeError)

Path = tuple[str, ...]


class JsonParser:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.required = ""  # a field that every record of this format has
        self._paths: dict[str, Path] = {}
        self._decoders: dict[tuple[str, ...], msgspec.json.Decoder[Any]] = {}

    def learn(self, lines: Sequence[str]) -> None:
        for line in lines:
            with suppress(*_FAULTS):
                for path in _leaves(msgspec.json.decode(line, type=dict[str, Any])):
                    if len(self._paths) < MAX_FIELDS:
                        self._paths.setdefault(".".join(path), path)
        self.names = list(self._paths)

    def parse(self, lines: Sequence[str], wanted: Collection[str]) -> ParsedLines:
        names = sorted(filter(None, {*wanted, self.required}))
        paths = {name: self._paths.get(name) or tuple(name.split(".")) for name in names}
        keys = tuple(dict.fromkeys(path[0] for path in paths.values() if _is_plain(path[0])))
        decoder = self._decoder(keys)
        records = _decode(decoder, lines)
        matched = [record is not None for record in records]
        if not all(matched):
            empty = decoder.decode("{}")
            records = [empty if record is None else record for record in records]
        tops = {key: list(map(attrgetter(f"f{n}"), records)) for n, key in enumerate(keys)}
        columns = {
            name: _scalars(tops.get(path[0], [None] * len(lines)), path[1:])
            for name, path in paths.items()
        }
        if self.required:
            matched = [value is not None for value in columns[self.required]]
        return ParsedLines(matched, columns)

    def _decoder(self, keys: tuple[str, ...]) -> msgspec.json.Decoder[Any]:
        """Builds objects for the wanted keys alone, which is most of the cost of parsing."""
        if keys not in self._decoders:
            names = {f"f{n}": key for n, key in enumerate(keys)}
            fields = [(name, Any, None) for name in names]
            record = msgspec.defstruct("Record", fields, rename=names, gc=False)
            self._decoders[keys] = msgspec.json.Decoder(record)
        return self._decoders[keys]


def _decode(decoder: msgspec.json.Decoder[Any], lines: Sequence[str]) -> list[Any]:
    with suppress(*_FAULTS):
        return list(map(decoder.decode, lines))
    return [_decode_one(decoder, line) if line[:1] == "{" else None for line in lines]


def _decode_one(decoder: msgspec.json.Decoder[Any], line: str) -> Any:
    try:
        return decoder.decode(line.removesuffix(","))
    except _FAULTS:
        return None


def _is_plain(key: str) -> bool:
    return bool(key) and key.isprintable() and '"' not in key and "\\" not in key


def _leaves(record: dict[str, Any], above: Path = ()) -> Iterator[Path]:
    for key, value in record.items():
        if not _is_plain(key):
            continue
        if isinstance(value, dict) and len(value) <= _MAX_KEYS and len(above) < _MAX_DEPTH:
            yield from _leaves(value, (*above, key))
        elif value is not None:
            yield (*above, key)
        if not above and isinstance(value, list) and value and isinstance(value[-1], dict):
            yield from _leaves(value[-1], (key, _LAST))


def _scalars(column: list[Any], path: Path) -> Column:
    """Follows the path into each value. What is not a scalar is given as JSON."""
    for key in path:
        if key == _LAST and list in map(type, column):
            column = [value[-1] if value and type(value) is list else None for value in column]
            continue
        column = [value.get(key) if type(value) is dict else None for value in column]
    if {list, dict}.isdisjoint(map(type, column)):
        return column
    encode = msgspec.json.encode
    return [encode(v).decode() if isinstance(v, list | dict) else v for v in column]
