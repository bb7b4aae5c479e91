"""Routes a line by the rules that no guess overrides: a leading space, `!`, `?` and `/`."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from shello.repl.routing.route import Lane, Route

if TYPE_CHECKING:
    from shello.remote.host import RemoteHost
    from shello.repl.routing.finder import CommandFinder
    from shello.shell import ShellState

MAX_RC_WAIT = 15.0  # from the start, and so not again for each line
_LEAVING = ("exit", "quit", "logout")
QUICK_SUBSTITUTION = r"\^([^^\n]+)\^([^^\n]*)\^?"
_SLASH_WORD = r"/([A-Za-z][\w-]*+|\?)?(?!\S)"


class Router:
    """Routes typed lines. `vocabulary(wait)` gives the names that the user's shell defines.

    `has_autocd` says whether that shell takes a folder's bare name for a `cd`.
    """

    def __init__(
        self,
        state: ShellState,
        vocabulary: Callable[[float], frozenset[str]],
        slash_commands: Collection[str],
        has_autocd: Callable[[], bool] = bool,
        is_runbook: Callable[[str], bool] = lambda _: False,
    ):
        self._is_runbook = is_runbook
        self.host: RemoteHost | None = None  # where commands run, if not on this machine
        self._state = state
        self._vocabulary = vocabulary
        self._has_autocd = has_autocd
        self._rc_deadline = time.monotonic() + MAX_RC_WAIT
        self._slash_commands = {name.removeprefix("/") for name in slash_commands}

    def route(self, line: str, *, answering: bool = False, patient: bool = True) -> Route:
        """Returns where a line goes.

        `answering`: the model has just asked something. `patient`: wait for the rc files.
        """
        wait = max(self._rc_deadline - time.monotonic(), 0) if patient else 0
        route = self._route(_trimmed(line), answering, wait)
        if not line.startswith(" "):
            return route
        if route.lane is Lane.MODEL:
            reason = "a line that starts with a space is private, so it was not sent to the model"
            return Route(Lane.NOWHERE, route.text, reason, private=True)
        return route._replace(private=True)

    def _route(self, text: str, answering: bool, wait: float) -> Route:
        if text in ("", "!"):
            return Route(Lane.NOWHERE, "", "")
        if text in ("?", "/", "/?"):
            return Route(Lane.SLASH, "/help", "it asks for help")
        if text[0] == "?":
            return Route(Lane.MODEL, text[1:].lstrip(), "? forces the model")
        if text[0] == "!":
            return self._forced(text)
        if text in _LEAVING and self.host:
            return Route(Lane.SLASH, "/on", f"it leaves {self.host.name}")
        if text in _LEAVING and "quit" in self._slash_commands:
            return Route(Lane.SLASH, "/quit", "it leaves Shello")
        if re.fullmatch(QUICK_SUBSTITUTION, text):
            # The prompt expands it. One that is left did not fit, and may be a password after all.
            return Route(Lane.SHELL, text, "it changes the last line", private=True)
        slash = re.match(_SLASH_WORD, text)
        if slash and slash[1] in self._slash_commands:
            return Route(Lane.SLASH, text, "it is one of Shello's commands")
        if slash and self._is_runbook(slash[1]):
            return Route(Lane.SLASH, text, "it is a runbook")

        # The word lists load with the first line, not before the first prompt.
        from shello.repl.routing.guess import guess

        route = guess(text, self._finder(0), lambda: self._finder(wait), answering)
        if slash and route.lane is Lane.SHELL and not os.path.lexists(slash[0]):
            return Route(Lane.SLASH, text, "it looks like one of Shello's commands")
        return route

    def _forced(self, text: str) -> Route:
        from shello.repl.routing.passwords import is_password
        from shello.repl.routing.prose import check_prose

        # `! grep x f` negates an exit code, so that `!` stays in the command.
        command = text if text[1].isspace() else text[1:]
        finder = self._finder(0)
        is_lone = len(command.split(maxsplit=1)) == 1
        private = is_lone and is_password(command, check_prose(command, finder), finder)
        return Route(Lane.SHELL, command, "! forces the shell", private=private)

    def _finder(self, wait: float) -> CommandFinder:
        from shello.repl.routing.finder import CommandFinder, HostFinder

        if self.host and self.host.programs:
            return HostFinder(self.host)
        path = self._state.env.get("PATH", os.defpath)
        return CommandFinder(self._state.cwd, path, self._vocabulary(wait), self._has_autocd())


def _trimmed(line: str) -> str:
    """Without surrounding blanks, but for a last one that a backslash makes part of a word."""
    text = line.strip()
    return line.lstrip()[: len(text) + 1] if text.endswith("\\") else text
