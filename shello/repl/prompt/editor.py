"""The prompt on a terminal that can move its cursor.

The layout is built here and not by PromptSession, whose parts cost time on every prompt. It never
asks where the cursor is, so the toolbar sits under the input and no reply is ever waited for.
"""

import os
import sys
from collections.abc import Callable

from prompt_toolkit.application import Application
from prompt_toolkit.document import Document
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.filters import is_done
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import (
    BufferControl,
    CompletionsMenu,
    ConditionalContainer,
    FormattedTextControl,
    HSplit,
    Layout,
    Window,
)
from prompt_toolkit.layout.processors import AfterInput
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output import ColorDepth, create_output
from prompt_toolkit.output.vt100 import Vt100_Output

from shello.interrupts import ignore_sigint
from shello.repl.prompt import toolbar
from shello.repl.prompt.keys import key_bindings
from shello.repl.prompt.line import InputLine
from shello.repl.routing import Lane

Row = Callable[[int], StyleAndTextTuples]  # given the terminal's width

_MENU_ROWS = 8
_ESCAPE_SECONDS = {EditingMode.EMACS: 0.5, EditingMode.VI: 0.1}  # until Esc is no start of a key


class Editor:
    """The prompt_toolkit application: a header, the input, the completions and the toolbar."""

    def __init__(
        self, line: InputLine, header: Row, footer: Row, is_finished: Callable[[str], bool]
    ):
        self._line = line
        self._typed_ahead: list[KeyPress] = []
        self._on_drawn: Callable[[], None] | None = None
        output = create_output(always_prefer_tty=True)
        if isinstance(output, Vt100_Output):
            output.enable_cpr = False
        self._app: Application[str] = Application(
            layout=self._layout(header, footer),
            key_bindings=key_bindings(line, is_finished),
            output=output,
            color_depth=ColorDepth.MONOCHROME if os.environ.get("NO_COLOR") else None,
            include_default_pygments_style=False,
            after_render=lambda _: self._drawn(),
            terminal_size_polling_interval=0.5 if sys.platform == "win32" else None,
        )

    def read(self, prefill: str, on_drawn: Callable[[], None]) -> str:
        self._line.reset()
        self._on_drawn = on_drawn
        # Keys that followed an Enter came before the prefill. As a paste, it cannot submit itself.
        keys = self._typed_ahead + ([KeyPress(Keys.BracketedPaste, prefill)] if prefill else [])
        try:
            with ignore_sigint():
                return self._app.run(
                    pre_run=lambda: self._app.key_processor.feed_multiple(keys),
                    set_exception_handler=False,
                    handle_sigint=False,
                )
        finally:
            self._app.renderer.reset()  # after a signal in the first drawing, nothing else does
            # Kept here, where they cannot answer a dialog that opens before the next prompt.
            self._typed_ahead = get_typeahead(self._app.input)

    def use_vi_keys(self, is_wanted: bool) -> None:
        self._app.editing_mode = EditingMode.VI if is_wanted else EditingMode.EMACS
        self._app.ttimeoutlen = _ESCAPE_SECONDS[self._app.editing_mode]

    def discard_typeahead(self) -> None:
        self._typed_ahead = []

    def print_above(self, draw: Callable[[], None]) -> None:
        """Takes the prompt off the screen, calls `draw`, and puts it back as it was.

        Unlike `run_in_terminal` it stays in raw mode, so keys typed meanwhile are not echoed.
        """
        if self._app.is_running and not self._app.is_done:
            self._app.renderer.erase()
            self._app.output.enable_bracketed_paste()  # or a paste that came now would be run
            self._app.output.flush()
            draw()
            self._app.invalidate()

    def redraw(self) -> None:
        self._app.invalidate()

    def _drawn(self) -> None:
        on_drawn, self._on_drawn = self._on_drawn, None
        if on_drawn:
            on_drawn()

    def _layout(self, header: Row, footer: Row) -> Layout:
        entry = Window(
            BufferControl(
                self._line.buffer,
                lexer=_Highlighter(self._line),
                input_processors=[AfterInput(self._suggestion)],
                include_default_input_processors=False,
            ),
            get_line_prefix=_prefix,
            wrap_lines=True,
            dont_extend_height=True,
        )
        below = HSplit([CompletionsMenu(_MENU_ROWS, scroll_offset=1), self._row(footer)])
        rows = [self._row(header), entry, ConditionalContainer(below, ~is_done)]
        return Layout(HSplit(rows), focused_element=entry)

    def _row(self, row: Row) -> Window:
        control = FormattedTextControl(lambda: row(self._app.output.get_size().columns))
        return Window(control, height=1)

    def _suggestion(self) -> StyleAndTextTuples:
        # Italic as well as grey, so that it differs from typed text without colour too.
        return [] if is_done() else [(f"{toolbar.GREY} italic", self._line.recall.suggestion())]


def _prefix(line_number: int, wrap_count: int) -> StyleAndTextTuples:
    if wrap_count:
        return []
    return [(toolbar.GREY, toolbar.CONTINUATION)] if line_number else [("ansicyan", toolbar.ARROW)]


class _Highlighter(Lexer):
    def __init__(self, line: InputLine):
        self._line = line

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        if not document.text:
            return lambda _: []
        from shello.repl.prompt.highlighting import highlight

        return highlight(document.text, self._line.preview().lane).__getitem__

    def invalidation_hash(self) -> Lane:
        return self._line.preview().lane
