"""Weighs the words after a program's name: do they read as its operands, or as a sentence?"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shello.repl.routing import lexicon, programs
from shello.repl.routing.finder import Finder
from shello.repl.routing.symptoms import reports_trouble

ENOUGH = 1.0
HALF = 0.5

_BARE = re.compile(r"[A-Za-z\x80-\U0010ffff]++(?:'[A-Za-z\x80-\U0010ffff]*+)?")
_INFLECTED = re.compile(r"[a-z]{3,}(?:ing|ed|ly)")
_TIME = re.compile(r"[0-9]{1,2}:[0-9]{2}|0")
_PLURAL = re.compile(r"[a-z]{3,}[^isu]s")
_HTTP_ERRORS = re.compile(r"[45](?:[0-2][1-9]s|xx)|500s")
_PUNCTUATION = ".,?!:"
_SHORT_NAME = 4  # in a script without spaces, more characters than this are a phrase
_TELLING = lexicon.GRAMMAR | lexicon.VERBS | lexicon.DESCRIPTIONS | lexicon.FOREIGN


class Sign(NamedTuple):
    """A reason to doubt that a line is a command. Weights that add up to ENOUGH settle it."""

    weight: float
    word: str


def bare(word: str) -> str:
    """The word in lower case, without closing punctuation; empty unless it is all letters."""
    stem = word.rstrip(_PUNCTUATION).replace("’", "'")
    return stem.lower() if _BARE.fullmatch(stem) else ""


def is_option(word: str) -> bool:
    return len(word) > 1 and word[0] in "-+"


def is_telling(word: str) -> bool:
    """Whether this bare word makes a sentence by itself."""
    return word in _TELLING or "'" in word


def signs(program: str, words: Sequence[str], finder: Finder) -> Iterator[Sign]:
    if program in programs.SPEAKERS:
        return _spoken(words)
    if len(words) == 1 and _is_usual_alone(program, words[0], finder):
        return iter(())
    return _Operands(program, words, finder).signs()


def _is_usual_alone(program: str, word: str, finder: Finder) -> bool:
    if program in programs.DESCRIBERS:
        return bool(finder.kind(word))
    if program in programs.PLACE_NAMERS and word in lexicon.DESCRIPTIONS:
        return not _INFLECTED.fullmatch(word)  # `mkdir slow` is a folder, `mkdir failed` a report
    return program in programs.HARMLESS and word in lexicon.LONE_NAMES


def _spoken(words: Sequence[str]) -> Iterator[Sign]:
    """`echo` takes any text, so only a remark about `echo` itself counts."""
    if len(words) > 1 and (bare(words[0]) in lexicon.VERBS or words[0].endswith("n't")):
        yield Sign(ENOUGH, words[0])


class _Operands:
    def __init__(self, program: str, words: Sequence[str], finder: Finder):
        self._program = program
        self._words = words
        self._finder = finder
        self._signature = programs.signature(program)
        self._own = programs.OWN_WORDS.get(program, frozenset())
        if program in programs.LINGUISTS:
            self._own = programs.LINGUISTS_WORDS
        # Whoever types options is probably typing a command, so weak signs count for less.
        self._scale = HALF if any(map(is_option, words)) else 1.0
        if program in programs.DESTROYERS:
            self._scale *= 1.5
        self._takes_verbs = self._signature is None or program == "make"
        self._has_subcommand = any(word in programs.SUBCOMMANDS or "-" in word for word in words)

    def signs(self) -> Iterator[Sign]:
        if self._signature is None and len(self._words) > 2 and all(map(bare, self._words)):
            yield Sign(0.3, self._words[-1])
        place = 0
        is_carrying = self._program == "find"
        for index, word in enumerate(self._words):
            if self._begins_command(word, place, is_carrying):
                yield from signs(word, self._words[index + 1 :], self._finder)
                return
            is_carrying |= self._signature is None and word in ("exec", "run", "--")
            if is_option(word) or word.lower() in self._own:
                continue
            weight = self._weigh(index, place)
            if weight and (self._signature is programs.NOTHING or not self._finder.is_file(word)):
                yield Sign(weight, word)
            place += not self._is_value(index)

    def _begins_command(self, word: str, place: int, is_carrying: bool) -> bool:
        """Whether another program's operands follow, as in `ssh host …` or `docker exec c …`."""
        if self._program == "ssh" and place == 1:
            return word == "sudo" or (word not in ("ssh", "at") and is_well_known(word))
        if self._program == "git" and place == 0:
            return word == "grep"
        if not is_carrying or self._program in programs.LINGUISTS or word == "at":
            return False
        is_query = word in programs.DESCRIBERS and place > 1
        return is_query or word in programs.SPEAKERS or word in programs.LINGUISTS

    def _weigh(self, index: int, place: int) -> float:
        word = bare(self._words[index])
        following = self._words[index + 1] if index + 1 < len(self._words) else ""
        if reports_trouble(self._program, self._words, index):
            return ENOUGH
        if not word:
            return self._weigh_symbols(index, following)
        mark = self._words[index][-1]
        if mark in ".!" or (mark in ",?" and bare(following)):
            return ENOUGH
        if self._is_quoted_in_effect(index, place, word, following):
            return 0
        if is_telling(word) or self._opens_phrase(word, following):
            return ENOUGH
        if not word.isascii():
            return 0 if self._is_name(index, place) and _could_be_name(word) else ENOUGH
        qualifies = word in lexicon.QUALIFIERS and self._signature is programs.ONE_NAME
        if self._is_name(index, place):
            return HALF * self._scale if qualifies and bare(following) else 0
        if word in lexicon.TROUBLES and (place or self._signature is None):
            return ENOUGH * self._scale
        return (self._flavour(word, place) + self._misfit(word, place)) * self._scale

    def _weigh_symbols(self, index: int, following: str) -> float:
        word = self._words[index]
        if word[-1] == "," and following:
            return HALF
        if self._is_value(index):
            return 0
        is_count = word.isdecimal() and following in lexicon.TOPICS and following.endswith("s")
        takes_numbers = self._program in ("sleep", "chmod", "grep", "rg")
        if not takes_numbers and (is_count or _HTTP_ERRORS.fullmatch(word)):
            return ENOUGH
        if self._signature is not programs.NOTHING:
            return 0
        if self._program in programs.POWER:
            return 0 if _TIME.fullmatch(word) or (index and word[0] in "\"'") else ENOUGH
        return self._scale if word[0].isalpha() and not set(word) & set("=/_") else 0

    def _is_value(self, index: int) -> bool:
        if not index or self._program == "rm" or self._program in programs.POWER:
            return False
        previous = self._words[index - 1]
        return is_option(previous) and previous != "--" and "=" not in previous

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
            is_symptom = word in lexicon.DESCRIPTIONS and len(self._words) - index == 2
            return is_symptom or not runs_on
        return self._is_value(index) and not runs_on and word not in lexicon.VERBS

    def _opens_phrase(self, word: str, following: str) -> bool:
        if word in lexicon.QUALIFIERS and word not in programs.SUBCOMMANDS:
            is_plural_topic = following in lexicon.TOPICS and following.endswith("s")
            is_risky = self._program in programs.DESTROYERS and bool(bare(following))
            return is_risky or (is_plural_topic and self._signature is not programs.MANY_NAMES)
        if word not in lexicon.LINKS:
            return False
        if len(word) == 1:  # `a` is also everybody's first example of a name
            return len(bare(following)) > 1 and following not in lexicon.NAMES
        if word == "all" and following in programs.SUBCOMMANDS:
            return False
        return bool(following) and not is_option(following)

    def _flavour(self, word: str, place: int) -> float:
        """How much the word leans towards prose, wherever it stands."""
        if word in lexicon.NAMES or len(word) == 1:
            return 0
        if self._takes_verbs and word in programs.SUBCOMMANDS:
            return 0
        if word in lexicon.QUALIFIERS or word in lexicon.LINKS or word in lexicon.FOREIGN_SHORT:
            return HALF
        if word in lexicon.TOPICS:
            if self._takes_verbs and (self._has_subcommand or not place):
                return 0
            return 0.4 if is_well_known(self._program) else 0.2
        if _INFLECTED.fullmatch(word):
            is_name_like = self._signature or (self._has_subcommand and word.endswith("ing"))
            return HALF if is_name_like else 0.7
        is_everyday = self._signature is programs.EVERYDAY_WORD
        return 0.4 if is_everyday and _PLURAL.fullmatch(word) else 0

    def _misfit(self, word: str, place: int) -> float:
        """How little this program expects a bare word here."""
        if self._signature is programs.NOTHING:
            return self._signature.stray
        if self._signature is None:
            if place or word in programs.SUBCOMMANDS or self._program not in programs.SUITES:
                return 0
            if self._has_subcommand and self._program != "go":
                return 0.2
            return ENOUGH if self._program in programs.STRICT_SUITES else HALF
        if self._takes_verbs and word in programs.SUBCOMMANDS:
            return 0
        if word in lexicon.NAMES or len(word) == 1:
            return 0
        if self._program in programs.DESCRIBERS and is_program(word, self._finder):
            return 0
        return self._signature.stray


def is_program(name: str, finder: Finder) -> bool:
    return is_well_known(name) or bool(finder.kind(name))


def is_well_known(name: str) -> bool:
    return name in programs.SIGNATURES or name in programs.SUITES or name in programs.LINGUISTS


def _could_be_name(word: str) -> bool:
    is_spaceless_script = max(word) >= "\u0e00"
    return not is_spaceless_script or len(word) <= _SHORT_NAME
