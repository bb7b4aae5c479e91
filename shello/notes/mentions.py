"""Finds the lessons that speak of a command, for its approval dialog."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from commandline.commands import program_name
from commandline.tokens import unquote
from shello.notes.lesson import EVIDENCE, RECOGNISED_BY
from shello.notes.note import MAX_CAUSE_CHARS, Note
from shello.text import clip, one_line

MAX_MENTIONS = 2
_QUOTED_OUTPUT = rf"(?ms)^({EVIDENCE}|{RECOGNISED_BY})$.*?(?=^## |\Z)"


class Mention(NamedTuple):
    """A lesson, and its sentence about a command."""

    lesson: Note
    sentence: str

    def describe(self) -> str:
        lesson = self.lesson
        source = (
            f"the project's note:{lesson.name}" if lesson.from_project else f"note:{lesson.name}"
        )
        text = clip(lesson.description, MAX_CAUSE_CHARS).rstrip(".")
        if self.sentence not in lesson.description:
            text += f". It says: {one_line(self.sentence, MAX_CAUSE_CHARS)}"
        return f"{text} ({', '.join(filter(None, [source, lesson.seen]))})"


def mentions_of(commands: Sequence[Sequence[str]], lessons: Iterable[Note]) -> list[Mention]:
    """Returns the newest lessons that name one of the commands. Each is given as its words."""
    names = [name for words in commands for name in _names(words)]
    found = []
    for lesson in sorted(lessons, key=lambda lesson: lesson.seen, reverse=True):
        text = f"{lesson.description}\n{re.sub(_QUOTED_OUTPUT, '', lesson.body)}"
        sentences = (sentence.strip() for sentence in re.split(r"\n|(?<=[.!?]) ", text))
        if sentence := next((s for s in sentences if any(_is_in(name, s) for name in names)), ""):
            found.append(Mention(lesson, sentence))
    return found[:MAX_MENTIONS]


def _names(words: Sequence[str]) -> Iterator[list[str]]:
    """Yields what a command may be called: its program and verbs, as in `helm rollback web`."""
    program, *rest = (unquote(word).lower() for word in words)
    # The word after a flag may be its value or an operand, so both readings count.
    operands = [word for word in rest if not word.startswith("-")]
    sure = [word for before, word in pairwise(["", *rest]) if "-" not in (before[:1], word[:1])]
    for reading in (sure, operands) if sure else (operands,):
        verb = [word for word in reading[1:2] if re.fullmatch(r"[a-z][a-z-]*", word)]
        yield [program_name(program), *reading[:1], *verb]


def _is_in(name: Sequence[str], sentence: str) -> bool:
    """Whether the sentence has the name's words in order, or quotes their start as code."""
    for code in re.findall(r"`([^`]+)`", sentence.lower()):
        if len(quoted := code.split()) > 1 and quoted == name[: len(quoted)]:
            return True
    words = (word.rstrip(".:!?") for word in re.findall(r"[^\s`'\"(),;]+", sentence.lower()))
    return any(program_name(word) == name[0] for word in words) and all(
        word in words for word in name[1:]
    )
