"""Does what readline does around bash's completion rules: splits the line, and quotes the words."""

import os
import re
from collections.abc import Collection, Sequence

from shello.shell.completion.words import QUOTED, distinct, escape, last_word, resolve, split_lead
from shello.shell.state import ShellState
from shello.shell.user_shell import TabCandidate

_DESCRIBED = re.compile(r"(\S+)  +\((.*)\)")  # as programs built on Cobra list their words


class BashLine:
    """A simple command up to the cursor. `word_breaks` is the shell's COMP_WORDBREAKS."""

    def __init__(self, command: str, word_breaks: str) -> None:
        breaks = re.sub(r"""[\s"'@]""", "", word_breaks) or ";"
        marks = re.escape(breaks)
        self.command = command
        self.words = re.findall(rf"(?:{QUOTED}|[^\s{marks}])++|[{marks}]++", command)
        if not last_word(command, ";"):
            self.words.append("")
        word = last_word(command, breaks)
        last = [*re.finditer(QUOTED, word)][-1:]
        opened = next((part for part in last if not _is_closed(part[0])), None)
        self._quote = opened[0][0] if opened else ""
        self.replaced = word[opened.start() + 1 :] if opened else word

    def candidates(
        self, found: Sequence[str], options: Collection[str], state: ShellState
    ) -> list[TabCandidate]:
        """Returns the words of COMPREPLY as they would be typed, given the rule's `-o` options."""
        words = found if "nosort" in options else sorted(found)
        return distinct(self._candidate(word, options, state) for word in words if word)

    def _candidate(self, word: str, options: Collection[str], state: ShellState) -> TabCandidate:
        end = self._quote + ("" if "nospace" in options else " ")
        label, description = word.strip(), ""
        if "filenames" in options:
            lead, rest = split_lead(word)
            label = os.path.basename(word.rstrip("/"))
            if os.path.isdir(resolve(lead, rest, state)):
                rest, label, end = rest and rest.removesuffix("/") + "/", label + "/", ""
            word = lead + (rest if "noquote" in options else self._quoted(rest))
        elif described := _DESCRIBED.fullmatch(word):
            word = label = described[1]
            description = described[2]
        return TabCandidate(word + end, len(self.replaced), label, description)

    def _quoted(self, text: str) -> str:
        if self._quote == "'":
            return text.replace("'", r"'\''")
        return re.sub(r'[$`"\\]', r"\\\g<0>", text) if self._quote else escape(text)


def _is_closed(quoted: str) -> bool:
    return bool(re.fullmatch(r"""\\.?|'.*'|"(?:[^\\]|\\.)*\"""", quoted))
