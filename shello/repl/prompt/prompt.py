"""Reads one line and says where it goes."""

from __future__ import annotations

import asyncio
import functools
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from prompt_toolkit.filters import vi_navigation_mode
from prompt_toolkit.formatted_text import StyleAndTextTuples, to_plain_text
from prompt_toolkit.utils import is_dumb_terminal

from shello.repl.prompt import toolbar
from shello.repl.prompt.background import in_background
from shello.repl.prompt.dumb_terminal import read_on_dumb_terminal
from shello.repl.prompt.editor import Editor
from shello.repl.prompt.history import MAX_ENTRY_CHARS, PromptHistory, ShellHistory
from shello.repl.prompt.line import InputLine
from shello.repl.prompt.toolbar import PromptStatus
from shello.repl.routing import Lane, Route, Router
from shello.text import replace_unprintable

if TYPE_CHECKING:
    from shello.shell import ShellState, UserShell
    from shello.shell.user_shell import TabCandidate
    from trust import Target

_PLAIN_WIDTH = 80
_RC_SECONDS = 60
_NOTICE_POLL_SECONDS = 0.25


class Prompt:
    """Reads a line on any kind of terminal, routes it, and adds it to the history."""

    def __init__(
        self,
        *,
        state: ShellState,
        shell: UserShell,
        router: Router,
        complete: Callable[[str, str], list[TabCandidate]],
        targets: Callable[[], Sequence[Target]],
        mask: Callable[[str], str],
        on_ready: Callable[[], None],
        has_notices: Callable[[], bool],
        show_notices: Callable[[], None],
    ):
        """`targets` and `has_notices` are called off the input thread.

        `on_ready` is called once the first prompt is up.
        """
        self._has_notices = has_notices
        self._show_notices = show_notices
        self._state = state
        self._shell = shell
        self._router = router
        self._find_targets = targets
        self._mask = mask
        self._on_ready: Callable[[], None] | None = on_ready
        self._status = PromptStatus()
        self._targets: Sequence[Target] = ()
        self._history = PromptHistory()
        self._line = InputLine(self._history, self._preview, complete, state)

    def read(self, status: PromptStatus, prefill: str = "") -> Route:
        """Reads a line, and returns its route. Raises EOFError on Ctrl-D.

        An empty line, or Ctrl-C, goes nowhere and has no reason.
        """
        if status.host != self._status.host:
            self._targets = ()
        self._status = status
        self._line.suggested = status.suggested
        text = self._read_text(prefill)
        route = self._router.route(text, answering=status.answering)
        self._record(text.rstrip("\n"), route)
        return route

    def discard_typeahead(self) -> None:
        if not is_dumb_terminal():
            self._editor.discard_typeahead()

    @functools.cached_property
    def _editor(self) -> Editor:
        """The editor, made on first use: that writes to the terminal, so a dumb one gets none."""
        return Editor(self._line, self._header, self._toolbar, self._is_finished)

    def _read_text(self, prefill: str) -> str:
        if not is_dumb_terminal():
            self._editor.use_vi_keys(self._shell.preferences().vi_keys)
            return self._editor.read(prefill, self._drawn)
        self._targets = self._find_targets()
        header = to_plain_text(self._header(_PLAIN_WIDTH))
        return read_on_dumb_terminal(header, prefill, self._is_finished, self._notify_ready)

    def _record(self, text: str, route: Route) -> None:
        """Adds the line to the history.

        A line with a secret stays in memory: masked it would not run, and raw it would leak.
        """
        if route.reason and not route.private and len(text) <= MAX_ENTRY_CHARS:
            self._history.add(text, keep=self._mask(text) == text)

    def _preview(self, text: str) -> Route:
        return self._router.route(text, answering=self._status.answering, patient=False)

    def _is_finished(self, text: str) -> bool:
        route = self._preview(text)
        ending = text[len(text.rstrip("\n")) :]  # an empty line ends a trailing backslash
        return route.lane is not Lane.SHELL or self._shell.is_complete(route.text + ending)

    def _drawn(self) -> None:
        self._notify_ready()
        in_background(self._find_targets, self._show_targets)
        in_background(self._read_shell_history, self._follow_shell)
        self._await_notices(False)

    def _read_shell_history(self) -> ShellHistory | None:
        path = self._shell.preferences(_RC_SECONDS).history_file
        return self._history.read_shell_file(path, self._shell.name)

    def _follow_shell(self, history: ShellHistory | None) -> None:
        """Takes up the shell's history and keys, which the first prompt does not wait for."""
        self._editor.use_vi_keys(self._shell.preferences().vi_keys)
        if history:
            self._history.include(history)
            self._editor.redraw()

    def _await_notices(self, have_come: bool) -> None:
        """Shows what has come, and looks again soon. That ends with this prompt's event loop."""
        if have_come:
            self._editor.print_above(self._show_notices)
        asyncio.get_running_loop().call_later(
            _NOTICE_POLL_SECONDS, in_background, self._has_notices, self._await_notices
        )

    def _notify_ready(self) -> None:
        on_ready, self._on_ready = self._on_ready, None
        if on_ready:
            on_ready()

    def _show_targets(self, targets: Sequence[Target]) -> None:
        if targets != self._targets:
            self._targets = targets
            self._editor.redraw()

    def _header(self, width: int) -> StyleAndTextTuples:
        names = (os.environ.get(name) for name in ("USER", "LOGNAME", "USERNAME"))
        user = next(filter(None, names), "user")
        status = self._status
        cwd = status.host_cwd if status.host else self._state.cwd
        return toolbar.header(user, cwd, status.exit_code, self._targets, width, status.host)

    def _toolbar(self, width: int) -> StyleAndTextTuples:
        recall = self._line.recall
        if recall.query is not None:
            return toolbar.search_bar(recall.query, recall.is_failing)
        if self._line.note:
            return [(toolbar.GREY, replace_unprintable(self._line.note))]
        keys = "(vi) " if vi_navigation_mode() else ""
        return [
            ("bold", keys),
            *toolbar.toolbar(self._line.preview(), self._status, width - len(keys)),
        ]
