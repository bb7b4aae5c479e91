"""Seeded logs of a made-up service, healthy or with one fault, in several layouts.

A healthy log is not bland: it has background errors, a slow route, a heavy tail, a sequence
number, a timer's job and a rate that swells and ebbs.
"""

import json
import math
import random
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

START = datetime(2031, 3, 14, 2, 0, tzinfo=UTC)
ROUTES = {"/v2/books": (40, 12), "/v2/loans": (25, 55), "/v2/shelves": (15, 30)}  # weight, ms
ROUTES |= {"/ready": (18, 0.6), "/v2/reports": (2, 1400)}
HOSTS = [f"172.20.4.{n}" for n in (21, 34, 47, 58, 63, 76)]
ODD_HOST, ODD_ROUTE, ODD_CLIENT = HOSTS[2], "/v2/loans", "192.0.2.244"


@dataclass(frozen=True)
class Request:
    number: int
    at: datetime
    host: str
    client: str
    path: str
    status: int
    ms: float
    size: int
    error: str = ""


def _combined(r):
    return (
        f'{r.client} - - [{r.at:%d/%b/%Y:%H:%M:%S} +0000] "GET {r.path} HTTP/2.0" {r.status}'
        f' {r.size} "-" "okhttp/4.12" upstream_addr={r.host}:9000 request_time={r.ms / 1000:.3f}'
    )


def _json(r):
    return json.dumps(
        {"ts": round(r.at.timestamp(), 3), "level": "error" if r.error else "info"}
        | {"msg": r.error or "handled", "seq": r.number, "host": r.host, "remote_ip": r.client}
        | {"uri": r.path, "status": r.status, "latency_ms": round(r.ms, 2), "bytes": r.size}
    )


def _logfmt(r):
    return (
        f"ts={r.at:%Y-%m-%dT%H:%M:%S.%fZ} level={'error' if r.error else 'info'} node={r.host}"
        f' msg="{r.error or "done"}" n={r.number} ip={r.client} route={r.path} code={r.status}'
        f" elapsed={r.ms:.2f}ms"
    )


def _prose(r):
    return (
        f"{r.at:%Y-%m-%d %H:%M:%S.%f}"[:-3]
        + f" {'ERROR' if r.error else ' INFO'} {r.host}"
        f" c.l.Access : GET {r.path} from {r.client} returned {r.status} after {r.ms:.1f} ms"
        f" (no. {r.number}) {r.error}".rstrip()
    )


LAYOUTS = {"combined": _combined, "json": _json, "logfmt": _logfmt, "prose": _prose}
SLOW = "latency|duration|elapsed|request_time"

# For each fault, the patterns that one finding must match.
FAULTS = {
    "slow": [SLOW, "rose"],
    "slow route": [SLOW, ODD_ROUTE],
    "slow host": [SLOW, ODD_HOST],
    "host slows": [SLOW, ODD_HOST],
    "route slows on a host": [SLOW, ODD_ROUTE, ODD_HOST],
    "spike": [SLOW],
    "drift": [SLOW],
    "errors": ["502|5xx|pool"],
    "errors on a host": ["502|5xx|pool", ODD_HOST],
    "errors on a route": ["502|5xx|pool", ODD_ROUTE],
    "refusals": ["401"],
    "flood": [ODD_CLIENT],
    "surge": ["rate|traffic"],
    "slump": ["rate|traffic"],
    "silent host": [ODD_HOST],
    "gap": [],
}
_WITHOUT_ONSET = ("slow host", "drift")


def requests(fault="", *, seed=0, count=4000, seconds=1800, onset=0.6):
    """Yields the requests. The fault sets in at the share `onset` of the time."""
    pick = random.Random(seed)
    weights, now, number = [weight for weight, _ in ROUTES.values()], 0.0, 0
    phase = pick.uniform(0, math.tau)
    while now < seconds:
        progress = now / seconds
        pace = 1 + 0.25 * math.sin(phase + 4 * progress)
        pace *= {"surge": 6, "slump": 0.1}.get(fault, 1) if progress >= onset else 1
        now += pick.expovariate(count / seconds * pace)
        route, number = pick.choices(list(ROUTES), weights)[0], number + 1
        status = pick.choices([200, 304, 404, 500], [930, 50, 16, 4])[0]
        request = Request(
            number,
            START + timedelta(seconds=now),
            pick.choice(HOSTS),
            f"192.0.2.{min(200, int(pick.paretovariate(0.7)) + pick.randrange(12))}",
            route if route == "/ready" else f"{route}/{pick.randrange(10**6)}",
            status,
            ROUTES[route][1] * pick.lognormvariate(0, 0.5) * (8 if pick.random() < 0.01 else 1),
            int(pick.lognormvariate(7, 1)),
            "template not found" if status == 500 else "",
        )
        if request := _with_fault(request, fault, now / seconds - onset, pick):
            yield request


def _with_fault(r, fault, since, pick):
    """`since` is the share of the log's time that has passed since the onset."""
    on, host, route = since >= 0, r.host == ODD_HOST, r.path.startswith(ODD_ROUTE)
    slow = {"slow": on, "slow route": on and route, "slow host": host, "host slows": on and host}
    slow |= {"route slows on a host": on and host and route, "spike": 0 <= since < 0.06}
    failing = {"errors": 0.15, "errors on a host": 0.5 * host, "errors on a route": 0.3 * route}
    if slow.get(fault):
        return replace(r, ms=r.ms * 9)
    if fault == "drift":
        return replace(r, ms=r.ms * (1 + 8 * max(0, since + 0.5)))
    if on and pick.random() < failing.get(fault, 0):
        return replace(r, status=502, error="connection pool exhausted")
    if on and fault == "refusals" and pick.random() < 0.2:
        return replace(r, status=401, error="")
    if on and fault == "flood" and pick.random() < 0.5:
        return replace(r, client=ODD_CLIENT)
    return None if on and {"silent host": host, "gap": since < 0.1}.get(fault) else r


def service_log(fault="", layout="logfmt", **options):
    return [LAYOUTS[layout](request) for request in requests(fault, **options)]


def names_fault(finding, fault, *, seconds=1800, onset=0.6):
    """Whether a finding has the fault's words, and its time if it has one."""
    if not all(re.search(pattern, finding.text) for pattern in FAULTS[fault]):
        return False
    if fault in _WITHOUT_ONSET:
        return True
    began = START + timedelta(seconds=seconds * onset)
    late = finding.time and (datetime.fromisoformat(finding.time) - began).total_seconds()
    return late is not None and abs(late) <= seconds / 30
