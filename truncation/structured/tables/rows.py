"""Lays out the lines that a summary shows, within a budget, and finds those that report errors."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise, zip_longest

from truncation.classify.clip import clip
from truncation.classify.cues import Severity
from truncation.structured.error_values import ErrorValue, ErrorValues, ValueClassifier
from truncation.text.lines import gap_marker

MAX_ROWS_PER_VALUE = 20
MAX_ROW_BYTES = 240

_PADDING = re.compile(r"[ \t]{2,}|\t")
_BAR_PADDING = re.compile(r" *([|│┃]) *")
_PLAIN_WORDS = re.compile(r"(?<![\w./-])[A-Za-z']+:? [A-Za-z']+(?![\w/-]|\.\w)")


def squeezed(line: str, width: int = MAX_ROW_BYTES) -> str:
    """Returns a line without its padding, cut to a readable length round what matters in it."""
    line = _PADDING.sub("  ", line.strip())
    if line.count("|") + line.count("│") > 1:
        line = _BAR_PADDING.sub(r" \1 ", line).strip()
    return clip(line.encode(), width).decode(errors="replace")


def is_prose(text: str) -> bool:
    """Whether a text has words in it, and is not just a name, such as a class's or a file's."""
    return " " in text and bool(_PLAIN_WORDS.search(text))


def errors_among(
    texts: list[str], line_numbers: list[int], classifier: ValueClassifier
) -> list[ErrorValue[int]]:
    """Returns the kinds of error in these texts, each with some of its lines."""
    errors: ErrorValues[int] = ErrorValues(classifier, MAX_ROWS_PER_VALUE)
    if texts:
        errors.add(texts, Counter(texts), line_numbers.__getitem__)
    return list(errors.by_shape.values())


def worst_first(errors: Iterable[ErrorValue[int]]) -> list[list[int]]:
    ranked = sorted(errors, key=lambda one: (one.severity < Severity.ERROR, one.count))
    return [one.locations for one in ranked]


def by_turns(groups: list[list[int]], limit: int = MAX_ROWS_PER_VALUE) -> list[int]:
    """Returns the first line of each group, then the second of each, and so on."""
    return list(filter(None, chain.from_iterable(zip_longest(*(rows[:limit] for rows in groups)))))


def fitting(
    wanted: Iterable[int], write: Callable[[int], str], span: range, budget: int
) -> dict[int, str]:
    """Returns as many of the wanted lines as fit with their gap markers, written, in order."""
    marker = len(gap_marker(span.stop, span.stop + 1))
    kept: dict[int, str] = {}
    taken, budget = {span.start - 1, span.stop}, budget - marker
    for number in dict.fromkeys(wanted):
        row = f"{number}: {write(number)}"
        more_gaps = 1 - (number - 1 in taken) - (number + 1 in taken)
        if (budget := budget - len(row) - 1 - marker * more_gaps) < 0:
            break
        kept[number] = row
        taken.add(number)
    return dict(sorted(kept.items()))


def with_gaps(rows: dict[int, str], span: range) -> Iterator[str]:
    for number, following in pairwise([span.start - 1, *rows, span.stop]):
        if number in rows:
            yield rows[number]
        if following > number + 1:
            yield gap_marker(number + 1, following - 1).rstrip()


def bracketed(rows: Iterable[str], budget: int) -> list[str]:
    """Returns those of Shello's own rows that fit, marked as such."""
    kept = []
    for row in rows:
        if len(row) + 3 <= budget:
            kept.append(f"[{row}]")
            budget -= len(row) + 3
    return kept
