"""The line being edited, and what can be done to it beyond typing."""

import os
import re
from collections.abc import Callable

from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.completion import Completion
from prompt_toolkit.document import Document

from shello.repl.prompt.background import in_background
from shello.repl.prompt.history import PromptHistory
from shello.repl.prompt.recall import HistoryNavigator
from shello.repl.routing import Lane, Route
from shello.repl.routing.router import QUICK_SUBSTITUTION

_MAX_SHOWN_PASTE_CHARS = 10_000
_MAX_PREVIEW_CHARS = 4_000
_COMPLETION_WAIT_SECONDS = 0.2


class InputLine:
    """The text being edited, with its pastes, its route and its completions."""

    def __init__(
        self,
        history: PromptHistory,
        route: Callable[[str], Route],
        complete: Callable[[str], list[Completion]],
    ):
        self.buffer = Buffer(multiline=True)
        self.recall = HistoryNavigator(history, self.buffer)
        self.suggested: tuple[str, ...] = ()  # by the model's last answer
        self._route = route
        self._find_completions = complete
        self._pastes: dict[str, str] = {}
        self._previewed: tuple[str, Route] | None = None

    @property
    def text(self) -> str:
        """The whole text, with the long pastes that the screen only names."""
        text = self.buffer.text
        for label, paste in self._pastes.items():
            text = text.replace(label, paste)
        return text

    def reset(self) -> None:
        self.buffer.reset()
        self.recall.reset()
        self._pastes.clear()
        self.forget_preview()

    def preview(self) -> Route:
        """Returns the route of the line's start. The rest can add doubt, never make it run."""
        if self._previewed is None or self._previewed[0] != self.buffer.text:
            self._previewed = self.buffer.text, self._route(self.text[:_MAX_PREVIEW_CHARS])
        return self._previewed[1]

    def forget_preview(self) -> None:
        self._previewed = None

    def paste(self, data: str) -> None:
        data = data.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n")
        if len(data) > _MAX_SHOWN_PASTE_CHARS:
            lines = data.count("\n") + 1
            label = f"[paste {len(self._pastes) + 1}: {lines:,} lines, {len(data):,} characters]"
            self._pastes[label] = data
            data = label
        self.buffer.insert_text(data)

    def toggle_route(self) -> None:
        """Switches between shell and model by a `!` or `?`, which is seen and kept in history."""
        text = self.buffer.text
        body = text.lstrip()
        indent = text[: len(text) - len(body)]
        wanted, prefix = (
            (Lane.MODEL, "?") if self.preview().lane is Lane.SHELL else (Lane.SHELL, "!")
        )
        if body.startswith("?") or (body.startswith("!") and not body.startswith("! ")):
            body = body[1:].lstrip()
        self._replace(indent + body)
        if self.preview().lane is not wanted:
            self._replace(indent + prefix + body)

    def expand_last(self) -> bool:
        """Expands `!!`, `!$` and `^old^new` from the last line, to be seen before they run."""
        text = self.buffer.text
        if (change := re.fullmatch(QUICK_SUBSTITUTION, text)) and change[1] in self.recall.last():
            self._replace(self.recall.last().replace(change[1], change[2], 1))
            return True
        if "!" not in text or self.preview().lane is not Lane.SHELL or not self.recall.last():
            return False
        from commandline.tokens import tokens

        meanings = {"!!": self.recall.last(), "!$": self.recall.last_word()}
        for token in reversed(list(tokens(text, may_be_prose=True))):
            if meaning := meanings.get(token.text):
                text = text[: token.start] + meaning + text[token.start + len(token.text) :]
        is_changed = text != self.buffer.text
        self._replace(text)
        return is_changed

    def complete(self) -> None:
        document = self.buffer.document
        if suggestion := self.preview().suggestion:
            indent = " " if document.text.startswith(" ") else ""  # a private line stays so
            self.buffer.document = Document(indent + suggestion)
            return

        def offer(completions: list[Completion]) -> None:
            if self.buffer.document == document and completions:
                self._offer(completions)

        # Over a slow link Tab and Enter arrive together, and Enter means the completed line.
        typed = document.current_line_before_cursor
        in_background(lambda: self._find_completions(typed), offer, _COMPLETION_WAIT_SECONDS)

    def _offer(self, completions: list[Completion]) -> None:
        """Types what all have in common, and lists them when that leaves a choice."""
        typed = -completions[0].start_position
        common = os.path.commonprefix([c.text for c in completions])  # noqa: RUF071
        if (len(common) - len(common.rstrip("\\"))) % 2:  # half of an escape
            common = common[:-1]
        if len(common) > typed or len(completions) == 1:
            self.buffer.delete_before_cursor(typed)
            self.buffer.insert_text(common)
            typed = len(common)
        if len(completions) > 1:
            rest = [Completion(c.text, -typed, c.display, c.display_meta) for c in completions]
            self.buffer.complete_state = CompletionState(self.buffer.document, rest)
            self.buffer.on_completions_changed.fire()

    def _replace(self, text: str) -> None:
        cursor = self.buffer.cursor_position + len(text) - len(self.buffer.text)
        self.buffer.document = Document(text, max(cursor, 0))
