"""Recognises, with no model, an error that a saved lesson is about."""

import datetime
from collections.abc import Callable, Collection
from typing import NamedTuple

import truncation
from shello.notes.library import Library
from shello.notes.note import CAUSE_CHARS, Note
from shello.text import clip

BATCH = 1 << 20  # a census is many times quicker on large pieces
MOST_AT_ONCE = 2


class Reminder(NamedTuple):
    lesson: Note
    line: int

    def in_words(self, mask: Callable[[str], str]) -> str:
        cause = clip(mask(self.lesson.description), CAUSE_CHARS).rstrip(".")
        where = f"line {self.line:,} here; note:{self.lesson.name}"
        return f"This error was seen {self._when()}: {cause} ({where})."

    def _when(self) -> str:
        try:
            day = datetime.date.fromisoformat(self.lesson.seen)
        except ValueError:
            return "before"
        year = "" if day.year == datetime.date.today().year else f" {day.year}"
        return f"on {day.day} {day:%B}{year}"


class Recogniser:
    """Follows one output. The lessons are read only if it holds an error."""

    def __init__(self, library: Library, cwd: str):
        self._library = library
        self._cwd = cwd
        self._census = truncation.ErrorCensus()
        self._waiting = bytearray()

    def feed(self, data: bytes) -> None:
        self._waiting += data
        if len(self._waiting) >= BATCH:
            self._count()

    def finish(self, known: Collection[str]) -> list[Reminder]:
        """The newest lessons first, but for those that are `known` already."""
        self._count()
        self._census.finish()
        lines = {error.fingerprint: error.first for error in self._census.errors}
        notes = self._library.at(self._cwd).by_name.values() if lines else ()
        reminders = [
            Reminder(note, min(lines[fingerprint] for fingerprint in met))
            for note in notes
            if (met := lines.keys() & note.fingerprints) and note.name not in known
        ]
        reminders.sort(key=lambda reminder: reminder.lesson.seen, reverse=True)
        return reminders[:MOST_AT_ONCE]

    def _count(self) -> None:
        self._census.feed(bytes(self._waiting))
        self._waiting.clear()
