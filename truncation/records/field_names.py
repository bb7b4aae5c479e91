"""What the name of a field says about the part that it plays."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from truncation.records.values import mostly

Samples = Mapping[str, Sequence[Any]]  # each field's values, without the missing ones
UNNAMED = re.compile(r"(?:column|value)_\d+")
MAX_NAME = 100  # characters, from its end, that say what a name means
WORD = re.compile(r"[A-Z]?[a-zµ]+|[A-Z]+(?![a-z])")  # of a name

# A name counts by its letters alone, whole or by its last parts. The first in a row wins.
_NAMES = {
    "time": """time timestamp ts t realtimetimestamp datetime date tdate eventtime logtime asctime
        timeunixnano timelocal timeiso starttime startutc timegenerated timecreated
        instantepochsecond timemillis when""",
    "zone": "tz timezone zone utcoffset",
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
# Words that hint at a role in a name that is not listed above.
_WORDS = {
    "level": "level severity loglevel lvl",
    "status": "status code response resp rc",
    "client": """client remote src source caller peer visitor viewer downstream forwarded fwd xff
        from requester c cli orig srcaddr saddr""",
    "upstream": """upstream backend origin target server srv dest destination dst pool member node
        worker instance endpoint via be ups""",
    "duration_ms": """duration durations latency latencies elapsed took taken timing timings rtt
        runtime spent dur""",
}


class FieldRole(NamedTuple):
    """A field that plays a part, and what converts its values."""

    field: str
    convert: Callable[[Any], Any]
    note: str = ""  # what had to be assumed


def letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())


@lru_cache(4096)
def words_of(name: str) -> frozenset[str]:
    """Splits `originIP_addr` into origin, ip and addr."""
    return frozenset(map(str.lower, WORD.findall(name)))


def hints_at(role: str, name: str) -> bool:
    return not words_of(name).isdisjoint(_WORDS[role].split())


@lru_cache(4096)
def rank(role: str, name: str) -> int | None:
    """Where a name stands among the role's names. `http.response.status_code` goes by its end."""
    parts = name[-MAX_NAME:].split(".")
    endings = (letters("".join(parts[start:])) for start in range(len(parts)))
    ranks = (_RANKS[role].get(end) for end in endings if len(end) > 2 or len(parts) == 1)
    return min((rank for rank in ranks if rank is not None), default=None)


def named(role: str, samples: Samples, pattern: str = "", lenient: bool = False) -> list[str]:
    """Returns the fields that are named for a role, best first, if their values suit it."""
    ranks = {name: place for name in samples if (place := rank(role, name)) is not None}
    names = sorted(ranks, key=lambda name: (ranks[name], name.count(".")))
    if lenient:  # scanners send all sorts as a request
        matches = re.compile(pattern).fullmatch
        return [name for name in names if any(matches(str(value)) for value in samples[name][:20])]
    return [name for name in names if not pattern or mostly(pattern, samples[name])]


def by_value(samples: Samples, pattern: str) -> list[str]:
    """Returns the fields whose values nearly all match."""
    return [name for name, column in samples.items() if mostly(pattern, column[:50])]
