"""Expands `!!`, `!$`, `!^`, `!*` and `^old^new` from the last line, as bash does."""

import re

from commandline.tokens import tokens
from shello.repl.routing.router import QUICK_SUBSTITUTION

# `!$EDITOR` forces the shell to run a variable's command.
_DESIGNATOR = r"\\.|\$\{?!|(?P<designator>![!^*]|!\$(?![A-Za-z{(]))"
_IN_WORD = rf"""{_DESIGNATOR}|'[^']*+'|(?P<quoted>"(?:[^"\\]|\\.)*+")"""


def words_of(line: str) -> list[str]:
    return [token.text for token in tokens(line, may_be_prose=True) if token.kind != "comment"]


def substitute(text: str, last: str) -> str:
    """Returns the last line as `^old^new` changes it, or else `text`."""
    change = re.fullmatch(QUICK_SUBSTITUTION, text)
    return last.replace(change[1], change[2], 1) if change and change[1] in last else text


def expand(text: str, last: str) -> str:
    """Single quotes, a backslash, a comment and a here-document keep a `!` as it is."""
    if not (words := words_of(last)):
        return text
    meanings = {"!!": last, "!$": words[-1], "!^": "".join(words[1:2]), "!*": " ".join(words[1:])}

    def replace(part: re.Match[str]) -> str:
        if part.lastgroup == "quoted":
            return re.sub(_DESIGNATOR, replace, part[0])
        return meanings[part[0]] if part.lastgroup else part[0]

    for token in reversed(list(tokens(text, may_be_prose=True))):
        if token.kind == "word":
            end = token.start + len(token.text)
            text = text[: token.start] + re.sub(_IN_WORD, replace, token.text) + text[end:]
    return text
