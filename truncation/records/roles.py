"""Works out which field is the time, the level, the status and so on: by name, then by value."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import mean
from typing import Any, NamedTuple

from truncation.records import levels, values
from truncation.records.duration_role import find_duration
from truncation.records.field_names import (
    FieldRole,
    Samples,
    by_value,
    hints_at,
    letters,
    named,
    rank,
)
from truncation.records.request_roles import find_request_roles
from truncation.records.values import mostly
from truncation.times.forms import TimeForm, form_of_value
from truncation.times.zones import ZONE_ALONE

REQUEST_ROLES = ("status", "method", "path", "client", "upstream", "duration_ms")
ROLES = ("time", "level", "source", "message", *REQUEST_ROLES)

_NOT_ITS_OWN_TIME = re.compile(r"(?i)expir|until|birth|deadline|valid|boot|uptime|id$")
_OF_WINDOWS = frozenset({"providername", "eventid", "recordid", "eventrecordid"})


class TimeFields(NamedTuple):
    """The fields that hold a time, once they are joined by spaces: date, time of day and zone."""

    fields: list[str]
    form: TimeForm


def find_time_fields(samples: Samples) -> TimeFields | None:
    """Returns the fields that hold each record's own time."""
    most = max(map(len, samples.values()), default=0)
    found: list[tuple[tuple[object, ...], TimeFields]] = []
    for name, column in samples.items():
        if not column or len(column) * 2 < most or not (form := _commonest_form(column)):
            continue
        place = rank("time", name)
        steps = [(a > b) - (a < b) for a, b in pairwise(map(str, column))]
        runs_on = abs(sum(steps)) * 4 >= 3 * sum(map(abs, steps)) > 0
        is_doubtful = form.kind == "epoch" and not runs_on and "time" not in name.lower()
        if place is None and (_NOT_ITS_OWN_TIME.search(name) or is_doubtful):
            continue
        fields = [name]
        if form.separator is None and (clock := _time_of_day(samples, name)):
            fields.append(clock)
            form = form_of_value(f"{column[0]} {samples[clock][0]}") or form
        if form.kind == "dated" and form.separator is not None:
            fields += named("zone", samples, ZONE_ALONE)[:1]
        has_date = form.kind != "undated" and form.separator is not None
        nested = name.count(".") if place is not None else 0
        is_fixed = not any(steps) and len(fields) == 1 and len(column) > 2
        order = (not has_date, place is None, nested, place, is_fixed, not runs_on, len(found))
        found.append((order, TimeFields(fields, form)))
    return min(found)[1] if found else None


def _time_of_day(samples: Samples, date: str) -> str:
    """Returns the field that goes with a date: the nearest that holds a time of day."""
    names = list(samples)
    clocks = by_value(samples, r"\d\d?:\d\d(?::\d\d[\d.,:]*)?(?: ?[A-Za-z+-][\w:]*)?")
    return min(clocks, key=lambda n: abs(names.index(n) - names.index(date) - 0.5), default="")


def find_roles(samples: Samples, units: Mapping[str, str]) -> dict[str, list[FieldRole]]:
    """Returns the fields that play each role but `time`. `units` gives some fields' units."""
    samples = {name: column for name, column in samples.items() if column}
    roles = {
        "level": _levels(samples),
        "source": [FieldRole(name, str) for name in named("source", samples, r"\S{1,200}")][:1],
        "message": [FieldRole(name, str) for name in _messages(samples)],
        **find_request_roles(samples),
    }
    status = next((role.field for role in roles["status"]), "")
    roles["duration_ms"] = find_duration(samples, units, status)
    # Heroku's `service` is a duration, and a firewall's `source` is its client.
    taken = {one.field for role in ("duration_ms", "client") for one in roles[role]}
    roles["source"] = [one for one in roles["source"] if one.field not in taken]
    return {role: fields for role, fields in roles.items() if fields}


def roles_as_named(names: Sequence[str]) -> dict[str, list[FieldRole]]:
    """Returns the roles of a template's fields, whose names hold whatever a sample shows."""
    converters: dict[str, Callable[[Any], Any]] = {
        "level": levels.from_word,
        "source": str,
        "message": str,
        "status": values.to_status,
        "method": values.to_method,
        "path": values.to_path,
        "client": values.to_client,
        "upstream": str,
    }
    fields = {role: role for role in converters if role in names}
    if "request" in names:
        fields = {"method": "request", "path": "request"} | fields
    return {role: [FieldRole(field, converters[role])] for role, field in fields.items()}


def _commonest_form(column: Sequence[Any]) -> TimeForm | None:
    if not (form_of_value(column[0]) or form_of_value(column[-1])):
        return None
    forms = Counter(map(form_of_value, column[:: len(column) // 8 + 1]))
    return forms.most_common(1)[0][0]


def _levels(samples: Samples) -> list[FieldRole]:
    """Words beat numbers. Of several fields of words, as in a log of a log, all are read."""
    words: list[FieldRole] = []
    numbers: list[FieldRole] = []
    listed = named("level", samples)
    hinted = (name for name in samples if name not in listed and hints_at("level", name))
    is_windows = any(letters(name.rpartition(".")[2]) in _OF_WINDOWS for name in samples)
    for name in (*listed, *(name for name in hinted if levels.are_words(samples[name]))):
        last = letters(name.rpartition(".")[2])
        if last in ("status", "type", "s", "l") and not levels.are_words(samples[name]):
            continue
        if words and name not in listed:
            break
        if read := levels.reader_for(last, samples[name], is_windows=is_windows):
            (words if read is levels.from_word else numbers).append(FieldRole(name, read))
    if words or numbers:
        return words or numbers[:1]
    unnamed = (name for name, column in samples.items() if levels.are_words(column))
    return [FieldRole(n, levels.from_word) for n in unnamed if rank("message", n) is None][:1]


def _messages(samples: Samples) -> list[str]:
    texts = {
        name: column for name, column in samples.items() if mostly(r"(?s).*[^\W\d].*", column[:20])
    }
    if listed := named("message", texts):
        best = rank("message", listed[0])
        equals = [name for name in listed if rank("message", name) == best]
        fallback = [name for name in listed if name == "msg" and name not in equals]
        return sorted(equals, key=lambda name: -name.count(".")) + fallback
    words = {
        name: mean(len(re.findall(r" [a-z]+\b", str(value))) for value in column[:50])
        for name, column in texts.items()
        if "agent" not in name.lower()
    }
    return [max(words, key=words.__getitem__)] if max(words.values(), default=0) >= 1 else []
