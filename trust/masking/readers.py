"""Defines readers: masking rules that remember earlier lines, such as a table's header.

A rule's trigger only gives a reader a hint of where to start. Each stream has its own readers.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import NamedTuple

from trust.masking.rules import MaskRule, SecretSpan
from trust.masking.syntax import line_end

MAX_LOOK_BACK = 60_000  # less than the stream holds back


class ReaderContext(NamedTuple):
    """Where an output comes from."""

    command: str = ""
    cwd: str = ""


class StatefulReader:
    """Finds secrets in one stream, a window at a time, from where its hints point."""

    def __init__(self, source: ReaderContext) -> None:
        self.source = source
        self.position = 1  # of the first byte that is unread; a stream starts with a newline

    def spans(self, text: bytes, hints: list[int], stop: int) -> Iterator[SecretSpan]:
        """Yields the secrets of what starts before `stop`."""
        raise NotImplementedError


class LineReader(StatefulReader):
    """Reads each hinted line, and every line for as long as it `is_open`."""

    @property
    def is_open(self) -> bool:
        raise NotImplementedError

    def read(self, text: bytes, start: int, end: int, is_hinted: bool) -> Iterator[SecretSpan]:
        """Yields the secrets of the line text[start:end]."""
        raise NotImplementedError

    def spans(self, text: bytes, hints: list[int], stop: int) -> Iterator[SecretSpan]:
        pending = sorted((at + text.startswith(b"\n", at) for at in hints), reverse=True)
        while True:
            while pending and pending[-1] < self.position:
                pending.pop()
            if pending and not self.is_open:
                floor = max(0, self.position, pending[-1] - MAX_LOOK_BACK)
                self.position = text.rfind(b"\n", floor, pending[-1]) + 1 or floor
            # A line belongs to the window of the newline before it, as its hint may.
            if self.position > min(stop, len(text) - 1) or not (pending or self.is_open):
                return
            start, end = self.position, line_end(text, self.position, len(text))
            self.position = min(end + 1, len(text))
            is_hinted = bool(pending and pending[-1] < end) or end > stop
            yield from self.read(text, start, end, is_hinted)


def reader_class(name: str) -> Callable[[ReaderContext], StatefulReader]:
    """Loads a reader by `module.Class`, since most outputs need none."""
    module, _, member = name.rpartition(".")
    return getattr(import_module(f"trust.masking.{module}"), member)  # type: ignore[no-any-return]


def hint_rule(trigger: bytes, reader: str, lead: bytes = b"") -> MaskRule:
    """Returns a rule that masks nothing itself, but points a reader at its trigger."""
    return MaskRule(
        trigger, lambda _, at: [SecretSpan(at, at, b"", reader=reader)], lead, one_value=True
    )
