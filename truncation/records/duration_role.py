"""Works out which field says how long a request took, and in what unit."""

import re
from collections.abc import Mapping, Sequence
from operator import ge
from statistics import StatisticsError, correlation, mean, median
from typing import Any

from truncation.records.field_names import (
    MAX_NAME,
    UNNAMED,
    WORD,
    FieldRole,
    Samples,
    by_value,
    hints_at,
    letters,
    rank,
    words_of,
)
from truncation.records.values import (
    CLOCK_SPAN,
    DURATION,
    MILLISECONDS_IN,
    NUMBER,
    STATUS,
    mostly,
    to_milliseconds,
)

_AMOUNT = rf"{NUMBER}(?:, {NUMBER})*|{DURATION}|{CLOCK_SPAN}"
_IN_SECONDS = frozenset({"requesttime", "upstreamresponsetime", "rt"})  # nginx's
_RUN_TOGETHER = re.compile(r"(?i)latency|duration|elapsed|(?:resp|req|total)\w*time(?!out|stamp)")
_TIME_WITH_UNIT = re.compile(r"(?:^|\.)time_?[MmUu]s$")
_PHASES = frozenset({"dns", "namelookup", "connect", "tls", "ttfb", "starttransfer"})
_TOTAL = re.compile(r"(?i)(?:time_?)?total")
_NOT_MEASURED = frozenset({"timeout", "ttl", "limit", "interval", "age", "timestamp", "uptime"})
_MAX_MEASURED = 1e11  # beyond it, a number is a time or an id
_SKEWED = 1.3  # mean over median
_CORRELATED = 0.5


def find_duration(samples: Samples, units: Mapping[str, str], status: str) -> list[FieldRole]:
    """`units` gives a field whose unit is known. `status` is the field of a request's status."""
    for name, unit in units.items():
        return [FieldRole(name, to_milliseconds(MILLISECONDS_IN[unit]))]
    amounts = {
        name: samples[name]
        for name in samples
        if name != status
        and _is_amount(name, samples[name][:50])
        and _NOT_MEASURED.isdisjoint(words_of(name))
        and max(_numbers(samples[name]), default=0) < _MAX_MEASURED
    }
    ranks = {name: rank("duration_ms", _split_unit(name)[0]) for name in amounts}
    listed = sorted((n for n in amounts if ranks[n] is not None), key=lambda n: ranks[n] or 0)
    hinted = [
        name for name in amounts if hints_at("duration_ms", name) or _RUN_TOGETHER.search(name)
    ]
    hinted += (name for name in amounts if _TIME_WITH_UNIT.search(name))
    if any(words_of(name) & _PHASES for name in amounts):  # as `curl -w` prints them
        hinted += (name for name in amounts if _TOTAL.fullmatch(name))
    if status or hinted:
        hinted += by_value(amounts, f"{DURATION}|{CLOCK_SPAN}")
        hinted += (name for name in amounts if _split_unit(name)[1])
    if listed:
        return [_with_unit(listed[0], amounts[listed[0]])]
    # Where a log gives the phases of a request too, the whole is the longest.
    if hinted:
        roles = (_with_unit(name, amounts[name]) for name in hinted)
        return [max(roles, key=lambda role: _usual_ms(role, amounts[role.field]))]
    if not (likely := _by_distribution(samples, amounts, status) if status else []):
        return []
    best = likely[0]
    for name in likely:
        best = name if _is_part_of(amounts[best], amounts[name]) else best
    return [_with_unit(best, amounts[best])]


def _is_amount(name: str, column: Sequence[Any]) -> bool:
    """A field that is named as a duration may hold `n/a` and the like more often."""
    if rank("duration_ms", _split_unit(name)[0]) is None:
        return mostly(_AMOUNT, column)
    return sum(bool(re.fullmatch(_AMOUNT, str(value))) for value in column) * 2 > len(column)


def _usual_ms(role: FieldRole, column: Sequence[Any]) -> float:
    return float(median(role.convert(value) or 0 for value in column))


def _is_part_of(part: Sequence[Any], whole: Sequence[Any]) -> bool:
    parts, wholes = _numbers(part), _numbers(whole)
    if len(parts) != len(wholes) or not all(map(ge, wholes, parts)):
        return False
    try:
        return correlation(parts, wholes) > _CORRELATED
    except StatisticsError:
        return False


def _numbers(column: Sequence[Any]) -> list[float]:
    return list(map(float, filter(re.compile(NUMBER).fullmatch, map(str, column))))


def _split_unit(name: str) -> tuple[str, str]:
    """Splits `responseTimeMs` into its stem and its unit."""
    name = name[-MAX_NAME:]
    words = [word.start() for word in WORD.finditer(name)]
    for start in words[-2:]:  # `MSec` is two words
        unit = name[start:].lower().rstrip(")]").replace("_", "")
        if MILLISECONDS_IN.get(unit, 1e9) <= 1e3:
            return re.sub(r"(?:[_ ]in|In)?[\W_]*$", "", name[:start]), unit
    return name, ""


def _by_distribution(samples: Samples, amounts: Samples, status: str) -> list[str]:
    """The size of a reply mostly follows its status. Times have fractions, or a long tail."""
    names = list(samples)
    size = names[names.index(status) + 1 :][:1]
    scores = {}
    for name, column in amounts.items():
        numbers = _numbers(column)
        may_be_one = UNNAMED.match(name) or "time" in name.lower() or len(name) <= 3
        if not may_be_one or len(set(numbers)) < 3 or mostly(STATUS, column):
            continue
        has_fraction = any(number % 1 for number in numbers)
        skew = mean(numbers) / (median(numbers) or 1)
        is_sorted = numbers == sorted(numbers) and len(numbers) > 5
        is_size = [name] == size and bool(UNNAMED.match(name)) and not has_fraction
        is_likely = has_fraction or skew > _SKEWED or len(name) > 3
        if is_likely and not is_sorted and not (is_size and len(amounts) == 1):
            scores[name] = (has_fraction, not is_size or skew > _SKEWED, skew)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _with_unit(name: str, column: Sequence[Any]) -> FieldRole:
    numbers, unit = _numbers(column), _split_unit(name)[1]
    last = letters(name.rpartition(".")[2])
    if unit or not numbers:
        return FieldRole(name, to_milliseconds(MILLISECONDS_IN[unit or "ms"]))
    usual, has_fraction = median(numbers), any(number % 1 for number in numbers)
    if has_fraction and last in _IN_SECONDS and usual < 30:
        return FieldRole(name, to_milliseconds(1e3))
    if has_fraction:
        unit = "s" if usual < 1 or (usual < 5 and last != "responsetime") else "ms"
    else:
        unit = "ns" if usual > 300_000 else "µs" if usual > 3_000 else "ms"
    note = f"duration_ms takes {name} to be in {unit}"
    return FieldRole(name, to_milliseconds(MILLISECONDS_IN[unit]), note)
