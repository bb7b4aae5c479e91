"""Weighs the words after a program's name: do they read as its operands, or as a sentence?"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shello.repl.routing import lexicon, programs
from shello.repl.routing.finder import CommandFinder
from shello.repl.routing.symptoms import is_error_report

# The weights of clues.
DECISIVE = 1.0
STRONG = 0.7
WEAK = 0.5
SLIGHT = 0.4
FAINT = 0.2
ONLY_BARE_WORDS = 0.3  # after a program that we know nothing of
DESTRUCTIVE_SCALE = 1.5

_BARE = re.compile(r"[A-Za-z\x80-\U0010ffff]++(?:'[A-Za-z\x80-\U0010ffff]*+)?")
_INFLECTED = re.compile(r"[a-z]{3,}(?:ing|ed|ly)")
_TIME = re.compile(r"[0-9]{1,2}:[0-9]{2}|0")
_PLURAL = re.compile(r"[a-z]{3,}[^isu]s")
_HTTP_ERRORS = re.compile(r"[45](?:[0-2][1-9]s|xx)|500s")
_PUNCTUATION = ".,?!:"
MAX_SPACELESS_NAME = 4  # in a script without spaces, more characters than this are a phrase
_PROSE_WORDS = lexicon.FUNCTION_WORDS | lexicon.VERBS | lexicon.DESCRIPTIONS | lexicon.FOREIGN


class Clue(NamedTuple):
    """A reason to doubt that a line is a command. Weights that add up to DECISIVE settle it."""

    weight: float
    word: str


def bare_word(word: str) -> str:
    """Returns a word in lower case, without closing punctuation; "" unless it is all letters."""
    stem = word.rstrip(_PUNCTUATION).replace("’", "'")
    return stem.lower() if _BARE.fullmatch(stem) else ""


def is_option(word: str) -> bool:
    return len(word) > 1 and word[0] in "-+"


def is_prose_word(word: str) -> bool:
    """Whether this bare word makes a sentence by itself."""
    return word in _PROSE_WORDS or "'" in word


def clues(program: str, words: Sequence[str], finder: CommandFinder) -> Iterator[Clue]:
    """Yields the reasons to take a program's operands for prose."""
    if program in programs.TAKE_ANY_TEXT:
        return _clues_in_free_text(words)
    if len(words) == 1 and _is_usual_alone(program, words[0], finder):
        return iter(())
    return _OperandWeigher(program, words, finder).clues()


def _is_usual_alone(program: str, word: str, finder: CommandFinder) -> bool:
    if program in programs.TAKE_PROGRAM_NAME:
        return bool(finder.kind(word))
    if program in programs.TAKE_FOLDER_NAME and word in lexicon.DESCRIPTIONS:
        return not _INFLECTED.fullmatch(word)  # `mkdir slow` is a folder, `mkdir failed` a report
    return program in programs.HARMLESS and word in lexicon.LONE_NAMES


def _clues_in_free_text(words: Sequence[str]) -> Iterator[Clue]:
    """`echo` takes any text, so only a remark about `echo` itself counts."""
    if len(words) > 1 and (bare_word(words[0]) in lexicon.VERBS or words[0].endswith("n't")):
        yield Clue(DECISIVE, words[0])


