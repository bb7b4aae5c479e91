"""A kind is coarser than a shape: one remark about many files, pods or users is of one kind."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

_PLAIN_WORD = re.compile(r"(?<![\w./-])[A-Za-z]+(?![\w/-]|\.\w)")
_PACKAGE = re.compile(r"\s*at ((?:org\.apache\.|(?:com|org|io|net)\.)?\w+)\.[\w.$]+[(<`\[]")
_FIELD = re.compile(r"""\b(\w+(?:=|": ?"(?=[\w-]+")))([\w-]+)""")
_TOKEN = re.compile(r"\b[A-Za-z][\w./-]*")
_TELLING = re.compile(r"(?i)msg|message|event|reason|err|exception")
_FEWEST_WORDS, _MOST_WORDS = 4, 24
_RARE = 20  # one in so many
_NAMED_VALUES = 10
_NAMES = 6  # so many different words in one place are names

Wording = tuple[str, ...]


class Kind(Struct, frozen=True, eq=False, gc=False):
    """Of the shapes that the survey kept, so each figure is a lower bound."""

    shapes: list[int]
    count: int
    first: int
    last: int


def plain_words(text: str) -> list[str]:
    """Without the names, paths and numbers."""
    return _PLAIN_WORD.findall(text, 0, 300)


def package_of(frame: str) -> str:
    """Whose code a Java or .NET frame is in. Other frames do not say."""
    found = _PACKAGE.match(frame)
    return found[1] if found else ""


def remarks_in(messages: Sequence[str]) -> list[Wording]:
    """What each message says, less the words that the others show to be names."""
    values = defaultdict(set)
    for key, value in set(_FIELD.findall("\n".join(messages))):
        values[key].add(value)
    named = [
        re.escape(key)
        for key, seen in values.items()
        if len(seen) >= _NAMED_VALUES and any(map(str.isalpha, seen)) and not _TELLING.match(key)
    ]
    if named:
        messages = re.sub(rf"\b(?:{'|'.join(named)})[\w-]+", "", "\n".join(messages)).split("\n")
    wordings = [tuple(plain_words(message)) for message in messages]
    blanked = _without_names(set(wordings))
    return [blanked.get(words, words) for words in wordings]


def strays_among(counts: Mapping[str, int]) -> set[str]:
    """Of one kind's messages, those that are far rarer than most, or differ where most agree."""
    total = sum(counts.values())
    typical = sum(count * count for count in counts.values()) / total
    tokens = {message: set(_TOKEN.findall(message)) for message in counts}
    sharing = Counter[str]()
    for message, count in counts.items():
        sharing.update(dict.fromkeys(tokens[message], count) if count > 1 else tokens[message])
    agreed = {token for token, count in sharing.items() if (total - count) * _RARE < total}
    return {m for m, count in counts.items() if count * _RARE < typical or not agreed <= tokens[m]}


def _without_names(wordings: Iterable[Wording]) -> dict[Wording, Wording]:
    """Blanks the word in which many otherwise equal wordings differ."""
    blanked = {words: list(_blanks(words)) for words in wordings}
    variants = Counter(blank for blanks in blanked.values() for blank in blanks)
    best = {
        words: max(blanks, key=variants.__getitem__) for words, blanks in blanked.items() if blanks
    }
    return {words: blank for words, blank in best.items() if variants[blank] >= _NAMES}


def _blanks(words: Wording) -> Iterator[Wording]:
    if _FEWEST_WORDS <= len(words) <= _MOST_WORDS:
        for place in range(len(words)):
            yield (*words[:place], "", *words[place + 1 :])
