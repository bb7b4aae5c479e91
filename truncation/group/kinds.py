"""Finds the words by which similar lines are grouped, once names and paths are set aside.

A kind is coarser than a shape: one message about many files, pods or users is of one kind.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

from msgspec import Struct

_PLAIN_WORD = re.compile(r"(?<![\w./-])[A-Za-z]+(?![\w/-]|\.\w)")
_PACKAGE = re.compile(r"\s*at ((?:org\.apache\.|(?:com|org|io|net)\.)?\w+)\.[\w.$]+[(<`\[]")
_FIELD = re.compile(r"""\b(\w+(?:=|": ?"(?=[\w-]+")))([\w-]+)""")
_TOKEN = re.compile(r"\b[A-Za-z][\w./-]*")
_MESSAGE_KEY = re.compile(r"(?i)msg|message|event|reason|err|exception")
_SENTENCE_WORDS = range(4, 25)
_RARE_ONE_IN = 20
_MIN_VALUES_FOR_NAME_FIELD = 10  # a field with so many values, such as user=, holds names
_MIN_VARIANTS_FOR_NAME = 6  # different words at one position of a sentence

Words = tuple[str, ...]


class Kind(Struct, frozen=True, eq=False, gc=False):
    """A group of shapes, with their line count and their first and last line numbers.

    It covers only the shapes that the survey kept, so the count is a lower bound.
    """

    shapes: list[int]
    count: int
    first: int
    last: int


@lru_cache(8192)
def plain_words(text: str) -> Words:
    """Returns the words of a text, without its identifiers, paths and numbers."""
    return tuple(_PLAIN_WORD.findall(text, 0, 300))


def package_of(frame: str) -> str:
    """Returns the package of a Java or .NET stack frame, or "" for any other line."""
    found = _PACKAGE.match(frame)
    return found[1] if found else ""


def words_without_names(messages: Sequence[str]) -> list[Words]:
    """Returns each message's plain words, less those that the other messages show to be names."""
    values = defaultdict(set)
    for key, value in set(_FIELD.findall("\n".join(messages))):
        values[key].add(value)
    name_fields = [
        re.escape(key)
        for key, seen in values.items()
        if len(seen) >= _MIN_VALUES_FOR_NAME_FIELD
        and any(map(str.isalpha, seen))
        and not _MESSAGE_KEY.match(key)
    ]
    if name_fields:
        messages = re.sub(rf"\b(?:{'|'.join(name_fields)})[\w-]+", "", "\n".join(messages)).split(
            "\n"
        )
    sentences = list(map(plain_words, messages))
    blanked = _blank_names(set(sentences))
    return [blanked.get(words, words) for words in sentences]


def outliers(counts: Mapping[str, int]) -> set[str]:
    """Returns the messages of a kind that are far rarer than most, or differ where most agree."""
    total = sum(counts.values())
    typical = sum(count * count for count in counts.values()) / total
    tokens = {message: set(_TOKEN.findall(message)) for message in counts}
    sharing = Counter[str]()
    for message, count in counts.items():
        sharing.update(dict.fromkeys(tokens[message], count) if count > 1 else tokens[message])
    agreed = {token for token, count in sharing.items() if (total - count) * _RARE_ONE_IN < total}
    return {
        m
        for m, count in counts.items()
        if count * _RARE_ONE_IN < typical or not agreed <= tokens[m]
    }


def _blank_names(sentences: Iterable[Words]) -> dict[Words, Words]:
    """Blanks the word in which many otherwise equal sentences differ."""
    hashes = {
        words: _hashes_without_each(words) for words in sentences if len(words) in _SENTENCE_WORDS
    }
    variants = Counter(chain.from_iterable(hashes.values()))
    blanked = {}
    for words, keys in hashes.items():
        counts = list(map(variants.__getitem__, keys))
        if (most := max(counts)) >= _MIN_VARIANTS_FOR_NAME:
            index = counts.index(most)
            blanked[words] = (*words[:index], "", *words[index + 1 :])
    return blanked


def _hashes_without_each(words: Words) -> list[int]:
    """Returns, for each word, a hash of all the others."""
    hashes = list(map(hash, enumerate(words)))
    return list(map(sum(hashes).__sub__, hashes))
