"""Reads a shell's list of aliases, and expands them as it would. No I/O."""

import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

_QUOTED = r"""\$'(?:[^'\\]|\\.)*'|'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_TOKEN = re.compile(
    rf"""(?P<gap>[ \t]+|\\\n|\#[^\n]*)
    |(?P<redirect>\d*(?:&>|[<>]&?)[<>|]*(?!\()[ \t]*(?:{_QUOTED}|[^\s;&|()`<>])*)
    |(?P<separator>[;&|()`\n]|[$<>]\()
    |(?P<word>(?:{_QUOTED}|(?!\$\()[^\s;&|()`<>])+)
    |.""",
    re.VERBOSE | re.DOTALL,
)
_DEFINITION = re.compile(
    rf"^alias (?P<flags>(?:-\S* )*)(?P<name>(?:{_QUOTED}|[^=\s])+)=(?P<value>(?:{_QUOTED}|\S)*)",
    re.MULTILINE | re.DOTALL,
)
_SUBSTITUTION_IN_QUOTES = re.compile(r"(?<=\$\()[^()]*(?=\))|(?<=`)[^`]*(?=`)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_BEFORE_A_COMMAND = {"if", "then", "elif", "else", "while", "until", "do", "time", "!", "{"}


class Alias(NamedTuple):
    value: str
    anywhere: bool = False  # zsh's `alias -g`


@functools.lru_cache(maxsize=1)
def parse_aliases(listing: str) -> Mapping[str, Alias]:
    return {
        _unquote(found["name"]): Alias(_unquote(found["value"]), "-g" in found["flags"])
        for found in _DEFINITION.finditer(listing)
    }


def expand(command: str, aliases: Mapping[str, Alias]) -> str:
    if not aliases:
        return command
    parts = []
    at_command = True
    for token in _TOKEN.finditer(command):
        text = token[0]
        if token.lastgroup == "separator":
            at_command = True
        elif token.lastgroup == "word":
            text, at_command = _expand_word(text, at_command, aliases)
        parts.append(text)
    return "".join(parts)


def _expand_word(word: str, at_command: bool, aliases: Mapping[str, Alias]) -> tuple[str, bool]:
    """The word's expansion, and whether a command may start at the next word."""
    alias = aliases.get(word)
    if alias and (at_command or alias.anywhere):
        others = {name: other for name, other in aliases.items() if name != word}
        text = expand(alias.value, others)
        return text, text.endswith((" ", "\t", ";", "|", "&", "\n"))  # as in `alias sudo='sudo '`
    if '"' in word:
        word = _SUBSTITUTION_IN_QUOTES.sub(lambda inner: expand(inner[0], aliases), word)
    return word, at_command and (word in _BEFORE_A_COMMAND or bool(_ASSIGNMENT.match(word)))


def _unquote(word: str) -> str:
    def inside(quoted: re.Match[str]) -> str:
        text = quoted[0]
        if text[0] == "$":
            return (
                text[2:-1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
            )
        return text[1] if text[0] == "\\" else text[1:-1]

    return re.sub(_QUOTED, inside, word, flags=re.DOTALL)
