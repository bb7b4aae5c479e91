"""Builds kubectl's command lines for pods, and reads how they ended.

A value is always joined to its flag, so it can never become another.
"""

import re

from shello.errors import ShelloError
from shello.fleet.pods import Pod, parse_pods
from shello.fleet.request import FleetConnection, FleetRequest, Remote, check_count
from shello.text import clip, counted

CURRENT_CONTEXT = ("kubectl", "config", "current-context")

_OWN_FAILURE = rb"(?:error: |Error from server|Unable to connect to|The connection to the server)"


def list_pods_argv(request: FleetRequest) -> tuple[str, ...]:
    scope = flags(context=request.context, namespace=request.namespace, selector=request.selector)
    return "kubectl", "get", "pods", *scope, "--output=json"


def pod_remotes(listed: str, request: FleetRequest) -> tuple[list[Remote], str]:
    """Returns a target for each container, and a note on those that are left out.

    Each line names its context, namespace and container, so no later change can redirect it.
    """
    pods = parse_pods(listed)
    if not pods:
        where = f"namespace {request.namespace}" if request.namespace else "the usual namespace"
        context = f" of context {request.context}" if request.context else ""
        raise ShelloError(f"No pod matches {request.selector} in {where}{context}.")
    check_count(len(pods), "pod")
    remotes: list[Remote] = []
    left_out: list[str] = []
    for pod in pods:
        chosen, others = _containers(pod, request)
        left_out += others
        has_several = len(chosen) + len(others) > 1
        remotes += (_remote(pod, container, request, has_several) for container in chosen)
    if not remotes:
        raise ShelloError(f"No container of {request.selector} has restarted: none has such a log.")
    return remotes, _note_on(left_out, request) if left_out else ""


def connection_of(request: FleetRequest, exit_code: int, ending: bytes) -> FleetConnection:
    """Returns how far kubectl got.

    It exits with 1 when it fails itself, and has a set phrase for a command that did.
    """
    if not exit_code or (request.command and b"command terminated with exit code" in ending):
        return FleetConnection.ANSWERED
    failed = not request.command or re.search(_OWN_FAILURE, ending)
    return FleetConnection.UNKNOWN if failed else FleetConnection.ANSWERED


def _containers(pod: Pod, request: FleetRequest) -> tuple[list[str], list[str]]:
    """Returns the containers to use, and those left out without the user having said so."""
    if request.container:
        return [request.container], []
    if request.command:  # a change must not be made once for each container
        default = pod.default_container
        return [default], [name for name in pod.containers if name != default]
    every = [*pod.init_containers, *pod.containers]
    wanted = [name for name in every if _has_log_to_read(pod, name, request.previous)]
    return wanted, [name for name in every if name not in wanted]


def _has_log_to_read(pod: Pod, container: str, previous: bool) -> bool:
    if not (status := pod.status_of(container)):
        return True
    if previous:
        return bool(status.last_state.terminated)
    return not (container in pod.init_containers and status.has_completed)


def _remote(pod: Pod, container: str, request: FleetRequest, has_several: bool) -> Remote:
    name, namespace = pod.metadata.name, pod.metadata.namespace
    scope = flags(context=request.context, namespace=namespace, container=container)
    if request.command:
        words, problem = ["exec", name, *scope, "--", "sh", "-c", request.command], ""
    else:
        words = ["logs", name, *scope, *flags(since=request.since)]
        if request.previous:
            words.append("--previous")
        if request.merge:
            words.append("--timestamps")
        problem = pod.problem_of(container)
    return Remote(name, ("kubectl", *words), container if has_several else "", problem)


def _note_on(left_out: list[str], request: FleetRequest) -> str:
    names = clip(", ".join(dict.fromkeys(left_out)), 200)
    if request.command:
        return f"It ran in one container of each pod, and not in: {names}. Name one to run there."
    why = "with no restart" if request.previous else "that had finished initialising"
    return f"Not read: {counted(len(left_out), 'container')} {why} ({names})."


def flags(**values: str) -> list[str]:
    """Returns kubectl's flag for each value that is not empty."""
    return [f"--{name}={value}" for name, value in values.items() if value]
