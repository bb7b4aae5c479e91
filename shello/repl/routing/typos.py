"""Finds the program that a mistyped name meant, without taking a request for a typo."""

from collections.abc import Iterator

from shello.repl.routing import lexicon, operands, programs
from shello.repl.routing.finder import Finder

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_WORDS = lexicon.REQUESTS | lexicon.LINKS | lexicon.QUALIFIERS | lexicon.TOPICS


def is_english(name: str) -> bool:
    return operands.is_telling(name) or name in _WORDS or name in lexicon.FOREIGN_SHORT


def meant(name: str, following: str, finder: Finder) -> str:
    """An installed program one slip away from `name`, or nothing.

    Most short words are one letter away from some program ("stop", "cart"), so beyond two
    swapped letters the rest of the line must look like that program's too.
    """
    if not (name.isascii() and name.isalnum() and 2 <= len(name) <= 20) or is_english(name.lower()):
        return ""
    for candidate in _swaps(name):
        if operands.is_well_known(candidate) and finder.kind(candidate):
            return candidate
    has_syntax = operands.is_option(following) or "/" in following
    for candidate in _slips(name):
        is_suite = candidate in programs.SUITES
        fits = has_syntax or (is_suite and (following in programs.SUBCOMMANDS or len(name) > 6))
        if fits and operands.is_well_known(candidate) and finder.kind(candidate):
            return candidate
    return ""


def _swaps(name: str) -> Iterator[str]:
    for at in range(len(name) - 1):
        yield name[:at] + name[at + 1] + name[at] + name[at + 2 :]


def _slips(name: str) -> Iterator[str]:
    """One letter too many, too few, or wrong."""
    for at in range(len(name) + 1):
        yield name[:at] + name[at + 1 :]
        for letter in _LETTERS:
            yield name[:at] + letter + name[at:]
            yield name[:at] + letter + name[at + 1 :]
