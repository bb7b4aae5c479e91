"""Decodes a JSON reply, and finds the lines that its values stand on."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import TypeVar

import msgspec

from truncation.structured.summary import Text, Unstructured

MAX_BYTES = 64_000_000

Shape = TypeVar("Shape")


def decode(text: Text | msgspec.Raw, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise Unstructured(f"it is no reply with metrics: {error}") from None


def decode_reply(text: Text, shape: type[Shape]) -> Shape:
    """Decodes what follows curl's progress meter, which a pipe to jq leaves on the terminal."""
    meter = re.match(rb"(?:(?: +% Total| +Dload|[ \d]{3} +\d).*\n)*", text)
    return decode(bytes(text[meter.end() if meter else 0 :]), shape)


def line_of(text: Text, pattern: bytes) -> int:
    found = re.search(pattern, text)
    return text.count(b"\n", 0, found.start() if found else 0) + 1


class Arrays:
    """The arrays that a reply has under one key, in order."""

    def __init__(self, text: Text, key: str) -> None:
        self.text, self._key = text, key.encode()

    @cached_property
    def starts(self) -> list[int]:
        return [found.end() for found in re.finditer(rb'"%s"\s*:\s*\[' % self._key, self.text)]


class ItemLines(Sequence[int]):
    """The line of each item of one array. It is found only when asked for, as few ever are."""

    def __init__(self, arrays: Arrays, number: int, item: bytes, size: int) -> None:
        """`item` is a regular expression that matches once in each item, at its value."""
        self._arrays, self._number, self._item, self._size = arrays, number, item, size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, place: int) -> int:  # type: ignore[override]
        text, starts = self._arrays.text, self._arrays.starts
        start = starts[self._number] if self._number < len(starts) else 0
        found = next(islice(re.compile(self._item).finditer(text, start), place, None), None)
        return text.count(b"\n", 0, found.start() if found else start) + 1
