"""Weighs the words after a program's name: do they read as its operands, or as a sentence?"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shello.repl.routing import lexicon, programs
from shello.repl.routing.finder import Finder

ENOUGH = 1.0
HALF = 0.5

_BARE = re.compile(r"[A-Za-z\x80-\U0010ffff]++(?:'[A-Za-z\x80-\U0010ffff]*+)?")
_INFLECTED = re.compile(r"[a-z]{3,}(?:ing|ed|ly)")
_PUNCTUATION = ".,?!:"
_SHORT_NAME = 4  # in a script without spaces, more characters than this are a phrase
_TELLING = lexicon.GRAMMAR | lexicon.VERBS | lexicon.DESCRIPTIONS | lexicon.FOREIGN


class Sign(NamedTuple):
    """A reason to doubt that a line is a command. Weights that add up to ENOUGH settle it."""

    weight: float
    word: str


def bare(word: str) -> str:
    """The word in lower case, without closing punctuation; empty unless it is all letters."""
    stem = word.rstrip(_PUNCTUATION)
    return stem.lower() if _BARE.fullmatch(stem) else ""


def is_option(word: str) -> bool:
    return len(word) > 1 and word[0] in "-+"


def is_telling(word: str) -> bool:
    """Whether this bare word makes a sentence by itself."""
    return word in _TELLING or "'" in word


def signs(program: str, words: Sequence[str], finder: Finder) -> Iterator[Sign]:
    if program in programs.SPEAKERS:
        return _spoken(words)
    return _Operands(program, words, finder).signs()


def _spoken(words: Sequence[str]) -> Iterator[Sign]:
    """`echo` takes any text, so only a remark about `echo` itself counts."""
    if len(words) > 1 and (bare(words[0]) in lexicon.VERBS or words[0].endswith("n't")):
        yield Sign(ENOUGH, words[0])


class _Operands:
    def __init__(self, program: str, words: Sequence[str], finder: Finder):
        self._program = program
        self._words = words
        self._finder = finder
        self._signature = programs.SIGNATURES.get(program)
        self._own = programs.OWN_WORDS.get(program, frozenset())
        if program in programs.LINGUISTS:
            self._own = programs.LINGUISTS_WORDS
        # Whoever types options is probably typing a command, so weak signs count for less.
        self._scale = HALF if any(map(is_option, words)) else 1.0
        if program in programs.DESTROYERS:
            self._scale *= 1.5
        self._has_subcommand = bool(words) and words[0] in programs.SUBCOMMANDS

    def signs(self) -> Iterator[Sign]:
        place = 0
        is_carrying = self._program in ("ssh", "find")
        for index, word in enumerate(self._words):
            if is_carrying and (word in programs.SPEAKERS or word in programs.LINGUISTS - {"at"}):
                yield from signs(word, self._words[index + 1 :][:50], self._finder)
                return
            is_carrying = is_carrying or word in ("exec", "run", "--")
            if is_option(word) or word.lower() in self._own:
                continue
            weight = self._weigh(index, place)
            if weight and not self._finder.is_file(word):
                yield Sign(weight, word)
            place += not self._is_value(index)

    def _weigh(self, index: int, place: int) -> float:
        word = bare(self._words[index])
        if not word:
            return self._weigh_symbols(index)
        following = self._words[index + 1] if index + 1 < len(self._words) else ""
        mark = self._words[index][-1]
        if mark in ".!" or (mark in ",?" and bare(following)):
            return ENOUGH
        if self._is_quoted_in_effect(index, place, word, following):
            return 0
        if is_telling(word) or (word in lexicon.LINKS and self._links(word, following)):
            return ENOUGH
        if not word.isascii():
            return 0 if self._is_name(index, place) and _could_be_name(word) else ENOUGH
        if self._is_name(index, place):
            return 0
        return (self._flavour(word) + self._misfit(word, place)) * self._scale

    def _weigh_symbols(self, index: int) -> float:
        word = self._words[index]
        if word[-1] == "," and index + 1 < len(self._words):
            return HALF
        is_name = word[0].isalpha() and not self._is_value(index) and not {"=", "/"} & set(word)
        return HALF if is_name and self._signature is programs.NOTHING else 0

    def _is_value(self, index: int) -> bool:
        return index > 0 and is_option(self._words[index - 1]) and "=" not in self._words[index - 1]

    def _is_name(self, index: int, place: int) -> bool:
        expected = self._signature.expected if self._signature else 0
        return self._is_value(index) or place < expected

    def _is_quoted_in_effect(self, index: int, place: int, word: str, following: str) -> bool:
        """An option's value or a pattern can be any word, if no sentence runs on from it."""
        if "'" in word:
            return False
        runs_on = bool(bare(following)) and not (
            following in lexicon.NAMES or self._finder.is_file(following)
        )
        if self._program in programs.SEARCHERS and place == 0:
            is_recursive = self._is_value(index) and word in lexicon.DESCRIPTIONS
            return is_recursive or not runs_on
        return self._is_value(index) and not runs_on and word not in lexicon.VERBS

    def _links(self, word: str, following: str) -> bool:
        if len(word) == 1:  # `a` is also everybody's first example of a name
            return len(bare(following)) > 1 and following not in lexicon.NAMES
        if word == "all" and following in programs.SUBCOMMANDS:
            return False
        return bool(following) and not is_option(following)

    def _flavour(self, word: str) -> float:
        """How much the word leans towards prose, wherever it stands."""
        if word in lexicon.NAMES or len(word) == 1:
            return 0
        if self._signature is None and word in programs.SUBCOMMANDS:
            return 0
        if word in lexicon.QUALIFIERS or word in lexicon.LINKS or word in lexicon.FOREIGN_SHORT:
            return HALF
        if word in lexicon.TOPICS:
            return 0 if self._signature is None and self._has_subcommand else 0.4
        return HALF if _INFLECTED.fullmatch(word) else 0

    def _misfit(self, word: str, place: int) -> float:
        """How little this program expects a bare word here."""
        if self._signature is programs.NOTHING:
            return ENOUGH / self._scale
        if self._signature is None:
            is_odd = place == 0 and word not in programs.SUBCOMMANDS and len(word) > 1
            return (ENOUGH if self._program == "go" else 0.3) if is_odd else 0
        if word in lexicon.NAMES or len(word) == 1:
            return 0
        if self._program in ("which", "type", "help") and is_program(word, self._finder):
            return 0
        return self._signature.stray


def is_program(name: str, finder: Finder) -> bool:
    return is_well_known(name) or bool(finder.kind(name))


def is_well_known(name: str) -> bool:
    return name in programs.SIGNATURES or name in programs.SUITES or name in programs.LINGUISTS


def _could_be_name(word: str) -> bool:
    is_spaceless_script = max(word) >= "\u0e00"
    return not is_spaceless_script or len(word) <= _SHORT_NAME
