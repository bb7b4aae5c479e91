"""Takes the files that kubectl has printed, and runs every check on their objects."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Self

from truncation.text.units import counted
from truncation.triage.baseline import against_baseline, without_numbers
from truncation.triage.evidence import EvidenceFile
from truncation.triage.kubernetes.addresses import AddressBook
from truncation.triage.kubernetes.changes import changes_since, find_changes
from truncation.triage.kubernetes.checks import (
    callers,
    claims,
    controllers,
    network_policies,
    nodes,
    others,
    pods,
    quotas,
    routes,
    services,
)
from truncation.triage.kubernetes.checks.diagnosis import Context, Diagnosis
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.dependencies import find_dependencies, find_names
from truncation.triage.kubernetes.inventory import Inventory
from truncation.triage.kubernetes.objects import Listing
from truncation.triage.kubernetes.readers.describe import DESCRIPTION_START, read_descriptions
from truncation.triage.kubernetes.readers.manifests import BrokenManifest, read_json, read_yaml
from truncation.triage.kubernetes.readers.tables import (
    EVENT_ROW,
    TABLE_START,
    read_events,
    read_tables,
)
from truncation.triage.observations import ODD, Observations, Problem, Subject

CHECKS: tuple[Callable[[Context], Iterator[Diagnosis]], ...] = (
    nodes.check_nodes,
    controllers.check_replicas,
    pods.check_pods,
    controllers.check_jobs,
    claims.check_lost_claims,
    quotas.check_quotas,
    services.check_services,
    services.check_ingresses,
    routes.check_routes,
    callers.check_addresses,
    callers.check_dns_policies,
    network_policies.check_network_policies,
    others.check_autoscalers,
    others.check_disruption_budgets,
    others.check_role_bindings,
    others.check_helm_releases,
    others.check_other_kinds,
    others.check_stray_events,
)

_HEAD_BYTES = 8_192
_JSON = re.compile(r'\s*\{\s*"(?:apiVersion|kind|items|metadata)"\s*:')
_YAML = re.compile(r"(?:(?:#.*|---.*| *)\n)*(?:apiVersion|kind|items): ?")
_TEXT = re.compile(f"^(?:{DESCRIPTION_START}|{TABLE_START}|{EVENT_ROW})", re.MULTILINE)
_NOTHING = re.compile(r"\s*No resources found(?: in \S+ namespace)?\.?\s*")
_WARNINGS = re.compile(rb"(?:(?:Warning: |[EIW]\d{4} \d\d:).*\n){1,50}")  # on kubectl's stderr
_MAX_PROBLEMS = 3  # of one subject
_MAIN_KINDS = "Pod", "Service", "Node"


class KubernetesAnalyser:
    def __init__(self) -> None:
        self._listings: list[tuple[Listing, str]] = []  # each with its command
        self._unread: list[str] = []
        self._context: Context | None = None
        self._diagnoses: list[Diagnosis] = []

    def read(self, file: EvidenceFile) -> bool:
        file = _without_warnings(file)
        head = file.data[:_HEAD_BYTES].decode(errors="replace")
        listings, is_broken = list[Listing](), False
        try:
            listings.extend(_listings(file, head))
        except BrokenManifest:
            is_broken = True
        if not listings:
            return False
        if is_broken:
            self._unread.append(f"the rest of {file.name}, which is cut short or broken")
        if b"\n==== START logs for " in file.data:
            self._unread.append(f"the logs in {file.name} (dump with --output-directory)")
        self._listings += ((listing, file.command) for listing in listings)
        self._context = None
        return True

    def observe(self, seen: Observations, baseline: Self | None) -> None:
        if not self._listings:
            return
        cluster, addresses = self._analyse(seen.now)
        problems = self._problems(cluster)
        seen.changes += find_changes(cluster)
        if baseline and baseline._listings:
            healthy = baseline._analyse(None).cluster
            problems = against_baseline(problems, baseline._problems(healthy))
            seen.changes += changes_since(cluster, healthy)
        seen.problems += problems
        seen.names.update(find_names(cluster))
        seen.dependencies.update(find_dependencies(cluster, addresses))
        seen.dependencies.update(
            (one.told_of, other) for one in self._diagnoses for other in one.needs
        )
        seen.now = seen.now or (cluster.now if cluster.has_clock else None)
        seen.looked_at += _coverage(cluster)
        seen.not_looked_at += self._unread

    def _analyse(self, now: float | None) -> Context:
        if self._context is None:
            cluster = Cluster(Inventory(self._listings), now)
            self._context = context = Context(cluster, AddressBook(cluster))
            self._diagnoses = [one for check in CHECKS for one in check(context)]
        return self._context

    def _problems(self, cluster: Cluster) -> list[Problem]:
        return [one.as_problem(has_clock=cluster.has_clock) for one in _distinct(self._diagnoses)]


def _without_warnings(file: EvidenceFile) -> EvidenceFile:
    """Blanks the warnings that stand before a list, and keeps each line at its number."""
    if not (found := _WARNINGS.match(file.data)):
        return file
    data = b"\n" * found[0].count(b"\n") + file.data[found.end() :]
    return EvidenceFile(file.name, data, file.command, file.origin)


def _listings(file: EvidenceFile, head: str) -> Iterator[Listing]:
    if _JSON.match(head):
        yield from read_json(file)
    elif _YAML.match(head):
        yield from read_yaml(file)
    elif _TEXT.search(head):
        yield from read_descriptions(file)
        yield from read_tables(file)
        yield from read_events(file)
    elif _NOTHING.fullmatch(head):
        yield Listing([], is_complete=True)


def _distinct(diagnoses: Iterable[Diagnosis]) -> Iterator[Diagnosis]:
    """Keeps each subject's strongest few. Beside a known cause, what is merely odd is noise."""
    kept: dict[Subject, dict[str, Diagnosis]] = {}
    for one in sorted(diagnoses, key=lambda one: (-one.strength, not one.is_cause)):
        same = kept.setdefault(one.told_of, {})
        first = next(iter(same.values()), one)
        is_noise = first.is_cause and not one.is_cause and one.strength <= ODD
        gist = without_numbers(one.reason)
        if len(same) < _MAX_PROBLEMS and gist not in same and not is_noise:
            same[gist] = one
            yield one


def _coverage(cluster: Cluster) -> list[str]:
    counts = Counter(one.kind for one in cluster.everything())
    events = sum(len(one.events) for one in cluster.everything())
    events += sum(map(len, cluster.stray_events.values()))
    main = {"workload": len(cluster.workloads)} | {
        one.lower(): counts.pop(one, 0) for one in _MAIN_KINDS
    }
    amounts = main | {"event": events, "other object": counts.total()}
    named = [counted(count, noun) for noun, count in amounts.items() if count]
    return [", ".join(named) or "a cluster's empty lists"]
