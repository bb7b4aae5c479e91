"""Works out which fields are a request's status, method, path, client and upstream."""

import re
from collections.abc import Sequence
from typing import Any

from truncation.records import values
from truncation.records.field_names import (
    FieldRole,
    Samples,
    by_value,
    hints_at,
    named,
    rank,
    words_of,
)
from truncation.records.values import ADDRESS, METHOD, PATH, REQUEST_LINE, STATUS, mostly

_HOST_AND_PORT = r"(?:\w+://)?[A-Za-z][\w.-]*:\d{2,5}/?"
_SERVER = rf"(?:\w+://|/)?(?:{ADDRESS})/?|{_HOST_AND_PORT}"
_HOST_NAME = r"[A-Za-z][\w.-]*"
_INTERNAL = r".*:\d+/?|(?:\w+://|/)?(?:10|127|172|192\.168)\..*"  # with a port, or private
_NOT_A_STATUS = re.compile(r"(?i)bytes|size|len|count|port|ms$|time|level|id$|limit")
_NOT_A_SERVER = frozenset({"header", "headers", "local", "listener", "frontend", "vip", "edge"})
_MAX_UPSTREAMS = 40  # in one sample


def find_request_roles(samples: Samples) -> dict[str, list[FieldRole]]:
    statuses = _statuses(samples)
    methods = named("method", samples, rf"(?i:{METHOD})(?: .*)?", lenient=True)
    methods = methods or by_value(samples, f"{METHOD}|{REQUEST_LINE}")
    is_request = bool(methods or statuses)
    paths = named("path", samples, f"{PATH}|{REQUEST_LINE}", lenient=True)
    if is_request and not paths:
        paths = by_value(samples, REQUEST_LINE) or by_value(samples, PATH)
        paths.sort(key=lambda name: len(set(samples[name])) == 1 or "refer" in name.lower())
    clients = _clients(samples, is_request)[:1]
    others = {name: column for name, column in samples.items() if name not in clients + paths[:1]}
    return {
        "status": [FieldRole(name, values.to_status) for name in statuses[:1]],
        "method": [FieldRole(name, values.to_method) for name in methods[:1]],
        "path": [FieldRole(name, values.to_path) for name in paths[:1]],
        "client": [FieldRole(name, values.to_client) for name in clients],
        "upstream": [FieldRole(name, str) for name in _upstreams(others, is_request)[:1]],
    }


def _statuses(samples: Samples) -> list[str]:
    """What the client was told comes before what an upstream said."""

    def has_success(name: str) -> bool:
        return any(str(value).startswith("20") for value in samples[name])

    found = named("status", samples, rf"(?:{STATUS})(?:\D.*)?|0+|-1")
    found = [name for name in found if "status" in name.lower() or has_success(name)]
    if not (found := [name for name in found if any(map(values.to_status, samples[name]))]):
        coded = by_value(samples, rf"(?:{STATUS})(?: [A-Z][A-Za-z ]+)?")
        has_request = coded and by_value(samples, f"{METHOD}|{REQUEST_LINE}|{PATH}")
        found = [
            name
            for name in coded
            if not _NOT_A_STATUS.search(name)
            and (has_request or _is_mostly_200(samples[name]) or "status" in words_of(name))
        ]
        found.sort(key=lambda name: (not hints_at("status", name), not has_success(name)))
    return sorted(found, key=lambda name: hints_at("upstream", name))


def _is_mostly_200(column: Sequence[Any]) -> bool:
    texts = list(map(str, column))
    return len(column) > 20 and len(column) / 2 < texts.count("200") < len(column)


def _clients(samples: Samples, is_request: bool) -> list[str]:
    """Of the addresses that no name explains, the one with most values is the client."""
    pattern = rf"/?(?:::ffff:)?(?:{ADDRESS})(?:[,:] ?.*)?"
    listed = named("client", samples, r"[\w.:\[\]/, -]+")
    found = [name for name in listed if mostly(pattern, samples[name])]
    found = found or [name for name in listed if name == "client"]
    found = [name for name in found if not hints_at("upstream", name)]
    others = [
        name
        for name in by_value(samples, pattern)
        if rank("upstream", name) is None
        and (hints_at("client", name) or (is_request and _may_be_client(name, samples[name])))
    ]
    others.sort(key=lambda name: -len(set(map(values.to_client, samples[name]))))
    # A name such as `ip` says less than `clientAddress` does.
    return sorted(found + others, key=lambda name: not hints_at("client", name))


def _may_be_client(name: str, column: Sequence[Any]) -> bool:
    return not (_is_server(name, column) or values.are_versions(name, column))


def _is_server(name: str, column: Sequence[Any]) -> bool:
    """A server keeps its port, whereas a client has a new one for each connection."""
    if hints_at("upstream", name) or "host" in name.lower():
        return True
    return len(set(column)) * 4 <= len(column) and mostly(r".*(?:\.\d+|\]):[1-9]\d*", column)


def _upstreams(samples: Samples, is_request: bool) -> list[str]:
    """One that varies comes first: an address that never does is mostly the logger's own."""
    samples = {n: one for n, one in samples.items() if _NOT_A_SERVER.isdisjoint(words_of(n))}
    found = named("upstream", samples, r".*[^\d].*")
    if not is_request:
        return found
    few = {name: one for name, one in samples.items() if len(set(one)) <= _MAX_UPSTREAMS}
    hinted = {name: column for name, column in few.items() if hints_at("upstream", name)}
    found += by_value(hinted, _SERVER)
    for name in by_value(few, _SERVER):
        is_site = len(set(few[name])) == 1 and (
            "host" in words_of(name) or mostly(_HOST_AND_PORT, few[name])
        )
        is_explained = is_site or hints_at("client", name) or rank("source", name) is not None
        if mostly(_INTERNAL, few[name]) and not is_explained:
            found.append(name)
    found += (
        name
        for name in by_value(hinted, _HOST_NAME)
        if words_of(name) & {"upstream", "backend", "origin"}
        and words_of(name) & {"name", "host", "server"}
    )
    return sorted(found, key=lambda name: len(set(samples[name])) == 1)
