"""Chooses the queries that a triage sends to the user's sources, and fills them in."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from shello.fleet.pods import Pod
from shello.settings import Settings
from shello.settings.schema import SourceConfig
from shello.sources.alerts import SUPPRESSED, SourceAlert
from shello.sources.registry import SOURCE_TYPES
from shello.sources.request import SourceRequest
from truncation.triage.telemetry.alerts import host_of_alert

MAX_TRACED_SERVICES = 6

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")
_PLAIN_NAME = re.compile(r"\w[\w.-]*", re.ASCII)  # means the same in every query language


class SourceProbe(Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[probe]]` of sources.toml, or one entry of a source's `probes`."""

    name: str  # what it reads, as it stands under "Looked at"
    query: str
    kind: str = ""  # the module of the services that understand it
    metric: str = ""  # the name that its series get, which tells triage what they measure
    variants: tuple[dict[str, str], ...] = ()  # the query is written for each, with OR between
    since: str = ""
    until: str = ""
    limit: int = 0

    @property
    def text(self) -> str:
        """The query on one line, with only the scope left to fill in."""
        query = re.sub(r"\s*\n\s*", " ", self.query)
        text = " OR ".join(f"({_filled(query, one)})" for one in self.variants) or query
        return (
            f'label_replace({text}, "__name__", "{self.metric}", "", "")' if self.metric else text
        )


class _ProbeFile(Struct, forbid_unknown_fields=True):
    probe: tuple[SourceProbe, ...]


class SourceTask(NamedTuple):
    """A probe that is ready to send."""

    probe: str
    request: SourceRequest
    origin: str = ""  # the host that it is about


class SourceScope(Struct, frozen=True, dict=True):
    """What is being triaged: a namespace with its pods and workloads, or some hosts."""

    hosts: Sequence[str] = ()
    namespace: str | None = None  # empty for all of them
    context: str = ""
    pods: Sequence[Pod] = ()
    workloads: Sequence[str] = ()  # the suspects first

    def sources(self, settings: Settings) -> dict[str, SourceConfig]:
        return {
            name: config
            for name, config in settings.document.sources.items()
            if config.triage
            and SOURCE_TYPES[config.type].holds != "web"
            and (self.namespace is None or not config.contexts or self.context in config.contexts)
        }

    def tasks(
        self, name: str, config: SourceConfig, services: Iterable[str] = ()
    ) -> Iterator[SourceTask]:
        """Yields a task for each probe that this scope can fill in. `services` are those traced."""
        values = {"hosts": self._host_pattern.replace("\\", "\\\\")}
        is_promql = SOURCE_TYPES[config.type].language == "PromQL"
        for probe in probes_of(config):
            everywhere = ".+" if is_promql and self.namespace == "" and probe.kind else ""
            values["namespace"] = self.namespace or everywhere
            wanted = set(_PLACEHOLDER.findall(probe.text))
            if any(key in wanted and not value for key, value in values.items()):
                continue
            each: list[dict[str, str]] = [{}]
            if "host" in wanted:
                each = [{"host": host} for host in self.hosts if _PLAIN_NAME.fullmatch(_bare(host))]
            elif "service" in wanted:
                each = [{"service": service} for service in self._traced(services)]
            for own in each:
                query = _filled(probe.text, values | {key: _bare(one) for key, one in own.items()})
                request = SourceRequest(
                    name, query, since=probe.since, until=probe.until, limit=probe.limit
                )
                yield SourceTask(probe.name, request, own.get("host", ""))

    def concerns(self, alert: SourceAlert) -> bool:
        """Whether an alert is open, and about this. One without labels may say so in its title."""
        if alert.state in SUPPRESSED:
            return False
        host = host_of_alert(alert.name, alert.labels)
        if host and re.fullmatch(self._host_pattern, host):
            return True
        if alert.namespace:
            return self.namespace == "" or (self.namespace == alert.namespace and not host)
        words = re.findall(r"\w[\w.-]*\w", f"{alert.name} {alert.labels.get('service', '')}")
        names = {self.namespace, *self.workloads, *map(_bare, self.hosts)}
        return not names.isdisjoint(words)

    @cached_property
    def _host_pattern(self) -> str:
        """Matches a host with any port, and with or without its domain."""
        nodes = (name for pod in self.pods for name in (pod.spec.node_name, pod.status.host_ip))
        patterns = []
        for name in sorted(set(filter(_PLAIN_NAME.fullmatch, [*map(_bare, self.hosts), *nodes]))):
            short, dot, _ = name.partition(".")
            patterns.append(name.replace(".", r"\.") if dot else rf"{name}(\.[^:]+)?")
            patterns += [short] if dot and not short.isdecimal() else []
        return rf"({'|'.join(patterns)})(:\d+)?" if patterns else ""

    def _traced(self, services: Iterable[str]) -> list[str]:
        """A mesh names a service NAME.NAMESPACE."""
        spellings = (one for name in self.workloads for one in (name, f"{name}.{self.namespace}"))
        known = set(filter(_PLAIN_NAME.fullmatch, services))
        return [name for name in spellings if name in known][:MAX_TRACED_SERVICES]


@cache
def shipped_source_probes() -> tuple[SourceProbe, ...]:
    data = Path(__file__).with_name("sources.toml").read_bytes()
    return msgspec.toml.decode(data, type=_ProbeFile).probe


def probes_of(config: SourceConfig) -> list[SourceProbe]:
    """Returns the shipped probes that a source understands, and its own, which replace them."""
    kind = SOURCE_TYPES[config.type].implementation.partition(".")[0]
    shipped = (one for one in shipped_source_probes() if one.kind == kind)
    own = (SourceProbe(name, query) for name, query in config.probes.items() if query.strip())
    return [*(one for one in shipped if one.name not in config.probes), *own]


def _filled(query: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), query)


def _bare(host: str) -> str:
    """Returns a host without the user that ssh logs in as."""
    return host.rpartition("@")[2]
