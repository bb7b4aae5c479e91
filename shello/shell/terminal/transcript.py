"""Decides what is kept of one typed command's screen output, and whether that is all of it."""

import re
import time
from enum import Enum, auto

from shello.shell.terminal.echo import EchoFilter
from shello.shell.terminal.pager import PagerCopy

ONLY_THE_SCREEN = "a pager or another interactive program ran, and what it did not print is missing"
PAGER_QUIT = "the pager was left before the output ended"
INTERRUPTED = "the command was interrupted before it ended"

_IDLE_KEYS = b"\r\n\x03"  # Enter and Ctrl-C, as pressed while a log is followed
_AFTER_A_PAGER = re.compile(rb"\A(?:\x1b[=>]|\x1b\[2[23];0;0t)+")


class KeyMode(Enum):
    """What the terminal does with keys."""

    ECHOED = auto()
    HIDDEN = auto()  # a line is read with echo off: a password
    RAW = auto()  # the program takes each key itself


class Transcript:
    """Filters one command's output: no echo of keys, and a pager's input for its screens."""

    def __init__(self, copy: PagerCopy | None = None) -> None:
        self.copy = copy
        self.asked_for_password = False
        self._echo = EchoFilter()
        self._keypad = self._is_copying = self._is_missing_text = False
        self._took_terminal = self._got_text = False
        self._was_signalled = self._ended_with_quit = False

    def note_keys(self, keys: bytes, mode: KeyMode, *, raise_signal: bool) -> None:
        self._was_signalled |= raise_signal
        self.asked_for_password |= mode is KeyMode.HIDDEN
        if not raise_signal and keys.strip(_IDLE_KEYS):
            self._took_terminal |= mode is KeyMode.RAW
            self._got_text |= mode is KeyMode.ECHOED
        if mode is not KeyMode.HIDDEN and not self._keypad:
            self._echo.expect(keys, time.monotonic(), is_certain=mode is KeyMode.ECHOED)
        if not self._is_copying:
            self._is_missing_text |= self._keypad
            self._ended_with_quit = mode is KeyMode.RAW and keys in (b"q", b"Q")  # `more`, `top`

    def keep(self, text: bytes, *, keypad: bool, full_screen: bool) -> bytes:
        """Returns what to keep for this text. A pager has the keypad on while it draws."""
        copied, copy = b"", self.copy
        self._took_terminal |= keypad or full_screen
        if keypad != self._keypad:
            self._keypad, self._is_copying = keypad, False
            if keypad and copy and copy.is_pending:
                copied, self._is_copying = copy.activate(), True
        if self._is_copying:
            return copied
        if copy and copy.is_active:
            text = _AFTER_A_PAGER.sub(b"", text)
        if copy and text.strip():
            copied = self.finish_copy()
        # less is on the alternate screen for a moment longer than it has the keypad on.
        if full_screen and not (copy and (copy.is_pending or copy.is_active)):
            self._is_missing_text = True
        return copied + self._echo.remove_from(text, time.monotonic())

    def finish_copy(self) -> bytes:
        """Returns what is left of a pager's input. After Ctrl-C or Ctrl-Z no more will come."""
        return self.copy.finish(wait=not self._was_signalled) if self.copy else b""

    def was_interactive(self, typeahead: str) -> bool:
        """Whether the command took the screen or read keys. It did not read `typeahead`."""
        return self._took_terminal or (self._got_text and not typeahead)

    def why_partial(self, exit_code: int) -> str:
        """Returns why some output is missing, or "" if all of it has been kept."""
        if self.copy and self.copy.was_used and (self._was_signalled or not self.copy.is_whole):
            return PAGER_QUIT
        if self._is_missing_text or self._ended_with_quit:
            return ONLY_THE_SCREEN
        return INTERRUPTED if self._was_signalled and exit_code else ""
