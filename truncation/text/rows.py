"""Fits rows of text into a budget. A row is any object with a `text`, and takes a line."""

from collections.abc import Iterable
from typing import Protocol, TypeVar


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


_Row = TypeVar("_Row", bound=_HasText)


def size_of_rows(rows: Iterable[_HasText]) -> int:
    """Returns how many characters the rows take, with a newline each."""
    return sum(len(row.text) + 1 for row in rows)


def rows_that_fit(rows: Iterable[_Row], budget: int) -> list[_Row]:
    """Returns as many of the first rows as fit."""
    kept = []
    for row in rows:
        budget -= len(row.text) + 1
        if budget < 0:
            break
        kept.append(row)
    return kept
