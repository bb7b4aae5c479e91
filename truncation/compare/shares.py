"""Finds a field's values that became more or less frequent between two logs."""

import re
from collections import Counter
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any, NamedTuple

from truncation.compare.joined_logs import JoinedLogs
from truncation.compare.significance import Share
from truncation.compare.volatile import steady_part
from truncation.findings.log_findings import MIN_RECORDS
from truncation.profile.dimensions import Dimension, Use
from truncation.profile.sampled_log import Rows
from truncation.records.field_names import UNNAMED
from truncation.records.layout import HTTP_STATUS
from truncation.records.values import MISSING
from truncation.text.wording import percent

_MIN_RATIO = 3.0
_MIN_POINTS, _MIN_POINTS_OF_PEER = 0.15, 0.04
_MIN_ODDS = 25.0
_MIN_CONSTANT_SHARE = 0.98
_RELEASE = re.compile(r"(?i)version|release|build|commit|revision|image|(?:\b|_)(?:ver|sha)\b")
# Each run of a program has its own.
_OF_ONE_RUN = re.compile(
    r"(?i)id$|host|pod|node|instance|container|source|file|thread|ip$|addr|client|upstream|server"
    r"|time|date|day|^ts$|port|^_|session|stream|hash|name$"
)
_OF_A_SETTING = re.compile(r"(?i)timeout|max|limit|size")


class MovedValue(NamedTuple):
    name: str
    text: str
    row: int
    size: float  # the share of the records that moved
    is_worse: bool = True  # and not how traffic shifts among paths and hosts every day


def constants_that_changed(logs: JoinedLogs) -> Iterator[MovedValue]:
    """Yields the fields that have one value all through each log, and not the same one."""
    for name, column in (logs.records.columns | logs.records.variables).items():
        if not _is_a_setting(label := name.partition("\0")[0]):
            continue
        own, usual = (_constant(Counter(map(column.__getitem__, p.rows))) for p in logs.parts)
        if None in (own, usual) or steady_part(label, own)[0] == steady_part(label, usual)[0]:
            continue
        row = next(row for row in logs.parts[0].rows if str(column[row]) == own)
        yield MovedValue(label, f"{label}: {usual[:70]} → {own[:70]}", row, 1)


def _is_a_setting(label: str) -> bool:
    if (
        not label
        or label in ("message", "level", "status", "duration_ms")
        or UNNAMED.fullmatch(label)
    ):
        return False
    return bool(_RELEASE.search(label) or _OF_A_SETTING.search(label)) or not _OF_ONE_RUN.search(
        label
    )


def _constant(counts: Counter[Any]) -> Any:
    present = Counter({value: n for value, n in counts.items() if value not in MISSING})
    if present.total() < MIN_RECORDS:
        return None
    ((value, times),) = present.most_common(1)
    return str(value) if times >= _MIN_CONSTANT_SHARE * present.total() else None


def shares_that_moved(logs: JoinedLogs) -> Iterator[MovedValue]:
    """Yields, for each field, the value whose share moved the most."""
    statuses = [  # the others are events
        status if status and HTTPStatus.CONTINUE <= status < HTTPStatus.BAD_REQUEST else None
        for status in logs.records.columns[HTTP_STATUS]
    ]
    # An error brings its own message and fields, and has a finding of its own.
    rows = logs.split(row for row in logs.records.rows if not logs.records.is_alarm(row))
    for dimension in (Dimension("status", Use.OTHER, statuses), *logs.records.dimensions):
        if dimension.use is not Use.CODE and (moved := _most_moved(dimension, *rows)):
            yield moved


def _most_moved(dimension: Dimension, rows: Rows, usual_rows: Rows) -> MovedValue | None:
    own, usual = (Counter(map(dimension.values.__getitem__, some)) for some in (rows, usual_rows))
    own.pop(None, None), usual.pop(None, None)
    sizes = own.total(), usual.total()
    if min(sizes) < MIN_RECORDS or (
        _constant(own) and _constant(usual) and dimension.name != "status"
    ):
        return None
    is_release = bool(_RELEASE.search(dimension.name))
    is_peer = dimension.use is Use.PEER and not is_release
    values = [*own, *(value for value in usual if value not in own)]
    if not is_release and _are_replaced(own, usual, is_peer):
        return None
    moved = []
    for value in values:
        now, then = Share(own[value], sizes[0]), Share(usual[value], sizes[1])
        low, high = sorted((now, then), key=lambda share: share.rate)
        least = _MIN_POINTS_OF_PEER if (is_peer or is_release) and not low.events else _MIN_POINTS
        has_left = dimension.use is Use.CALLER and high is then  # as callers do
        if (
            high.rate - low.rate >= least
            and high.exceeds(low, _MIN_RATIO, _MIN_ODDS)
            and not has_left
        ):
            moved.append((high is now, high.rate - low.rate, then.rate, now.rate, value))
    if not moved:
        return None
    rose, size, before, after, value = max(moved, key=lambda one: one[:2])
    label = dimension.label or ("client" if dimension.use is Use.CALLER else "")
    verb = ("rose" if before else "is new") if rose else "fell" if after else "is gone"
    shares = f"{percent(before)} → {percent(after)} of records"
    text = f"{label} {dimension.name_of(value)} {verb} ({shares})"
    row = next((row for row in rows if dimension.values[row] == value), rows[0])
    is_worse = is_release or dimension.use is Use.CALLER or dimension.name == "status"
    return MovedValue(dimension.name, text, row, size, is_worse)


def _are_replaced(own: Counter[Any], usual: Counter[Any], is_peer: bool) -> bool:
    """Whether the values are those of one run, as the names of pods and jobs are."""
    new, gone = (
        sum(n for value, n in one.items() if value not in other) / one.total()
        for one, other in ((own, usual), (usual, own))
    )
    return min(new, gone) >= (_MIN_POINTS_OF_PEER if is_peer else 0.5)
