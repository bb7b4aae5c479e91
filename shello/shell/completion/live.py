"""Asks a fork of the live bash or zsh, which so knows all that was defined at the prompt."""

import re
from collections.abc import Callable

from shello.shell.completion.bash import BashLine
from shello.shell.completion.replies import ReplyChannel
from shello.shell.completion.words import distinct, last_command, last_word
from shello.shell.state import ShellState
from shello.shell.user_shell import TabCandidate

_FALLS_BACK_TO_PATHS = {"default", "bashdefault", "dirnames", "plusdirs"}
_MAX_PRELOAD_CHARS = 100_000  # zsh reads its input a byte at a time
_ZSH_DESCRIPTION = re.compile(r"^(\S+) +-- (.*?) *$", re.MULTILINE)


class LiveCompleter:
    """`call` has the idle shell run a function of `scripts/complete.*`, and says if it could."""

    def __init__(self, call: Callable[..., bool], state: ShellState) -> None:
        self._call = call
        self._state = state
        self._replies = ReplyChannel()
        self._preloaded = ""

    def in_bash(
        self, line: str, word_breaks: str, expand_aliases: Callable[[str], str]
    ) -> list[TabCandidate] | None:
        """An alias with no rule of its own gets that of the command it stands for."""
        command = last_command(line)
        for text in dict.fromkeys([command, last_command(expand_aliases(command))]):
            typed = BashLine(text, word_breaks)
            if len(typed.words) < 2 or not (reply := self._ask(text, typed.replaced, *typed.words)):
                continue
            options, loaded, found = reply[0].split(), reply[1], reply[2:]
            if "ruled" not in options:
                continue
            if loaded:
                self._call("preload", loaded)
            if any(found) or _FALLS_BACK_TO_PATHS.isdisjoint(options):
                return typed.candidates(found, options, self._state)
            break
        return None

    def in_zsh(self, line: str) -> list[TabCandidate] | None:
        if not (reply := self._ask(line)):
            return None
        loaded, rows, *lines = reply
        self._preload_in_zsh(loaded)
        word, descriptions = last_word(line), dict(_ZSH_DESCRIPTION.findall(rows))
        before = line.removesuffix(word)

        def candidate(text: str) -> TabCandidate:
            label = re.sub(r"^.*/(?=.)", "", text.strip()) if "/" in word else text.strip()
            return TabCandidate(text, len(word), label, descriptions.get(label.rstrip("="), ""))

        return distinct(candidate(one[len(before) :]) for one in lines if one.startswith(before))

    def close(self) -> None:
        self._replies.close()

    def _preload_in_zsh(self, code: str) -> None:
        if code != self._preloaded and len(code) <= _MAX_PRELOAD_CHARS:
            self._preloaded = code
            self._call("preload", code)

    def _ask(self, *arguments: str) -> list[str] | None:
        path = self._replies.path
        return self._replies.ask(lambda request: self._call("complete", path, request, *arguments))
