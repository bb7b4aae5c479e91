"""Reads keys while no prompt is up: typing during a turn, and the key that answers a question."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator

from prompt_toolkit.input import Input, create_input
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from shello.interrupts import defer_signals
from shello.ui.screen import Screen
from shello.ui.typed_text import ENTER, TypedText

POLL_SECONDS = 0.02
PAUSE_SECONDS = 0.7  # without a key, before someone who was typing is shown a question
WORD_GAP_SECONDS = 0.35  # keys that are closer together than this are typing
HABITUAL_ANSWERS = ("y", "n")  # alone, and not on offer, these are a slip and no typing
FINISH_TYPING = "Finish with Enter, or clear with Ctrl-U. Then the keys above work."


class Keyboard:
    """Shows typing under the screen's animation, and tells it from the answer to a question."""

    def __init__(self, screen: Screen, typed: TypedText | None = None):
        self.typed = typed or TypedText()
        self._screen = screen
        self._reading = threading.Lock()
        self._typed_at = float("-inf")

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """Takes typing inside the block, while something is animated.

        At other times the terminal may be a dialog's or the user's shell's, so keys are left in it.
        """
        undo = contextlib.ExitStack()
        try:
            if self._screen.is_live and sys.platform != "win32":
                self._listen(undo)
            yield
        finally:
            self._stop_listening(undo)

    def ask(self, show_question: Callable[[], None], choices: Collection[str], refusal: str) -> str:
        """Returns one of `choices`, pressed on its own after the question was shown.

        While a line is half typed, only `refusal` counts. That is also the answer if the terminal
        has closed.
        """
        terminal = create_input()
        with self._reading, terminal.raw_mode(), contextlib.ExitStack() as undo:
            undo.enter_context(self._screen.with_footer(self.typed))
            undo.callback(setattr, self.typed, "hint", "")
            self._screen.animate(None)
            self._keep(get_typeahead(terminal) + _read(terminal))
            while not (terminal.closed or self._has_paused(PAUSE_SECONDS)):
                self._keep(_wait_for_keys(terminal))
            self.typed.hint = FINISH_TYPING
            show_question()
            while not terminal.closed:
                offered = [refusal] if self.typed.draft else choices
                if key := self._next_answer(terminal, offered):
                    return key
        return refusal

    def _next_answer(self, terminal: Input, choices: Collection[str]) -> str:
        """Returns a choice if the next key is one and stands alone. Else it is typing."""
        presses = _wait_for_keys(terminal)
        key = _only_key(presses)
        is_slip = key in HABITUAL_ANSWERS and not self.typed.draft
        if (key in choices or is_slip) and self._has_paused(WORD_GAP_SECONDS):
            ends_at = time.monotonic() + WORD_GAP_SECONDS
            while _only_key(presses) and time.monotonic() < ends_at:
                presses += _wait_for_keys(terminal)
            if _only_key(presses):
                return key if key in choices else ""
        self._keep(presses)
        return ""

    @defer_signals
    def _listen(self, undo: contextlib.ExitStack) -> None:
        from shello.shell.terminal.real_terminal import unbuffered

        ended = threading.Event()
        undo.enter_context(unbuffered())
        undo.enter_context(self._screen.with_footer(self.typed))
        reader = threading.Thread(target=self._read_until, args=[ended], daemon=True)
        reader.start()
        undo.callback(reader.join)
        undo.callback(ended.set)

    @defer_signals
    def _stop_listening(self, undo: contextlib.ExitStack) -> None:
        undo.close()

    def _read_until(self, ended: threading.Event) -> None:
        terminal = create_input()
        while not (terminal.closed or ended.wait(POLL_SECONDS)):
            with self._reading, contextlib.suppress(OSError):  # the terminal may hang up
                if self._screen.is_animating:
                    self._keep(terminal.read_keys())

    def _keep(self, presses: list[KeyPress]) -> None:
        for press in presses:
            self.typed.press(press)
        if presses:
            self._typed_at = time.monotonic()
            self._screen.refresh()

    def _has_paused(self, seconds: float) -> bool:
        return time.monotonic() - self._typed_at >= seconds


def _only_key(presses: list[KeyPress]) -> str:
    """Returns the key, in lower case, if there is just one besides Enter."""
    keys = [press.key for press in presses if press.key not in ENTER]
    return keys[0].lower() if len(keys) == 1 else ""


def _wait_for_keys(terminal: Input) -> list[KeyPress]:
    time.sleep(POLL_SECONDS)
    return _read(terminal)


def _read(terminal: Input) -> list[KeyPress]:
    presses = [press for press in terminal.read_keys() if press.key != Keys.CPRResponse]
    if any(press.key == Keys.ControlC for press in presses):
        raise KeyboardInterrupt
    return presses
