"""Keeps another cluster's pods out of a triage. A source may hold a namespace of the same name."""

import re
from collections.abc import Iterable

import msgspec
from msgspec import Raw

from truncation.triage.telemetry.subjects import has_random_suffix

_POD = re.compile(rb'pod(?:[._]name|":\{"name)?":"([^"]+)"')
_CLUSTER = re.compile(rb'"(?:k8s_)?cluster(?:_name)?":"([^"]+)"')
_SERIES = re.compile(rb'(?s)(\{"status":"success",.{0,9999}?"result":)(\[.*\])(\}\}\n)')
_MIN_STRANGERS = 2  # pods, since one may have gone since it logged


class ClusterFilter:
    """Tells from one source's replies which of their clusters has the listed pods.

    Only a name with a random suffix tells, as every cluster has a `db-0`.
    """

    def __init__(self, pods: Iterable[str], replies: Iterable[bytes]) -> None:
        listed = {name.encode() for name in pods if has_random_suffix(name)}
        self.clusters: set[bytes] = set()  # by their label, which is empty where there is none
        strangers = set()
        for line in (line for reply in replies for line in reply.splitlines()):
            if pod := _POD.search(line):
                if pod[1] in listed:
                    self.clusters.add(_cluster_of(line))
                else:
                    strangers.add(pod[1].decode(errors="replace"))
        are_many = sum(map(has_random_suffix, strangers)) >= _MIN_STRANGERS
        self.is_all_foreign = bool(listed) and are_many and not self.clusters

    def keep_own(self, reply: bytes) -> bytes:
        """Returns series or lines without those that are labelled as another cluster's."""
        if not any(self.clusters) or set(_CLUSTER.findall(reply)) <= self.clusters:
            return reply
        if not (parts := _SERIES.fullmatch(reply)):
            return b"".join(line for line in reply.splitlines(keepends=True) if self._is_own(line))
        from shello.sources.services.prometheus import sample_lines

        series = msgspec.json.decode(parts[2], type=list[dict[str, Raw]])
        own = [one for one in series if self._is_own(bytes(one["metric"]))]
        return parts[1] + sample_lines(own) + parts[3]

    def _is_own(self, text: bytes) -> bool:
        return _cluster_of(text) in {*self.clusters, b""}


def _cluster_of(text: bytes) -> bytes:
    found = _CLUSTER.search(text)
    return found[1] if found else b""
