"""The line being edited, and what can be done to it beyond typing."""

import os
from collections.abc import Callable

from prompt_toolkit.application import get_app, run_in_terminal
from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.completion import Completion
from prompt_toolkit.document import Document

from shello.repl.prompt.background import in_background
from shello.repl.prompt.history import PromptHistory
from shello.repl.prompt.recall import HistoryNavigator
from shello.repl.routing import Lane, Route
from shello.shell import ShellState
from shello.shell.user_shell import TabCandidate
from shello.text import printable, replace_unprintable

_MAX_SHOWN_PASTE_CHARS = 10_000
_MAX_PREVIEW_CHARS = 4_000
_COMPLETION_WAIT_SECONDS = 0.2
_MAX_MENU_ITEMS = 1000
_COMPLETING = "completing…"
_GAVE_UP = "Your shell's completion did not answer, and was stopped."


class InputLine:
    """The text being edited, with its pastes, its route and its completions."""

    def __init__(
        self,
        history: PromptHistory,
        route: Callable[[str], Route],
        complete: Callable[[str, str], list[TabCandidate]],
        state: ShellState,
    ):
        self.buffer = Buffer(multiline=True)
        self.recall = HistoryNavigator(history, self.buffer)
        self.suggested: tuple[str, ...] = ()  # by the model's last answer
        self._state = state
        self._note = Document(), ""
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

    @property
    def note(self) -> str:
        """What has become of the last Tab or editor, until the text changes."""
        document, note = self._note
        return note if document == self.buffer.document else ""

    def reset(self) -> None:
        self._note = Document(), ""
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
        """Expands `!!`, `^old^new` and the like, to be seen before they run."""
        text = self.buffer.text
        if "!" not in text and not text.startswith("^"):
            return False
        from shello.repl.prompt.expansion import expand, substitute

        if self.preview().lane is Lane.SHELL:
            change = substitute if text.startswith("^") else expand
            self._replace(change(text, self.recall.last()))
        return text != self.buffer.text

    def open_in_editor(self) -> None:
        """Lets the user's editor change the text, which then waits for Enter."""
        import click

        env = self._state.env

        def edit() -> None:
            editor, text = env.get("VISUAL") or env.get("EDITOR"), self.text + "\n"
            try:
                edited = click.edit(
                    text.encode(errors="replace"), editor, env, require_save=False, extension=".sh"
                )
            except (click.ClickException, OSError, ValueError) as error:
                self._note = self.buffer.document, f"{error}. $EDITOR chooses the editor."
                return
            self.buffer.reset()
            self.paste(printable((edited or b"").decode("utf-8-sig", "replace")))

        run_in_terminal(edit)

    def complete(self) -> None:
        document = self.buffer.document
        if suggestion := self.preview().suggestion:
            indent = " " if document.text.startswith(" ") else ""  # a private line stays so
            self.buffer.document = Document(indent + suggestion)
            return
        if self.note == _COMPLETING:
            return

        def find() -> list[TabCandidate] | None:
            typed = document.text_before_cursor.replace("\\\n", "").rpartition("\n")[2]
            try:
                return self._find_completions(typed, document.text_after_cursor)
            except TimeoutError:
                return None

        def offer(candidates: list[TabCandidate] | None) -> None:
            if self.buffer.document == document:
                self._note = document, _GAVE_UP if candidates is None else ""
                if candidates:
                    self._offer(candidates)
            elif self._note[0] == document:
                self._note = document, ""
            get_app().invalidate()

        # Over a slow link Tab and Enter arrive together, and Enter means the completed line.
        self._note = document, _COMPLETING
        in_background(find, offer, _COMPLETION_WAIT_SECONDS)

    def _offer(self, candidates: list[TabCandidate]) -> None:
        """Types what all have in common, and lists them when that leaves a choice."""
        typed = candidates[0].replaces
        common = os.path.commonprefix([one.text for one in candidates])  # noqa: RUF071
        if (len(common) - len(common.rstrip("\\"))) % 2:  # half of an escape
            common = common[:-1]
        if len(common) > typed or len(candidates) == 1:
            if self.buffer.document.current_char == " " and not common.endswith("\\ "):
                common = common.removesuffix(" ")
            self.buffer.delete_before_cursor(typed)
            self.buffer.insert_text(common)
            typed = len(common)
        if len(candidates) > 1:
            menu = [
                Completion(text, -typed, label, replace_unprintable(description))
                for text, _, label, description in candidates[:_MAX_MENU_ITEMS]
            ]
            self.buffer.complete_state = CompletionState(self.buffer.document, menu)
            self.buffer.on_completions_changed.fire()

    def _replace(self, text: str) -> None:
        cursor = self.buffer.cursor_position + len(text) - len(self.buffer.text)
        self.buffer.document = Document(text, max(cursor, 0))
