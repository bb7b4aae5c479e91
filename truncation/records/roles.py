"""Works out which field is the time, the level, the status and so on: by name, then by value."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from statistics import mean, median
from typing import Any, NamedTuple

from truncation.records import levels, values
from truncation.records.values import DURATION, IP, METHOD, NUMBER, STATUS, mostly
from truncation.times.forms import TimeForm, form_of_value

REQUEST_ROLES = ("status", "method", "path", "client", "upstream", "duration_ms")
ROLES = ("time", "level", "source", "message", *REQUEST_ROLES)

Samples = Mapping[str, Sequence[Any]]  # each field's values, without the missing ones

# A name counts by its letters alone, whole or by its last parts. The first in a row wins.
_NAMES = {
    "time": """time timestamp ts t realtimetimestamp datetime date tdate eventtime logtime asctime
        timeunixnano timelocal timeiso starttime startutc timegenerated instantepochsecond
        timemillis when""",
    "level": """level loglevel levelname severitytext severity lvl sev l s errorseverity priority
        pri severitynumber levelno status type""",
    "source": """source podname pod containername container systemdunit syslogidentifier program
        servicename service app application logstreamname logstream job hostname""",
    "message": """message msg m mt log body bodystringvalue shortmessage renderedmessage textpayload
        messagetemplate event text line description""",
    "status": """status statuscode responsecode httpstatus responsestatus scstatus downstreamstatus
        edgeresponsestatus elbstatuscode httpcode code result""",
    "method": "method httpmethod requestmethod csmethod verb request requestline",
    "path": """path requestpath urlpath uri requesturi csuristem uristem url requesturl target
        clientrequesturi endpoint route request requestline""",
    "client": """client clientip remoteaddr remoteaddress remoteip clientaddr clientaddress
        clienthost cip sourceip srcip downstreamremoteaddress remotehost remote ip peer src""",
    "upstream": """upstream upstreamaddr upstreamhost serviceaddr targetip backend backendip
        server serviceurl sip""",
    "duration_ms": """duration latency requesttime responsetime timetaken elapsed elapsedtime took
        rt totaltime requestduration executiontime processingtime servicetime reqtime resptime dur
        upstreamresponsetime tookms cost""",
}
_RANKS = {
    role: {name: rank for rank, name in enumerate(names.split())} for role, names in _NAMES.items()
}
_NOT_ITS_OWN_TIME = re.compile(r"(?i)expir|until|birth|deadline|valid|boot|uptime|id$")
_DURATION_WORDS = re.compile(r"(?i)latency|duration|elapsed|took|taken|(?:resp|req)\w*time")
_IN_SECONDS = frozenset({"requesttime", "upstreamresponsetime", "rt"})  # nginx's
_ADDRESS = rf"(?:{IP})(?::\d+)?|\[(?:{IP})\]:\d+"
_REQUEST_LINE = rf"(?:{METHOD}) \S+(?: .*)?"
_PATH = r"(?:https?://[^/\s]*)?/\S*"
_INTERNAL = r".*[.\]]\d*:\d+|(?:10|127|172|192\.168)\..*"  # with a port, or private
_MAX_UPSTREAMS = 40  # in one sample
UNNAMED = re.compile(r"(?:column|value)_\d+")


class FieldRole(NamedTuple):
    """A field that plays a part, and what converts its values."""

    field: str
    convert: Callable[[Any], Any]
    note: str = ""  # what had to be assumed


def find_time_field(samples: Samples) -> tuple[str, TimeForm] | None:
    """Returns the field that holds each record's own time, and its form."""
    most = max(map(len, samples.values()), default=0)
    found = []
    for name, column in samples.items():
        if not column or len(column) * 2 < most or not (form := _commonest_form(column)):
            continue
        rank = _rank("time", name)
        steps = [(a > b) - (a < b) for a, b in pairwise(map(str, column))]
        runs_on = abs(sum(steps)) * 4 >= 3 * sum(map(abs, steps)) > 0
        if rank is None and (
            _NOT_ITS_OWN_TIME.search(name) or (form.kind == "epoch" and not runs_on)
        ):
            continue
        has_date = form.kind != "undated" and form.separator is not None
        nested = name.count(".") if rank is not None else 0
        found.append(((not has_date, rank is None, nested, rank, not runs_on), name, form))
    return min(found)[1:] if found else None


