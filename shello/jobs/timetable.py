"""Reads when a schedule is to run, as a person types it, and works out its next run."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo

from shello.conversation.events import Timetable
from shello.errors import UsageError
from truncation.times.clock import DAY
from truncation.times.typed import AMOUNT, Ago, TypedTime, parse_typed_time
from truncation.times.zones import ZONE_ALONE, read_zone

MAX_SECONDS = 366 * DAY
FORMS = 'Say when: in 10m, at 04:30, every 5m for 30m, every day at 09:00, or "*/5 * * * *".'
_CLOCK_SHIFT = timedelta(hours=2)  # the most by which clocks are put forward or back

_SPAN = rf"(?:{AMOUNT}){{1,4}}(?<! )|(?:an? )?(?:second|minute|hour|day|week)"
_TIME = r"(?:\d{4}-\d\d-\d\d[t ])?(?:\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?|\d\d? ?[ap]m)"
_ZONE = rf"(?: ?(?P<zone>(?-i:{ZONE_ALONE}|Z)|utc))?"
_NAMES = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun"
_CRON = rf"[\d*][\d*,/-]*(?: +(?:[\d*?,/#l-]|{_NAMES})+){{4}}|@(?:hour|dai|week|month|year)ly"
# They may come in any order. The first words that are none of these start what is to be run.
_CLAUSES = {
    "in": rf"in +(?P<value>{_SPAN})",
    "every": rf"every +(?P<value>{_SPAN})",
    "for": rf"for +(?P<value>{_SPAN})",
    "at": rf"at +(?P<value>{_TIME}){_ZONE}",
    "until": rf"until +(?P<value>{_TIME}){_ZONE}",
    "tomorrow": r"(?P<value>tomorrow)",
    "cron": rf"""(?:cron +)?(?P<quote>["']?)(?P<value>{_CRON})(?P=quote){_ZONE}""",
}
_CLASHES = (("in", "at"), ("in", "cron"), ("at", "cron"), ("every", "cron"), ("for", "until"))


def read_timetable(line: str, now: float, own_zone: str = "") -> tuple[Timetable, str]:
    """Returns the timetable that the line starts with, and the rest of the line.

    `own_zone` is the user's TZ, for times that name no zone.
    """
    given, zone, rest = _clauses_of(line)
    zone = zone or (own_zone if _named_zone(own_zone) else "")
    _check(given, rest)
    every = _seconds(given["every"]) if "every" in given else 0
    cron, first = given.get("cron", ""), now + _seconds(given["in"]) if "in" in given else now
    if "at" in given:
        first = _moment(given["at"], zone, now, is_tomorrow="tomorrow" in given)
        if every == DAY:  # by the clock on the wall, whatever daylight saving does
            clock = _typed_time(given["at"]).when
            cron, every = f"{clock.minute} {clock.hour} * * *", 0
    elif cron:
        first = _next_by_cron(cron, zone, now)
    until = None
    if "for" in given:
        until = (now if "cron" in given else first) + _seconds(given["for"])
    elif "until" in given:
        until = _moment(given["until"], zone, now if "cron" in given else first)
    if until is not None and until < first:
        raise UsageError("It would end before its first run.")
    words = line.removesuffix(rest).strip().rstrip(":,-").strip()
    return Timetable(words, first, every, cron, zone, until), rest


def next_run(timetable: Timetable, after: float | None) -> float | None:
    """Returns the time of the first run later than `after`, or None if there is no more."""
    first, every = timetable.first, timetable.every
    if after is None or after < first:
        return first
    if timetable.cron:
        due = _next_by_cron(timetable.cron, timetable.zone, after)
    elif every:
        due = first + every * ((after - first) // every + 1)
    else:
        return None
    return due if timetable.until is None or due <= timetable.until else None


def describe_moment(moment: float, zone: str) -> str:
    return f"{datetime.fromtimestamp(moment).astimezone(_zone(zone)):%a %d %b %H:%M:%S %Z}"


def _clauses_of(line: str) -> tuple[dict[str, str], str, str]:
    """Returns the values of the clauses by name, the zone that one names, and the rest."""
    given: dict[str, str] = {}
    zones, rest = set(), line.strip()
    for _ in _CLAUSES:
        for name, pattern in _CLAUSES.items():
            if name not in given and (found := re.match(rf"(?i){pattern}[:,]?(?:\s+|$)", rest)):
                given[name], rest = found["value"].lower(), rest[found.end() :]
                zones.add((found.groupdict().get("zone") or "").replace("utc", "UTC"))
    if len(zones - {""}) > 1:
        raise UsageError("Give both times in one zone.")
    return given, max(zones, default=""), re.sub(r"^--\s+", "", rest)


def _check(given: dict[str, str], rest: str) -> None:
    if not given.keys() & {"in", "at", "every", "cron"}:
        raise UsageError(FORMS)
    if "cron" in given and re.match(r"[\d*][\d*,/-]*\s", rest):
        raise UsageError("A cron expression has five fields. For seconds, use: every 30s")
    if re.match(r"(?i)(?:in|at|every|for|until) +[\d.]", rest):
        raise UsageError(f"Cannot read {' '.join(rest.split()[:2])!r}. {FORMS}")
    for one, other in _CLASHES:
        if one in given and other in given:
            raise UsageError(f"Give either '{one}' or '{other}'.")
    if given.keys() & {"for", "until"} and not given.keys() & {"every", "cron"}:
        raise UsageError("Say how often too, as in: every 5m for 30m")
    if "tomorrow" in given and "at" not in given:
        raise UsageError("Say when tomorrow, as in: tomorrow at 09:00")
    if not rest:
        raise UsageError("Say what to run too: a command, or a question.")


def _seconds(span: str) -> int:
    amount = parse_typed_time(span if span[0].isdigit() else f"1 {span.split()[-1]}")
    if not (isinstance(amount, Ago) and 0 < amount.seconds <= MAX_SECONDS):
        raise UsageError(f"{span!r} is not a length of time between a second and a year.")
    return amount.seconds


def _typed_time(text: str) -> TypedTime:
    clock = text
    if twelve := re.fullmatch(r"(.{10}[t ]|)(0?[1-9]|1[0-2])((?::\d\d)*) ?([ap])m", text):
        hour = int(twelve[2]) % 12 + (12 if twelve[4] == "p" else 0)
        clock = f"{twelve[1]}{hour}{twelve[3] or ':00'}"
    if not isinstance(typed := parse_typed_time(clock), TypedTime):
        raise UsageError(f"{text!r} is not a time.")
    return typed


def _moment(text: str, zone: str, after: float, *, is_tomorrow: bool = False) -> float:
    """Returns the next time that the clock shows this."""
    typed, where = _typed_time(text), _zone(zone)
    today = datetime.fromtimestamp(after, where).date()
    days = [today + timedelta(days) for days in range(is_tomorrow, 3)]
    for day in [typed.when.date()] if typed.dated else days:
        for moment in _moments_of(datetime.combine(day, typed.when.time()), where):
            if moment > after + MAX_SECONDS:
                raise UsageError(f"{text} is more than a year away.")
            if moment > after:
                return moment
    raise UsageError(f"{text} has passed.")


def _next_by_cron(expression: str, zone: str, after: float) -> float:
    """Follows cron itself where clocks change.

    A time of day runs once, and late if it is skipped. What runs every hour keeps its pace.
    """
    from croniter import CroniterError, croniter

    where = _zone(zone)
    keeps_pace = expression == "@hourly" or "".join(expression.split()[1:2]).startswith("*")
    now = datetime.fromtimestamp(after, where).replace(tzinfo=None, fold=0)
    found: list[float] = []
    try:
        # On the wall clock, as croniter cannot be given the machine's zone, which has no name.
        times = croniter(expression, now - _CLOCK_SHIFT)
        while (clock := times.get_next(datetime)) <= now + _CLOCK_SHIFT or not found:
            moments = _moments_of(clock, where)
            found += (at for at in (moments if keeps_pace else moments[:1]) if at > after)
    except CroniterError as error:
        raise UsageError(f"The cron expression {expression!r} cannot be used: {error}") from None
    return min(found)


def _moments_of(clock: datetime, zone: tzinfo | None) -> list[float]:
    """Returns when the wall clock shows this time: twice, as clocks go back."""
    first, second = (clock.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    return [first, second] if second > first else [first]


def _named_zone(name: str) -> tzinfo | None:
    from zoneinfo import ZoneInfo

    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name.removeprefix(":"))
    return None


def _zone(name: str) -> tzinfo | None:
    """Returns the zone of that name or offset. With no name it is None, the machine's."""
    if not name:
        return None
    if not (zone := _named_zone(name) or read_zone(name)[0]):
        raise UsageError(f"There is no time zone {name}.")
    return zone
