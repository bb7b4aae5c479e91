"""Tells which subject a file, a label or an address is about."""

import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from truncation.records.log_reader import without_rotation
from truncation.triage.evidence import EvidenceFile
from truncation.triage.observations import Observations, Subject

_RANDOM = "[b-df-hj-np-tv-xz24-9]"  # the characters of which Kubernetes makes suffixes
_POD_SUFFIX = re.compile(rf"(?<=\w)(?:-{_RANDOM}{{6,10}}|-\d{{8}})?-{_RANDOM}{{5}}$")
_ORDINAL = re.compile(r"(?<=\w)-\d{1,3}$")  # of a StatefulSet's pod, or a replica in Compose
_ADDRESS = re.compile(r"[\d.]+|.*\.(?!svc\b|local$)[a-z]{2,}")
_SAYS_NOTHING = re.compile(
    r"(?i)(?:logs?|current|previous|errors?|access|std(?:out|err)|out(?:put)?|var|pods|containers"
    r"|metrics?|data|cmd|[\d_-])*"
)
_READS_LOGS = re.compile(r"\b(?:kubectl|oc|docker|podman|crictl|nerdctl)\b.* logs?\b")
_LOG_TARGET = re.compile(
    r"(?: logs(?: -(?:[nc] \S+|\S+))*| -u| --unit)[ =](?:\w+/)?(\w[\w@-]*)|(/\S+)$"
)


def has_random_suffix(pod: str) -> bool:
    return bool(_POD_SUFFIX.search(pod))


def without_random_suffix(pod: str) -> str:
    return _POD_SUFFIX.sub("", pod)


class FileOrigin(NamedTuple):
    """What is known of where a file came from."""

    path: str
    command: str = ""
    origin: str = ""

    @classmethod
    def of(cls, file: EvidenceFile) -> Self:
        return cls(file.name, file.command, file.origin)

    @property
    def is_container_log(self) -> bool:
        return bool(_READS_LOGS.search(self.command))

    @property
    def has_one_writer(self) -> bool:
        """Whether it is one pod's, whatever sources its records name."""
        is_asked_for = self.origin and self.is_container_log
        return bool(is_asked_for) or any(map(_POD_SUFFIX.search, self.names()))

    def names(self) -> Iterator[str]:
        """Yields the parts of the path, or of the command, that may be names. The file's first."""
        target = _LOG_TARGET.search(self.command)
        path = (target[1] or target[2]) if target else self.path
        for part in reversed(without_rotation(path).split("/")):
            stem = part.partition(".")[0]
            # The kubelet joins a pod's name to its namespace with `_`.
            pods = [word for word in stem.split("_") if _POD_SUFFIX.search(word)]
            yield from (name for name in (*pods, stem) if not _SAYS_NOTHING.fullmatch(name))


class SubjectNames:
    """Looks names up among those that earlier analysers have seen, and guesses at the others."""

    def __init__(self, seen: Observations) -> None:
        self._names = seen.names
        self.knows_workloads = any(one.kind == "workload" for one in seen.names.values())

    def known(self, name: str, scope: str = "") -> Subject | None:
        spellings = f"{name}.{scope}", name, _POD_SUFFIX.sub("", name), _ORDINAL.sub("", name)
        return next(filter(None, map(self._names.get, spellings)), None)

    def workload(self, name: str, scope: str = "") -> Subject:
        """Returns what a pod or a service belongs to."""
        return self.known(name, scope) or Subject("workload", _POD_SUFFIX.sub("", name))

    def host(self, name: str) -> Subject:
        return self.known(name) or Subject("host", name)

    def addressed(self, host: str, scope: str = "") -> Subject:
        """Returns what answers at a host's name or address."""
        if known := self.known(host, scope):
            return known
        return self.host(host) if _ADDRESS.fullmatch(host) else self.workload(host.split(".")[0])

    def owner(self, place: FileOrigin, fallback: str = "") -> Subject:
        """Returns whose file it is. `fallback` is the name that its content gives."""
        if place.origin:
            is_pod = place.is_container_log or _POD_SUFFIX.search(place.origin)
            return self.workload(place.origin) if is_pod else self.host(place.origin)
        names = list(place.names())
        pods = list(filter(_POD_SUFFIX.search, names))
        known = next(filter(None, map(self.known, (*pods, *names))), None)
        return known or self.workload(next(filter(None, (*pods, fallback, *names)), place.path))
