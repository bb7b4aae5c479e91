"""Finds a gateway's route that is named after one Service, and leads to another."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from truncation.triage.kubernetes.addresses import Address
from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import Field, KubeObject
from truncation.triage.observations import DEGRADED

_ROUTE_START = re.compile(r"""[\s-]*"?(?:id|name|location|path|prefix)"?[:=\s]+["']?([\w/-]+)""")
_FILLER = re.compile(r"\b(?:api|v\d+)\b|service|[^a-z0-9]")
_MAX_SHARE_ODD = 0.2


class _Route(NamedTuple):
    name: str  # its id or its path
    target: str  # the name of a Service
    facts: list[Field]


def check_routes(context: Context) -> Iterator[Diagnosis]:
    cluster = context.cluster
    for ingress in cluster.all("Ingress"):
        routes = [
            _Route(path["path"].text, path["backend.service.name"].text, [path["backend"]])
            for rule in ingress["spec.rules"]
            for path in rule["http.paths"]
        ]
        yield from _misrouted(cluster, ingress, routes)
    for config, addresses in context.addresses.in_config_maps():
        for found in _misrouted(cluster, config, list(_routes_in_files(addresses))):
            users = cluster.users(config.kind, config.namespace, config.name)
            yield from (found._replace(subject=user.subject) for user in users)


def _routes_in_files(addresses: list[Address]) -> Iterator[_Route]:
    """Gives each address the id, name or path that stands just above it."""
    for address in addresses:
        for line in reversed(address.setting.lines_above):
            if found := _ROUTE_START.match(line.text):
                yield _Route(found[1], address.name, [address.setting.line, line])
                break


def _misrouted(cluster: Cluster, table: KubeObject, routes: list[_Route]) -> Iterator[Diagnosis]:
    """Speaks only where most routes are named after their targets, and a Service is left out."""
    odd = [route for route in routes if not _is_named_after(route, route.target)]
    if len(odd) > _MAX_SHARE_ODD * len(routes):
        return
    reached = {route.target for route in routes}
    for route in odd:
        names = (one.name for one in cluster.all("Service", table.namespace))
        left_out = (name for name in names if name not in reached and _is_named_after(route, name))
        if meant := min(left_out, key=len, default=""):
            reason = (
                f"the route {route.name} in the {table.kind} {table.name} leads to {route.target}, "
                f"and none leads to {meant}"
            )
            yield Diagnosis(table, reason, route.facts, DEGRADED, is_cause=True)


def _is_named_after(route: _Route, service: str) -> bool:
    name = _FILLER.sub("", route.name.lower())
    return bool(name) and name in _FILLER.sub("", service)
