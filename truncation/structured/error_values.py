"""Finds the values in a column that read like failures, by the digest's own cues."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate, islice
from typing import Generic

from truncation.classify.cues import Severity
from truncation.classify.failure_cues import ALARMING_WORDS, GRAVE_WORDS
from truncation.classify.severity import severity_of
from truncation.structured.value_counts import Position, indexes_of, shapes_of
from truncation.text.scanning import Scanner

_MAX_HITS = 2000  # in one batch of one column
_MAX_SHAPES = 150  # of each severity in one column
_MAX_REMEMBERED = 20_000
_WIDTH = 400  # a longer value is read line by line, and a longer line round its alarming word
_VARIABLE = re.compile(r"(?<![\w-])(?<!code )(?<!status )(?<!HTTP )[a-zA-Z_-]*+\d[\w.-]*")
# States that a log would not call failures, and that a list of things is read to find.
_BAD_STATES = (
    "not.?(?:ready|found)|pending|unschedulable|unknown|degraded|impaired|terminating|restarting"
    "|outofsync|ready,schedulingdisabled|alarm|warning"
)
_STATE = re.compile(rf"(?i)(?:{_BAD_STATES})(?:,\w+)?")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])_")
_NOTHING = frozenset({"", "none", "null", "nil", "<nil>", "<none>", "ok", "false", "0", "-", "n/a"})


class ErrorValue(Generic[Position]):
    """The values of one shape that report an error, and where some of them stand."""

    def __init__(self, severity: Severity, text: str) -> None:
        self.severity = severity
        self.text = text  # the first such value, or the part of it that matters
        self.count = 0
        self.locations: list[Position] = []


class ValueClassifier:
    """Gives values their severity. All the columns of an output share one."""

    def __init__(self) -> None:
        self._scanners = Scanner(GRAVE_WORDS), Scanner(f"{ALARMING_WORDS}|{_BAD_STATES}")
        self._severities: dict[str, Severity] = {}

    def alarming(self, texts: list[str]) -> list[tuple[int, str]]:
        """Returns the index of each text with an alarming word, and the part around that word."""
        joined = "\n".join(["", *texts, ""]).encode("ascii", "replace")  # a byte a character
        hits = sorted(end for one in self._scanners for end, _ in one.ends(joined, _MAX_HITS))
        starts = list(accumulate((len(text) + 1 for text in texts), initial=1)) if hits else []
        found, done = [], 0
        for end in hits:
            if end > done:
                index = max(0, bisect_right(starts, end - 2) - 1)
                part, stop = _part(texts[index], end - 2 - starts[index])
                found.append((index, part))
                done = starts[index] + stop + 1
        return found

    def severity(self, shape: str, text: str) -> Severity:
        if (severity := self._severities.get(shape)) is None:
            if len(self._severities) > _MAX_REMEMBERED:
                self._severities.clear()
            severity = self._severities[shape] = _severity(text)
        return severity


class ErrorValues(Generic[Position]):
    """The error values of one column, by shape.

    `presumed` is for a column such as `error`, in which any text at all reports one.
    """

    def __init__(
        self, classifier: ValueClassifier, max_locations: int, *, presumed: bool = False
    ) -> None:
        self.by_shape: dict[str, ErrorValue[Position]] = {}
        self.overflowed = False  # there were more shapes than it keeps
        self._classifier = classifier
        self._max_locations = max_locations
        self._presumed = presumed
        self._kept: Counter[Severity] = Counter()

    def add(
        self, values: list[str], counts: Counter[str], locate: Callable[[int], Position]
    ) -> None:
        for value, part, count in self._suspects(values, counts):
            shape = _VARIABLE.sub("#", part)
            if not (error := self.by_shape.get(shape) or self._begin(shape, part)):
                continue
            error.count += count
            if wanted := min(count, self._max_locations - len(error.locations)):
                error.locations += map(locate, indexes_of(value, values, wanted))

    def _begin(self, shape: str, part: str) -> ErrorValue[Position] | None:
        severity = self._classifier.severity(shape, part)
        if self._presumed and part.lower() not in _NOTHING:
            severity = max(severity, Severity.ERROR)
        if severity == Severity.ROUTINE:
            return None
        if self._kept[severity] >= _MAX_SHAPES:
            self.overflowed = True
            return None
        self._kept[severity] += 1
        return self.by_shape.setdefault(shape, ErrorValue(severity, part))

    def _suspects(self, values: list[str], counts: Counter[str]) -> Iterator[tuple[str, str, int]]:
        texts = list(counts)
        found = self._parts(texts)
        if len(found) * 4 >= _MAX_HITS < len(texts):  # a flood must not hide one of another shape
            shapes = shapes_of(values)
            firsts = dict(zip(reversed(shapes), reversed(values), strict=True))
            counts = Counter({firsts[shape]: n for shape, n in Counter(shapes).items()})
            texts = sorted(counts, key=counts.__getitem__)
            found = self._parts(texts)
        return ((texts[index], part, counts[texts[index]]) for index, part in found)

    def _parts(self, texts: list[str]) -> list[tuple[int, str]]:
        found = self._classifier.alarming(texts)
        if self._presumed:
            seen = {index for index, _ in found}
            others = ((n, _part(text, 0)[0]) for n, text in enumerate(texts) if n not in seen)
            found += islice(others, _MAX_HITS)
        return found


def _severity(text: str) -> Severity:
    lines = text.encode(errors="replace").decode().split("\n")
    worst = max(map(severity_of, lines))
    if worst == Severity.ROUTINE and _STATE.fullmatch(text):
        return Severity.WARNING
    if worst == Severity.ROUTINE and re.fullmatch(r"[A-Z][A-Za-z_]+", text):  # as is FailedMount
        words = _WORD_BREAK.sub(" ", text).lower()
        return min(Severity.WARNING, severity_of(words))
    return worst


def _part(text: str, at: int) -> tuple[str, int]:
    """Returns the part of a text to classify and show, and the offset where it stops."""
    if len(text) <= _WIDTH:
        return text, len(text)
    earliest = max(0, at - _WIDTH // 3)
    start = max(earliest, text.rfind("\n", earliest, max(0, at)) + 1)
    stop = text.find("\n", max(start, at), start + _WIDTH)
    stop = min(len(text), start + _WIDTH) if stop < 0 else stop
    before, after = "…" if start > 0 else "", "…" if stop < len(text) else ""
    return before + text[start:stop] + after, stop