def find_roles(samples: Samples, units: Mapping[str, str]) -> dict[str, list[FieldRole]]:
    """Returns the fields that play each role but `time`. `units` gives some fields' units."""
    samples = {name: column for name, column in samples.items() if column}
    roles = {
        "level": _levels(samples),
        "source": [FieldRole(name, str) for name in _named("source", samples, r"\S{1,200}")][:1],
        "message": [FieldRole(name, str) for name in _messages(samples)],
        "status": [FieldRole(name, values.to_status) for name in _statuses(samples)],
    }
    methods = _named("method", samples, rf"(?i:{METHOD})(?: .*)?", lenient=True)
    methods = methods or _by_value(samples, f"{METHOD}|{_REQUEST_LINE}")
    roles["method"] = [FieldRole(name, values.to_method) for name in methods[:1]]
    is_request = bool(methods or roles["status"])
    paths = _named("path", samples, f"{_PATH}|{_REQUEST_LINE}", lenient=True)
    paths = paths or (_by_value(samples, f"{_REQUEST_LINE}|{_PATH}") if is_request else [])
    roles["path"] = [FieldRole(name, values.to_path) for name in paths[:1]]
    roles["client"], roles["upstream"] = _addresses(samples, is_request)
    roles["duration_ms"] = _duration(samples, units, roles["status"])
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


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


def _rank(role: str, name: str) -> int | None:
    """Where a name stands among the role's names. `http.response.status_code` goes by its end."""
    parts = name.split(".")
    endings = (_letters("".join(parts[start:])) for start in range(len(parts)))
    ranks = (_RANKS[role].get(end) for end in endings if len(end) > 2 or len(parts) == 1)
    return min((rank for rank in ranks if rank is not None), default=None)


def _named(role: str, samples: Samples, pattern: str = "", lenient: bool = False) -> list[str]:
    """Returns the fields that are named for a role, best first, if their values suit it."""
    ranks = {name: rank for name in samples if (rank := _rank(role, name)) is not None}
    names = sorted(ranks, key=lambda name: (ranks[name], name.count(".")))
    if lenient:  # scanners send all sorts as a request
        matches = re.compile(pattern).fullmatch
        return [name for name in names if any(matches(str(value)) for value in samples[name][:20])]
    return [name for name in names if not pattern or mostly(pattern, samples[name])]


def _by_value(samples: Samples, pattern: str) -> list[str]:
    return [name for name, column in samples.items() if mostly(pattern, column[:50])]


def _levels(samples: Samples) -> list[FieldRole]:
    """Words beat numbers. Of several fields of words, as in a log of a log, all are read."""
    words: list[FieldRole] = []
    numbers: list[FieldRole] = []
    for name in _named("level", samples):
        last = _letters(name.rpartition(".")[2])
        if last in ("status", "type", "s", "l") and not levels.are_words(samples[name]):
            continue
        if read := levels.reader_for(last, samples[name]):
            (words if read is levels.from_word else numbers).append(FieldRole(name, read))
    if words or numbers:
        return words or numbers[:1]
    unnamed = (name for name, column in samples.items() if levels.are_words(column))
    return [
        FieldRole(name, levels.from_word) for name in unnamed if _rank("message", name) is None
    ][:1]


def _messages(samples: Samples) -> list[str]:
    texts = {
        name: column for name, column in samples.items() if mostly(r"(?s).*[^\W\d].*", column[:20])
    }
    if named := _named("message", texts):
        best = _rank("message", named[0])
        equals = [name for name in named if _rank("message", name) == best]
        fallback = [name for name in named if name == "msg" and name not in equals]
        return sorted(equals, key=lambda name: -name.count(".")) + fallback
    words = {
        name: mean(len(re.findall(r" [a-z]+\b", str(value))) for value in column[:50])
        for name, column in texts.items()
        if "agent" not in name.lower()
    }
    return [max(words, key=words.__getitem__)] if max(words.values(), default=0) >= 1 else []


def _statuses(samples: Samples) -> list[str]:
    def has_success(name: str) -> bool:
        return any(str(value).startswith("20") for value in samples[name])

    named = _named("status", samples, rf"(?:{STATUS})(?:\D.*)?|0+|-1")
    named = [name for name in named if "status" in name.lower() or has_success(name)]
    if named := [name for name in named if any(map(values.to_status, samples[name]))]:
        return named[:1]
    sizes = re.compile(r"(?i)bytes|size|len|count|port|ms$|time|level|id$|limit")
    found = (name for name in _by_value(samples, STATUS) if not sizes.search(name))
    has_request = _by_value(samples, f"{METHOD}|{_REQUEST_LINE}|{_PATH}")
    return [name for name in found if has_request or _is_mostly_200(samples[name])][:1]


def _is_mostly_200(column: Sequence[Any]) -> bool:
    texts = list(map(str, column))
    return len(column) > 20 and len(column) / 2 < texts.count("200") < len(column)


