"""Lists the commonest hosts, users and the like among lines that are counted together."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from math import sqrt

from truncation.profile.profile import Profile
from truncation.profile.sample import LineSample
from truncation.records.columns import spread_sample
from truncation.records.values import IP
from truncation.times.forms import find_time

_TOKEN = re.compile(r"""[^\s,;"'=()\[\]{}<>|]+""")
_MEASUREMENT = re.compile(r"[-+]?[\d.,:/]+[A-Za-zµ%]{0,5}[.:]?")
_PORT = re.compile(r"(?<=\d):\d{4,5}:?$")
_MAX_READ, _MAX_NAMED, _MAX_COLUMNS = 25_000, 3, 2
_MAX_VALUE_CHARS = 45
_FEW_NUMBERS = 4  # a number with no more values than this names something, as a port does
_MIN_REPEATS = 4
_MIN_LEAD = 1.3  # of the commonest value, over the first that is not named
_GLANCE = 200  # lines


class CommonValues:
    def __init__(self, profile: Profile) -> None:
        self._samples = (
            profile.errors,
            profile.warnings,
            *profile.refusals.values(),
            profile.everything,
        )
        self._by_shape: dict[int, dict[int, list[str]]] = {}

    def of(self, shapes: Collection[int], shown: str) -> str | None:
        """Returns the commonest values among lines of these shapes, by their hashes.

        It is empty if they are too many to name, and None if only times and numbers differ.
        """
        for sample in self._samples:
            groups = self._grouped(sample)
            if lines := [line for shape in shapes for line in groups.get(shape, ())]:
                return _common_values(lines[:_MAX_READ], _tokens(shown), sample)
        return None

    def _grouped(self, sample: LineSample) -> dict[int, list[str]]:
        if id(sample) not in self._by_shape:
            groups = self._by_shape[id(sample)] = defaultdict(list)
            for text, shape in sample.lines.values():
                groups[shape].append(text)
        return self._by_shape[id(sample)]


def _tokens(line: str) -> list[str]:
    return _TOKEN.findall(line, 0, 600)


def _common_values(lines: list[str], shown: list[str], sample: LineSample) -> str | None:
    glance = spread_sample(lines, _GLANCE)
    rows = [tokens for tokens in map(_tokens, glance) if len(tokens) == len(shown)]
    of_time = _places_of_time(glance[0])
    places = [
        place
        for place, column in enumerate(zip(*rows, strict=True))
        if place not in of_time and _names_something(list(column))
    ]
    if not places:
        return None
    rows = [tokens for tokens in map(_tokens, lines) if len(tokens) == len(shown)]
    columns = [
        Counter(_PORT.sub("", row[place]) if len(row[place]) > 12 else row[place] for row in rows)
        for place in places[-6:]
    ]
    telling = [counts for counts in columns if _has_common_values(counts)]
    telling.sort(key=lambda counts: not re.search(IP, next(iter(counts))))
    return "; ".join(_listed(counts, sample) for counts in telling[:_MAX_COLUMNS])


def _places_of_time(line: str) -> set[int]:
    """Returns which of a line's tokens are parts of its time."""
    if not (time := find_time(line)):
        return set()
    tokens = enumerate(_TOKEN.finditer(line, 0, time.end))
    return {place for place, token in tokens if token.end() > time.start}


def _listed(counts: Counter[str], sample: LineSample) -> str:
    top = counts.most_common(_MAX_NAMED)
    named = ", ".join(f"{value[:_MAX_VALUE_CHARS]} ×{sample.amount(n)}" for value, n in top)
    more = len(counts) - len(top)
    return f"{named} and {more:,} more" if more and sample.is_exact else named


def _has_common_values(counts: Counter[str]) -> bool:
    """Whether all the values can be named, or the commonest stand above an even spread."""
    if len(counts) <= _MAX_NAMED:
        return len(counts) > 1
    *top, following = (count for _, count in counts.most_common(_MAX_NAMED + 1))
    leads = top[0] >= max(_MIN_REPEATS, _MIN_LEAD * following + sqrt(top[0]))
    return leads and sum(top) * 5 >= counts.total()


def _names_something(values: list[str]) -> bool:
    """Whether a column holds hosts, users or the like, and not measurements or ids."""
    distinct = set(values)
    if len(distinct) < 2:
        return False
    if re.match(rf"/?(?:{IP})", values[0]):
        return (
            len({_PORT.sub("", value) for value in distinct}) > 1 or len(distinct) <= _FEW_NUMBERS
        )
    if _MEASUREMENT.fullmatch(values[0]):
        return (
            values[0].isdecimal()
            and len(distinct) <= _FEW_NUMBERS
            and len(values) >= 20 * len(distinct)
        )
    return (
        len(distinct) * 2 <= len(values)
        or len({re.sub(r"[\da-f-]{5,}", "", v) for v in distinct}) > 1
    )
