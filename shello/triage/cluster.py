"""Fills in a cluster's probes, and chooses the containers whose logs are read."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shello.fleet.pods import Pod
from truncation.triage.observations import Observations, Subject
from truncation.triage.ranking import rank_suspects

MAX_LOGGED_CONTAINERS = 24
_PODS_OF_A_SUSPECT = 2  # that come before any other workload's

_KUBECTL_WORDS = r"\Akubectl(?: +\w[\w./,-]*)*"


class ClusterScope(NamedTuple):
    """A context and a namespace. With no namespace, it is all of them."""

    context: str
    namespace: str

    def __str__(self) -> str:
        where = f"namespace {self.namespace}" if self.namespace else "all namespaces"
        return f"{where}, in context {self.context}" if self.context else where

    def fill(self, command: str, **values: str) -> str:
        """Returns a probe's command for this scope.

        kubectl is told the context, so that no switch in another terminal can redirect it.
        """
        scope = f"--namespace={self.namespace}" if self.namespace else "--all-namespaces"
        values = {"scope": scope, "context": self.context, "namespace": self.namespace} | values
        if self.context and "--context" not in command:
            command = re.sub(_KUBECTL_WORDS, r"\g<0> --context={context}", command)
        names = "|".join(values)
        return re.sub(rf"(?<!\$)\{{({names})\}}", lambda one: shlex.quote(values[one[1]]), command)


class Container(NamedTuple):
    pod: str
    namespace: str
    container: str
    has_restarted: bool


def containers_by_interest(pods: Sequence[Pod], seen: Observations) -> list[Container]:
    """Returns the containers that have a log: the suspects' first, then one pod of each workload.

    Within a workload, the pods in trouble lead.
    """
    suspects = rank_suspects(seen)
    subjects = [one.subject for one in suspects] + [s for one in suspects for s in one.effects]
    places = {subject: place for place, subject in enumerate(subjects)}
    taken = Counter[Subject]()
    keyed = []
    for pod in sorted(pods, key=lambda pod: not any(map(pod.problem_of, _all_containers(pod)))):
        name, namespace = pod.metadata.name, pod.metadata.namespace
        subject = seen.names.get(name) or Subject("workload", name, namespace)
        if containers := list(_started_containers(pod)):
            turn = taken[subject]
            taken[subject] += 1
            is_urgent = subject in places and turn < _PODS_OF_A_SUSPECT
            keyed.append(((not is_urgent, turn, places.get(subject, len(places))), containers))
    return [one for _, containers in sorted(keyed, key=lambda pair: pair[0]) for one in containers]


def _all_containers(pod: Pod) -> list[str]:
    return [*pod.containers, *pod.init_containers]


def _started_containers(pod: Pod) -> Iterator[Container]:
    for name in _all_containers(pod):
        status = pod.status_of(name)
        if not status or (name in pod.init_containers and status.has_completed):
            continue
        has_restarted = bool(status.last_state.terminated)
        if not status.state.waiting:
            yield Container(pod.metadata.name, pod.metadata.namespace, name, has_restarted)
        elif has_restarted:  # while it waits, its log is that of the run before
            yield Container(pod.metadata.name, pod.metadata.namespace, name, False)
