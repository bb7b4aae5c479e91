"""Tells a command for a program that is not installed from a terse request."""

import re

from commandline.commands import simple_commands, without_assignments
from shello.repl.routing import lexicon, operands, programs
from shello.repl.routing.typos import is_english

MAX_WORDS_BEFORE_OPTION = 4

_PROGRAM_NAME = re.compile(r"[a-z][a-z0-9_.+-]*+")
_OPTION = re.compile(r"--?[A-Za-z][\w-]*+(?:=.*)?")
_PATH_OR_ADDRESS = re.compile(r"[\w~:@-]*+[./][\w./:@-]*+")


def is_plain_command(text: str) -> bool:
    """Whether a line in which nothing reads as a sentence is written as only a command is."""
    command, *others = simple_commands(text, may_be_prose=True)
    name, *words = without_assignments(command.words)
    is_paste = any(one.after == "\n" for one in (command, *others))
    if is_paste or not _PROGRAM_NAME.fullmatch(name) or is_english(name):
        return False
    for word in words[: MAX_WORDS_BEFORE_OPTION + 1]:
        if word in lexicon.CONNECTIVES and word != "all":
            return False
        if _OPTION.fullmatch(word):
            return True
    if not (operands.is_well_known(name) or name in programs.NEVER_ANSWERS):
        return False
    if programs.signature(name) is programs.EVERYDAY_WORD:
        return False
    if not words:
        return name not in lexicon.ONE_WORD_REPLIES
    if name in programs.HAVE_SUBCOMMANDS:
        return not programs.SUBCOMMANDS.isdisjoint(words[:2])
    return command.after == "|" or bool(_PATH_OR_ADDRESS.fullmatch(words[0]))