class _OperandWeigher:
    def __init__(self, program: str, words: Sequence[str], finder: CommandFinder):
        self._program = program
        self._words = words
        self._finder = finder
        self._signature = programs.signature(program)
        self._own = programs.OWN_WORDS.get(program, frozenset())
        if program in programs.TAKE_KEYWORDS:
            self._own = programs.KEYWORDS
        # Whoever types options is probably typing a command, so weak signs count for less.
        self._scale = WEAK if any(map(is_option, words)) else 1.0
        if program in programs.DESTRUCTIVE:
            self._scale *= DESTRUCTIVE_SCALE
        self._takes_verbs = self._signature is None or program == "make"
        self._has_subcommand = any(word in programs.SUBCOMMANDS or "-" in word for word in words)

    def clues(self) -> Iterator[Clue]:
        if self._signature is None and len(self._words) > 2 and all(map(bare_word, self._words)):
            yield Clue(ONLY_BARE_WORDS, self._words[-1])
        position = 0
        runs_command = self._program == "find"
        for index, word in enumerate(self._words):
            if self._begins_command(word, position, runs_command):
                yield from clues(word, self._words[index + 1 :], self._finder)
                return
            runs_command |= self._signature is None and word in ("exec", "run", "--")
            if self._asks_without_spaces(index, position):
                yield Clue(DECISIVE, word)
            if is_option(word) or word.lower() in self._own:
                continue
            weight = self._weigh(index, position)
            if weight and (self._signature is programs.NOTHING or not self._finder.is_file(word)):
                yield Clue(weight, word)
            position += not self._is_value(index)

    def _begins_command(self, word: str, position: int, runs_command: bool) -> bool:
        """Whether another program's operands follow, as in `ssh host …` or `docker exec c …`."""
        if self._program == "ssh" and position == 1:
            return word == "sudo" or (word not in ("ssh", "at") and is_well_known(word))
        if self._program == "git" and position == 0:
            return word == "grep"
        if not runs_command or self._program in programs.TAKE_KEYWORDS or word == "at":
            return False
        is_query = word in programs.TAKE_PROGRAM_NAME and position > 1
        return is_query or word in programs.TAKE_ANY_TEXT or word in programs.TAKE_KEYWORDS

    def _asks_without_spaces(self, index: int, position: int) -> bool:
        """In Chinese, Japanese or Thai a whole question is one word, and may pass for a value."""
        word = self._words[index]
        if word.isascii() or re.search(r"""['"=]""", word) or self._finder.is_file(word):
            return False
        is_last = index == len(self._words) - 1
        if (self._program in programs.TAKE_PATTERN and not position) or (
            index and self._words[index - 1] in programs.TEXT_OPTIONS.get(self._program, ())
        ):
            return is_last and word.endswith(lexicon.SPACELESS_ENDINGS)
        is_phrase = bool(bare_word(word)) and not _could_be_name(word)
        is_phrase &= self._program not in programs.TAKE_FOLDER_NAME
        return is_phrase or any(cue in word for cue in lexicon.SPACELESS_CUES)

    def _weigh(self, index: int, position: int) -> float:
        word = bare_word(self._words[index])
        following = self._words[index + 1] if index + 1 < len(self._words) else ""
        if is_error_report(self._program, self._words, index):
            return DECISIVE
        if not word:
            return self._weigh_symbols(index, following)
        mark = self._words[index][-1]
        if mark in ".!" or (mark in ",?" and bare_word(following)):
            return DECISIVE
        if self._may_be_any_word(index, position, word, following):
            return 0
        if is_prose_word(word) or self._opens_phrase(word, following):
            return DECISIVE
        if not word.isascii():
            return 0 if self._is_name(index, position) and _could_be_name(word) else DECISIVE
        qualifies = word in lexicon.QUALIFIERS and self._signature is programs.ONE_NAME
        if self._is_name(index, position):
            return WEAK * self._scale if qualifies and bare_word(following) else 0
        if word in lexicon.ERROR_NOUNS and (position or self._signature is None):
            return DECISIVE * self._scale
        return (
            self._prose_weight(word, position) + self._unexpected_weight(word, position)
        ) * self._scale

    def _weigh_symbols(self, index: int, following: str) -> float:
        word = self._words[index]
        if word[-1] == "," and following:
            return WEAK
        if self._is_value(index):
            return 0
        is_count = word.isdecimal() and following in lexicon.TOPICS and following.endswith("s")
        takes_numbers = self._program in ("sleep", "chmod", "grep", "rg")
        if not takes_numbers and (is_count or _HTTP_ERRORS.fullmatch(word)):
            return DECISIVE
        if self._signature is not programs.NOTHING:
            return 0
        if self._program in programs.POWER:
            return 0 if _TIME.fullmatch(word) or (index and word[0] in "\"'") else DECISIVE
        return self._scale if word[0].isalpha() and not set(word) & set("=/_") else 0

    def _is_value(self, index: int) -> bool:
        if not index or self._program == "rm" or self._program in programs.POWER:
            return False
        previous = self._words[index - 1]
        return is_option(previous) and previous != "--" and "=" not in previous

    def _is_name(self, index: int, position: int) -> bool:
        expected = self._signature.expected if self._signature else 0
        return self._is_value(index) or position < expected

    def _may_be_any_word(self, index: int, position: int, word: str, following: str) -> bool:
        """An option's value or a pattern can be any word, if no sentence runs on from it."""
        if "'" in word:
            return False
        runs_on = bool(bare_word(following)) and not (
            following in lexicon.NAMES or self._finder.is_file(following)
        )
        if self._program in programs.TAKE_PATTERN and position == 0:
            is_symptom = word in lexicon.DESCRIPTIONS and len(self._words) - index == 2
            return is_symptom or not runs_on
        return self._is_value(index) and not runs_on and word not in lexicon.VERBS

    def _opens_phrase(self, word: str, following: str) -> bool:
        if word in lexicon.QUALIFIERS and word not in programs.SUBCOMMANDS:
            is_plural_topic = following in lexicon.TOPICS and following.endswith("s")
            is_risky = self._program in programs.DESTRUCTIVE and bool(bare_word(following))
            return is_risky or (is_plural_topic and self._signature is not programs.MANY_NAMES)
        if word not in lexicon.CONNECTIVES:
            return False
        if len(word) == 1:  # `a` is also everybody's first example of a name
            return len(bare_word(following)) > 1 and following not in lexicon.NAMES
        if word == "all" and following in programs.SUBCOMMANDS:
            return False
        return bool(following) and not is_option(following)

    def _prose_weight(self, word: str, position: int) -> float:
        """How much the word leans towards prose, wherever it stands."""
        if word in lexicon.NAMES or len(word) == 1:
            return 0
        if self._takes_verbs and word in programs.SUBCOMMANDS:
            return 0
        if (
            word in lexicon.QUALIFIERS
            or word in lexicon.CONNECTIVES
            or word in lexicon.FOREIGN_SHORT
        ):
            return WEAK
        if word in lexicon.TOPICS:
            if self._takes_verbs and (self._has_subcommand or not position):
                return 0
            return SLIGHT if is_well_known(self._program) else FAINT
        if _INFLECTED.fullmatch(word):
            is_name_like = self._signature or (self._has_subcommand and word.endswith("ing"))
            return WEAK if is_name_like else STRONG
        is_everyday = self._signature is programs.EVERYDAY_WORD
        return SLIGHT if is_everyday and _PLURAL.fullmatch(word) else 0

    def _unexpected_weight(self, word: str, position: int) -> float:
        """How little this program expects a bare word here."""
        if self._signature is programs.NOTHING:
            return self._signature.extra_weight
        if self._signature is None:
            if (
                position
                or word in programs.SUBCOMMANDS
                or self._program not in programs.HAVE_SUBCOMMANDS
            ):
                return 0
            if self._has_subcommand and self._program != "go":
                return FAINT
            return DECISIVE if self._program in programs.NEED_SUBCOMMAND else WEAK
        if self._takes_verbs and word in programs.SUBCOMMANDS:
            return 0
        if word in lexicon.NAMES or len(word) == 1:
            return 0
        if self._program in programs.TAKE_PROGRAM_NAME and is_program(word, self._finder):
            return 0
        return self._signature.extra_weight


def is_program(name: str, finder: CommandFinder) -> bool:
    return is_well_known(name) or bool(finder.kind(name))


def is_well_known(name: str) -> bool:
    """Returns whether `programs` describes this program, installed or not."""
    return (
        name in programs.SIGNATURES
        or name in programs.HAVE_SUBCOMMANDS
        or name in programs.TAKE_KEYWORDS
    )


def _could_be_name(word: str) -> bool:
    is_spaceless_script = max(word) >= "\u0e00"
    return not is_spaceless_script or len(word) <= MAX_SPACELESS_NAME
