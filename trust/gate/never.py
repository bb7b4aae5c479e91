"""Finds the commands on the user's never list, which nothing can allow.

A pattern here is read more widely than one that allows: flags may stand anywhere, and arguments
may follow. A program that is not understood may run its arguments, so they are searched too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from commandline.tokens import unquote
from commandline.wrappers import LAUNCHERS, WRAPPERS, unwrapped_commands
from trust.gate.analysis import Call
from trust.gate.patterns import CommandPattern
from trust.gate.rulebook import rules_for

MAX_DEPTH = 4  # of quotes within quotes
MAX_LEADING_WORDS = 40  # before the command that a program runs
_STARTS_A_COMMAND = ("--", "-execdir", "-ok", "-okdir")
_TAKES_PROSE = ("-m", "-am", "--message", "--title", "--body", "--description")


def check_never(call: Call, may_run_arguments: bool) -> None:
    """Forbids the call if it is on the list, or may run a command that is."""
    analysis = call.analysis
    if not analysis.patterns.never:
        return
    commands = [[call.name, *call.words[1:]], call.words]
    if may_run_arguments:
        commands += _commands_among(commands[0], call.shell, MAX_DEPTH)
        if not rules_for(call.name, call.shell).family:
            commands += _commands_in(call.stdin.text, MAX_DEPTH)
    for pattern in analysis.patterns.never:
        if any(_matches(pattern, words) for words in commands):
            analysis.never_allow(call.part, pattern)


def _commands_among(words: Sequence[str], shell: str, depth: int) -> Iterator[list[str]]:
    """Yields what may be commands among a program's arguments."""
    name = _base_name(words[0])
    is_open = name in LAUNCHERS or not rules_for(name, shell).family
    is_open |= name in WRAPPERS and "run" in words[1:4]
    for index, (before, word) in enumerate(pairwise(words), 1):
        if index <= MAX_LEADING_WORDS and (is_open or before in _STARTS_A_COMMAND):
            yield list(words[index:])
        if depth and " " in word and before not in _TAKES_PROSE:
            yield from _commands_in(re.sub(r"^[\w-]+=", "", word), depth - 1)


def _commands_in(text: str, depth: int) -> Iterator[list[str]]:
    for command in unwrapped_commands(text):
        words = list(map(unquote, command.words))
        yield words
        quoted = (word for word in words if depth and " " in word)
        for inner in (*quoted, *(command.substitutions if depth else ())):
            yield from _commands_in(inner, depth - 1)


def _matches(pattern: CommandPattern, words: Sequence[str]) -> bool:
    name = _base_name(words[0])
    if pattern.matches(" ".join([name, *words[1:]])) or pattern.matches(" ".join(words)):
        return True
    program, *wanted = pattern.text.split()
    if pattern.is_regex or not _fits(name, _base_name(program)):
        return False
    wanted, given = _split_flags(map(unquote, wanted)), _split_flags(words[1:])
    # A flag, and the word after one, may stand anywhere.
    anywhere = [w for before, w in pairwise(["", *wanted]) if "-" in (before[:1], w[:1])]
    in_order = [w for before, w in pairwise(["", *wanted]) if "-" not in (before[:1], w[:1])]
    return _has_operands(given, in_order) and all(
        word == "*" or any(_fits(one, word) for one in given) for word in anywhere
    )


def _has_operands(given: Sequence[str], wanted: Sequence[str]) -> bool:
    """Whether the operands come in order, with only flags, their values or a `*` before each."""
    rest = pairwise(["", *given])
    for previous, operand in pairwise(["", *wanted]):
        if operand == "*":
            continue
        for before, word in rest:
            if _fits(word, operand):
                break
            if previous != "*" and "-" not in (before[:1], word[:1]):
                return False
        else:
            return False
    return True


def _split_flags(words: Iterable[str]) -> list[str]:
    """Returns the words with `--name=value` as two, and `-rf` as `-r` and `-f`."""
    split: list[str] = []
    for word in words:
        if re.fullmatch(r"-[a-zA-Z]{2,4}", word):
            split += (f"-{letter}" for letter in word[1:])
        else:
            split += word.split("=", 1) if word.startswith("-") else [word]
    return split


def _fits(word: str, wanted: str) -> bool:
    """Whether a word is the wanted one. Only `*` is special, and only a flag's case counts."""
    if not wanted.startswith("-"):
        word, wanted = word.lower(), wanted.lower()
    return fnmatchcase(word, re.sub(r"[?[]", r"[\g<0>]", wanted))


def _base_name(word: str) -> str:
    return re.split(r"[/\\]", word)[-1]