def _addresses(samples: Samples, is_request: bool) -> tuple[list[FieldRole], list[FieldRole]]:
    """Of two addresses that no name explains, the one with more values is the client."""
    clients = _named("client", samples, r"[\w.:\[\]/, -]+")
    clients = [n for n in clients if mostly(rf"/?(?:{_ADDRESS}).*", samples[n])] or [
        name for name in clients if name == "client"
    ]
    upstreams = _named("upstream", samples, r".*[^\d].*")
    others = [n for n in _by_value(samples, _ADDRESS) if n not in clients + upstreams]
    others.sort(key=lambda name: -len(set(map(values.to_client, samples[name]))))
    others = [name for name in others if "host" not in name.lower()] if is_request else []
    clients = clients or [others.pop(0) for _ in others[:1]]
    few = (name for name in others if len(set(samples[name])) <= _MAX_UPSTREAMS)
    upstreams = upstreams or [name for name in few if mostly(_INTERNAL, samples[name])]
    return (
        [FieldRole(name, values.to_client) for name in clients[:1]],
        [FieldRole(name, str) for name in upstreams[:1]],
    )


def _duration(
    samples: Samples, units: Mapping[str, str], status: list[FieldRole]
) -> list[FieldRole]:
    for name, unit in units.items():
        return [FieldRole(name, values.to_milliseconds(values.MILLISECONDS_IN[unit]))]
    amount = rf"{NUMBER}(?:, {NUMBER})*|{DURATION}|\d+:\d\d:\d\d\.\d+"
    measures = {name: _split_unit(name) for name in _by_value(samples, amount)}
    ranks = {name: _rank("duration_ms", stem) for name, (stem, _) in measures.items()}
    named = sorted((n for n in measures if ranks[n] is not None), key=lambda n: ranks[n] or 0)
    named += filter(_DURATION_WORDS.search, measures)
    if status or named:
        named += _by_value({name: samples[name] for name in measures}, DURATION)
        named += (name for name, (_, unit) in measures.items() if unit)
    if status and not named:
        named = _unnamed_duration(samples, list(measures), status[0].field)
    return [_with_unit(name, measures[name][1], samples[name]) for name in named[:1]]


def _split_unit(name: str) -> tuple[str, str]:
    """Splits `responseTimeMs` into its stem and its unit."""
    found = re.fullmatch(
        r"(?:(.*?)(?:[_.( -]+(?:in_)?|(?:In)?(?=[A-Z])))??([A-Z]?[a-zµ]+|MS)\)?", name
    )
    unit = found[2].lower() if found else ""
    if found and values.MILLISECONDS_IN.get(unit, 1e9) <= 1e3:
        return found[1] or "", unit
    return name, ""


def _unnamed_duration(samples: Samples, numeric: list[str], status: str) -> list[str]:
    """The size of a reply mostly follows its status. Times have fractions, or a long tail."""
    names = list(samples)
    size = names[names.index(status) + 1 :][:1]
    scores = {}
    for name in numeric:
        numbers = [float(text) for text in map(str, samples[name]) if re.fullmatch(NUMBER, text)]
        if (
            name == status
            or len(set(numbers)) < 3
            or max(numbers) > 1e11
            or mostly(STATUS, samples[name])
        ):
            continue
        has_fraction = any(number % 1 for number in numbers)
        skew = mean(numbers) / (median(numbers) or 1)
        is_sorted = numbers == sorted(numbers) and len(numbers) > 5
        if not is_sorted and (
            has_fraction or skew > 1.3 or (UNNAMED.match(name) and [name] != size)
        ):
            scores[name] = (has_fraction, [name] != size or (len(numeric) > 2 and skew > 1.3), skew)
    scores = {
        n: score
        for n, score in scores.items()
        if UNNAMED.match(n) or "time" in n.lower() or len(n) <= 3
    }
    if len(scores) == 1 and [*scores] == size and not scores[size[0]][0] and len(numeric) <= 2:
        return []
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _with_unit(name: str, unit: str, column: Sequence[Any]) -> FieldRole:
    numbers = [float(text) for text in map(str, column) if re.fullmatch(NUMBER, text)]
    letters = _letters(name.rpartition(".")[2])
    if unit or not numbers:
        return FieldRole(name, values.to_milliseconds(values.MILLISECONDS_IN[unit or "ms"]))
    usual, has_fraction = median(numbers), any(number % 1 for number in numbers)
    if has_fraction and letters in _IN_SECONDS and usual < 30:
        return FieldRole(name, values.to_milliseconds(1e3))
    if has_fraction:
        unit = "s" if usual < 1 or (usual < 5 and letters != "responsetime") else "ms"
    else:
        unit = "ns" if usual > 300_000 else "µs" if usual > 3_000 else "ms"
    note = f"duration_ms takes {name} to be in {unit}"
    return FieldRole(name, values.to_milliseconds(values.MILLISECONDS_IN[unit]), note)
