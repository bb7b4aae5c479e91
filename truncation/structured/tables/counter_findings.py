"""Finds what stands apart among counters. Some errors since boot are ordinary, and no finding."""

import re
from collections import defaultdict
from collections.abc import Iterator

from truncation.structured.tables.counters import Entry
from truncation.text.finding import Finding
from truncation.text.wording import percent

_TROUBLE = re.compile(
    r"(?i)err(?!upt)|drop|fail|retrans|timeouts|overflow|discard|reject|abort|miss(?:ed|_err)|lost"
    r"|oom.?kill|evict(?:ed|ions)|refused|denied|prune|stall|no.?buf|corrupt|deadlock"
)
_SETTING = re.compile(
    r"(?i)(?<![a-z])(?:max|min|limit|size|bytes|time|threshold)|octets|^\w+\.\w+\."
)
_TRAFFIC = re.compile(r"(?i)packets|pkts|segs|segments|receives|datagrams|commands_proc|^questions")
# Counters that are trouble at any share of the traffic, and the least value that is.
_NEVER_ROUTINE = (
    (re.compile(r"(?i)oom.?kill"), 1),
    (re.compile(r"(?i)listen.*overflow|rejected_conn|errors_max_conn|crc_err|rcvbuferr"), 1000),
)
_STATUS, _BAD_STATUS = re.compile(r"(?i).*stat(?:us|e)"), re.compile(r"(?i)err(?:or)?|down|fail\w*")
_QUEUE = re.compile(r"(?i)queue|[rt]x.?\*")
_LIMIT = re.compile(r"(?i)[_.-]?(?:max|limit)[_.-]?")
_USAGE = re.compile(r"(?i)^(?:used|connected|curr(?:ent)?)_|[_.-](?:count|nr|used|current)$")
_MIN_TROUBLE, _MIN_TROUBLE_SHARE = 1000, 0.02  # of the traffic
_NEARLY_FULL = 0.9
_MIN_LIMIT = 10
_MIN_AVAILABLE_SHARE = 0.05
_MAX_TROUBLES = 3
_MIN_FAMILY, _MIN_FAMILY_TOTAL, _MIN_LOPSIDED_SHARE = 4, 100_000, 0.8


def is_trouble(entry: Entry) -> bool:
    """Whether it counts errors, drops or the like, and has counted some."""
    return bool(entry.number and _TROUBLE.search(entry.name) and not _SETTING.search(entry.name))


def families_in(entries: list[Entry]) -> dict[str, list[Entry]]:
    """Returns the counters whose names differ only in a number, such as those of each queue."""
    families = defaultdict(list)
    for entry in entries:
        if entry.number is not None:
            families[re.sub(r"\d+", "*", entry.name, count=1)].append(entry)
    return {
        name: some for name, some in families.items() if len(some) >= _MIN_FAMILY and "*" in name
    }


def find_in_counters(entries: list[Entry]) -> list[Finding]:
    finders = _bad_statuses, _near_limits, _little_available, _frequent_troubles, _lopsided
    return [finding for finder in finders for finding in finder(entries)]


def _finding(entry: Entry, rest: str, strength: float) -> Finding:
    value = f"{int(entry.value):,}" if re.fullmatch(r"\d{1,30}", entry.value) else entry.value
    name = f'"{entry.name}"' if " " in entry.name else entry.name
    return Finding(f"{name} is {value}{rest}", entry.line, None, strength, is_change=False)


def _bad_statuses(entries: list[Entry]) -> Iterator[Finding]:
    for entry in entries:
        if _BAD_STATUS.fullmatch(entry.value) and _STATUS.fullmatch(entry.name):
            yield _finding(entry, "", 2.5)


def _near_limits(entries: list[Entry]) -> Iterator[Finding]:
    """Pairs names such as used_memory and maxmemory, or conntrack_count and conntrack_max."""
    limits = {_LIMIT.sub("", one.name): one for one in entries if _LIMIT.search(one.name)}
    for entry in entries:
        limit = limits.get(_USAGE.sub("", entry.name)) if _USAGE.search(entry.name) else None
        used = entry.number if entry.number is not None else _first_number(entry.value)
        most = (limit and limit.number) or 0
        if limit and most >= _MIN_LIMIT and used >= _NEARLY_FULL * most:
            yield _finding(entry, f", {used / most:.0%} of {limit.name}", 2.5)


def _first_number(value: str) -> float:
    found = re.match(r"\d{1,20}\s", value)
    return float(found[0]) if found else 0


def _little_available(entries: list[Entry]) -> Iterator[Finding]:
    totals = {one.name.removesuffix("Total"): one for one in entries if one.name.endswith("Total")}
    for entry in entries:
        total = totals.get(entry.name.removesuffix("Available"))
        share = _size(entry) / total.number if total and total.number else 1
        if total and entry.number is not None and share < _MIN_AVAILABLE_SHARE:
            yield _finding(entry, f", {percent(share)} of {total.name}", 2.5)


def _frequent_troubles(entries: list[Entry]) -> Iterator[Finding]:
    counted = (one for one in entries if _TRAFFIC.search(one.name) and not is_trouble(one))
    traffic = max(
        (one for one in counted if not _SETTING.search(one.name)), key=_size, default=None
    )
    found = []
    for entry in sorted(filter(is_trouble, entries), key=_size, reverse=True):
        share = _size(entry) / _size(traffic) if traffic and traffic.number else 0
        if traffic and _size(entry) >= _MIN_TROUBLE and _MIN_TROUBLE_SHARE <= share <= 1:
            found.append(_finding(entry, f", {percent(share)} as many as {traffic.name}", 1.5))
        elif any(name.search(entry.name) and _size(entry) >= n for name, n in _NEVER_ROUTINE):
            found.append(_finding(entry, "", 1.5))
    yield from found[:_MAX_TROUBLES]


def _lopsided(entries: list[Entry]) -> Iterator[Finding]:
    for name, family in families_in(entries).items():
        total, most = sum(map(_size, family)), max(family, key=_size)
        is_busy = _TRAFFIC.search(name) and _QUEUE.search(name) and total >= _MIN_FAMILY_TOTAL
        if is_busy and (share := _size(most) / total) >= _MIN_LOPSIDED_SHARE:
            yield _finding(most, f", {percent(share)} of all {len(family)} {name}", 1.5)


def _size(entry: Entry) -> float:
    return entry.number or 0
