"""What the user types while no prompt is up: the line being edited, and those already entered."""

from collections import deque
from collections.abc import Callable, Iterator

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from shello.text import one_line, replace_unprintable
from shello.ui.screen import cropped

ENTER = (Keys.Enter, Keys.ControlJ)
MAX_ENTERED_DRAWN = 3
MAX_DRAFT_ROWS = 3

# How far each key reaches from the cursor.
_MOVES: dict[Keys | str, Callable[[Document], int]] = {
    **dict.fromkeys((Keys.Left, Keys.ControlB), lambda _: -1),
    **dict.fromkeys((Keys.Right, Keys.ControlF), lambda _: 1),
    **dict.fromkeys((Keys.Home, Keys.ControlA), lambda text: -text.cursor_position),
    **dict.fromkeys((Keys.End, Keys.ControlE), lambda text: len(text.text_after_cursor)),
    Keys.ControlLeft: lambda text: text.find_previous_word_beginning() or 0,
    Keys.ControlRight: lambda text: text.find_next_word_ending() or 0,
}
_DELETIONS: dict[Keys | str, Callable[[Document], int]] = {
    Keys.Backspace: _MOVES[Keys.Left],
    Keys.Delete: _MOVES[Keys.Right],
    Keys.ControlD: _MOVES[Keys.Right],
    Keys.ControlU: _MOVES[Keys.Home],
    Keys.ControlK: _MOVES[Keys.End],
    Keys.ControlW: lambda text: (
        text.find_start_of_previous_word(WORD=True) or -text.cursor_position
    ),
}


class TypedText:
    """Edits a line. Enter adds a question to `messages`, and holds all else for the next prompt.

    `as_question` returns the question in a line, or "" if the line is not for the model.
    """

    def __init__(
        self, messages: deque[str] | None = None, as_question: Callable[[str], str] = lambda _: ""
    ):
        self.hint = ""  # drawn under a line that is being edited
        self._messages = deque[str]() if messages is None else messages
        self._as_question = as_question
        self._held: list[str] = []
        self._buffer = Buffer(multiline=True)

    @property
    def draft(self) -> str:
        return self._buffer.text

    def press(self, press: KeyPress) -> None:
        buffer, key = self._buffer, press.key
        if key in ENTER:
            self._enter()
        elif key in _MOVES:
            buffer.cursor_position += _MOVES[key](buffer.document)
        elif key in _DELETIONS:
            reach = _DELETIONS[key](buffer.document)
            buffer.delete(reach) if reach > 0 else buffer.delete_before_cursor(-reach)
        elif key == Keys.Up and not self.draft:
            buffer.insert_text(self.take())
        elif key == Keys.BracketedPaste:
            buffer.insert_text(press.data.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n"))
        elif not isinstance(key, Keys):
            buffer.insert_text(press.data)

    def take(self) -> str:
        """Returns all that the model has not read, to be edited and never submitted."""
        lines = [*self._held, *self._take_unread(), self.draft]
        self._held = []
        self._buffer.reset()
        return "\n".join(filter(None, lines))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        entered = [("for the prompt", line) for line in self._held]
        entered += [("for the model's next step", line) for line in self._messages.copy()]
        for purpose, line in entered[-MAX_ENTERED_DRAWN:]:
            yield cropped(f"↳ {purpose}: {one_line(line, options.max_width)}", "cyan")
        if (document := self._buffer.document).text:
            yield _with_cursor(document, options.max_width * MAX_DRAFT_ROWS // 2)
            if self.hint:
                yield cropped(self.hint, "dim")

    def _enter(self) -> None:
        if question := self._as_question(self.draft):
            self._messages.append(question)
        elif self.draft.strip():
            self._held.append(self.draft)
        self._buffer.reset()

    def _take_unread(self) -> Iterator[str]:
        while self._messages:
            try:
                message = self._messages.popleft()
            except IndexError:  # the model has just taken it
                return
            yield message if self._as_question(message) == message else f"?{message}"


def _with_cursor(document: Document, reach: int) -> Text:
    """Returns the text within `reach` of the cursor, which is drawn as the real one is hidden."""
    before, after = document.text_before_cursor, document.text_after_cursor or " "
    before, after = (
        replace_unprintable(part.replace("\n", "⏎").replace("\t", " "))
        for part in (before[-reach:], after[:reach])
    )
    return Text.assemble(("❯ ", "bold"), before, (after[0], "reverse"), after[1:])
