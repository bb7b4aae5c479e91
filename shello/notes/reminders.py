"""Recognises, with no model, an error that a saved lesson is about."""

import datetime
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from shello.notes.library import NoteLibrary
from shello.notes.note import MAX_CAUSE_CHARS, Note
from shello.text import clip, counted
from truncation.records.log_format import LogFormat

MAX_REMINDERS = 2


class Reminder(NamedTuple):
    """A lesson that matches an output, and the first line that matches."""

    lesson: Note
    line: int
    more: int = 0  # older lessons that match too

    def describe(self, mask: Callable[[str], str]) -> str:
        cause = clip(mask(self.lesson.description), MAX_CAUSE_CHARS).rstrip(".")
        where = f"line {self.line:,} here; note:{self.lesson.name}"
        text = f"This error was seen {self._when()}: {cause} ({where}). Its cause may differ now."
        return f"{text} Also matching: {counted(self.more, 'older lesson')}." if self.more else text

    def _when(self) -> str:
        try:
            day = datetime.date.fromisoformat(self.lesson.seen)
        except ValueError:
            return "before"
        year = "" if day.year == datetime.date.today().year else f" {day.year}"
        return f"on {day.day} {day:%B}{year}"


class LessonMatcher:
    """Matches one output against the lessons, which are read only if it holds an error."""

    def __init__(self, library: NoteLibrary, cwd: str, formats: Sequence[LogFormat] = ()):
        self._library = library
        self._cwd = cwd
        from shello.notes.signatures import SignatureFinder  # most people have no lessons

        self._finder = SignatureFinder(formats)

    def feed(self, data: bytes) -> None:
        self._finder.feed(data)

    def finish(self, known: Collection[str]) -> list[Reminder]:
        """Returns the newest matching lessons, but for those that are `known` already."""
        # A lesson of 0.1.0 holds the error's own fingerprint, with no address or logger in it.
        found = self._finder.finish()
        lines = {one.fingerprint: both.signature.first for both in found for one in both}
        notes = self._library.at(self._cwd).by_name.values() if lines else ()
        reminders = [
            Reminder(note, min(lines[fingerprint] for fingerprint in matched))
            for note in notes
            if (matched := lines.keys() & note.fingerprints) and note.name not in known
        ]
        reminders.sort(key=lambda reminder: reminder.lesson.seen, reverse=True)
        if more := len(reminders[MAX_REMINDERS:]):
            reminders[MAX_REMINDERS - 1] = reminders[MAX_REMINDERS - 1]._replace(more=more)
        return reminders[:MAX_REMINDERS]
