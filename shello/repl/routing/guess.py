"""Routes a line that carries no prefix."""

import re
from collections.abc import Callable

import trust
from shello.repl.routing import lexicon, operands, programs, typos
from shello.repl.routing.finder import BUILTINS, Finder
from shello.repl.routing.reading import Reading, read
from shello.repl.routing.route import Lane, Route

_ANSWERS = lexicon.words("""
    y n yes no ok okay sure continue wait stop go skip cancel abort true false both all none next
    last first more
""")
_USUAL_ASSIGNMENT = re.compile(r"(?:[A-Z_][A-Z0-9_]*+|[a-z_][a-z0-9_]*+)\+?=[^=]")
_LONGEST_QUOTE = 30
_LONGEST_PASSWORD = 4096


def guess(
    text: str, finder: Finder, patient_finder: Callable[[], Finder], answering: bool
) -> Route:
    """`patient_finder` waits for the rc files, so it is asked only when an alias could matter."""
    if answering and _is_answer(text, finder):
        return Route(Lane.MODEL, text, "it answers the model's question")
    reading = read(text, finder)
    if not reading.kind and not reading.prose and not typos.is_english(reading.program.lower()):
        finder = patient_finder()
        reading = read(text, finder)
    if is_password(text, reading, finder):
        reason = "it looks like a password, so it was not sent or saved; ? sends it, ! runs it"
        return Route(Lane.NOWHERE, text, reason, private=True)
    if not reading.kind:
        return _not_found(text, reading, finder)
    if reading.prose:
        return Route(Lane.MODEL, text, f"{_quote(reading.prose)} reads as a sentence")
    subject = _quote(reading.program) if reading.program else "it"
    return Route(Lane.SHELL, text, f"{subject} is {reading.kind}")


def is_password(text: str, reading: Reading, finder: Finder) -> bool:
    """A password can hold any of the shell's punctuation, and so pass for a command."""
    if len(text) > _LONGEST_PASSWORD or len(text.split()) != 1 or _USUAL_ASSIGNMENT.match(text):
        return False
    is_certain = reading.kind in ("a program", "part of the shell", "defined in your shell")
    if (is_certain and reading.all_found) or text.startswith(("./", "../", "~/", "$(")):
        return False
    return not finder.is_file(text) and trust.looks_like_secret(text)


def _is_answer(text: str, finder: Finder) -> bool:
    """One word may be any of the choices offered, such as `reboot` or `test`."""
    word = operands.bare(text)
    if not word or word in programs.GLANCES:
        return False
    is_alias = finder.kind(text) == "defined in your shell" and text not in BUILTINS
    return word in _ANSWERS or not is_alias


def _not_found(text: str, reading: Reading, finder: Finder) -> Route:
    name = reading.program
    if not name:
        return Route(Lane.MODEL, text, "it holds no command")
    before, _, after = text.partition(name)
    following = next(iter(after.split(maxsplit=1)), "")
    if "\n" not in text and (program := typos.meant(name, following, finder)):
        suggestion = before + program + after
        if not read(suggestion, finder).prose:
            return Route(Lane.NOWHERE, text, f"{_quote(name)} is not a command", suggestion)
    return Route(Lane.MODEL, text, f"{_quote(name)} is not a command")


def _quote(word: str) -> str:
    shown = word if len(word) <= _LONGEST_QUOTE else word[: _LONGEST_QUOTE - 1] + "…"
    return "“" + "".join(char if char.isprintable() else "?" for char in shown) + "”"
