"""Walks through history in the line being edited: Up and Down, Ctrl-R, and the grey suggestion."""

from collections.abc import Iterator

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

from shello.repl.prompt.history import PromptHistory


class HistoryNavigator:
    """Puts earlier lines in the buffer, by prefix or by search."""

    def __init__(self, history: PromptHistory, buffer: Buffer):
        self._history = history
        self._buffer = buffer
        self._older: Iterator[str] = iter(())
        self._matches: list[str] = []  # what was typed, then each match so far
        self._index = 0
        self.query: str | None = None  # None unless Ctrl-R is searching
        self.is_failing = False

    @property
    def is_browsing(self) -> bool:
        """Whether an entry was just recalled. Up then goes past it, however many lines it has."""
        is_at_end = self._buffer.document.is_cursor_at_the_end
        return is_at_end and not self._is_edited() and self._index > 0

    def reset(self) -> None:
        self._matches = []
        self.query = None

    def older(self, *, by_prefix: bool = True) -> None:
        if self.query is None and self._is_edited():
            text = self._buffer.text
            self._begin(text, self._history.starting_with(text if by_prefix else ""))
        if self._index + 1 == len(self._matches):
            line = next((line for line in self._older if line != self._matches[0]), None)
            self.is_failing = line is None
            if line is None:
                return
            self._matches.append(line)
        self._show(self._index + 1)

    def newer(self) -> None:
        if not self._is_edited() and self._index:
            self._show(self._index - 1)

    def search(self, query: str) -> None:
        typed = self._buffer.text if self.query is None else self._matches[0]
        self.query = query
        self._begin(typed, self._history.containing(query))
        # A search that fails must not leave an earlier match under Enter.
        self._show(0)
        if query:
            self.older()

    def end_search(self, *, restore: bool = False) -> None:
        if restore:
            self._show(0)
        self.query = None

    def suggestion(self) -> str:
        """Returns the rest of the newest one-line entry that starts with what is typed."""
        text = self._buffer.text
        at_end = self._buffer.cursor_position == len(text)
        if not text.strip() or not at_end or self.query is not None or self._buffer.complete_state:
            return ""
        line = next(self._history.starting_with(text), "")
        return "" if "\n" in line else line[len(text) :]

    def last(self) -> str:
        return next(self._history.starting_with(""), "")

    def last_word(self) -> str:
        from shello.repl.prompt.expansion import words_of

        return "".join(words_of(self.last())[-1:])

    def _is_edited(self) -> bool:
        return not self._matches or self._matches[self._index] != self._buffer.text

    def _begin(self, typed: str, older: Iterator[str]) -> None:
        self._matches, self._older, self._index = [typed], older, 0
        self.is_failing = False

    def _show(self, index: int) -> None:
        self._index = index
        self._buffer.document = Document(self._matches[index])
