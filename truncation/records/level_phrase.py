"""Finds a level that is no token of its own, as in `E/Cart`, `[main/WARN]` and `user.err`."""

import re
from collections import defaultdict
from collections.abc import Sequence

from truncation.records import levels

_REACH = 160  # characters
_WORD = re.compile(r"(^|[^\w\s]|) *+(?<!\w)([A-Za-z]++)(?!\w)(?= *+([^\w\s]?))")
_MIN_SHARE = 0.9
_MIN_LINES = 5


def infer_level_phrase(lines: Sequence[str]) -> str:
    """Returns a pattern for a level that nearly every line has between the same marks, or ""."""
    lines = [line[:_REACH] for line in lines if line.strip()]
    found: dict[tuple[str, str, str], dict[int, str]] = defaultdict(dict)
    for number, line in enumerate(lines):
        for word in _WORD.finditer(line):
            if levels.from_word(word[2]):
                for surroundings in _surroundings(word):
                    found[surroundings].setdefault(number, word[2])
    least = max(_MIN_LINES, _MIN_SHARE * len(lines))
    for (before, spelling, after), words in found.items():
        if len(words) >= least and levels.are_words(list(words.values())):
            skipped = "" if before == "^" else f".{{0,{_REACH}}}?{before}"
            return rf"^{skipped} *+(?<!\w)({spelling})(?!\w) *+{after}"
    return ""


def _surroundings(word: re.Match[str]) -> list[tuple[str, str, str]]:
    """Returns patterns for what is before a word, its spelling, and what is after it.

    The more a word looks like prose, the more must stand round it.
    """
    before, after = re.escape(word[1]) or ("" if word.start() else "^"), re.escape(word[3])
    text = word[2]
    if len(text) == 1:
        return [(before, "[A-Z]", after)] if before and after else []
    case = str.upper if text.isupper() else str.title if text.istitle() else str.lower
    spelling = "|".join(map(case, levels.WORDS))
    both = [(before, spelling, after)] if before and after else []
    if text.isupper():
        return [*both, (before, spelling, ""), ("", spelling, after), ("", spelling, "")]
    if word[1] == "/":
        return []  # it is part of a path
    return both + [(before, spelling, "")] * (word[1] in (".", ":", "|", ","))
