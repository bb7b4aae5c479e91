"""Pods, through kubectl. A value is always joined to its flag, so it can never become another."""

import re

from shello.errors import ShelloError
from shello.fleet.request import FleetRequest, Remote, check_count

CURRENT_CONTEXT = ("kubectl", "config", "current-context")

_FIELDS = (
    ".metadata.namespace",
    ".metadata.name",
    r".metadata.annotations.kubectl\.kubernetes\.io/default-container",
    ".spec.containers[*].name",
)
_TEMPLATE = "{range .items[*]}pod" + "".join(f"|{{{field}}}" for field in _FIELDS) + r'{"\n"}{end}'
_NAME = r"[a-z0-9][a-z0-9.-]*"
# kubectl's warnings come in the same stream.
_LISTED = rf"(?m)^pod\|({_NAME})\|({_NAME})\|(.*)\|({_NAME}(?: {_NAME})*)\r?$"
_OWN_FAILURE = rb"(?:error: |Error from server|Unable to connect to|The connection to the server)"


def listing(request: FleetRequest) -> tuple[str, ...]:
    scope = _flags(context=request.context, namespace=request.namespace, selector=request.selector)
    return "kubectl", "get", "pods", *scope, f"--output=jsonpath={_TEMPLATE}"


def in_pods(listed: str, request: FleetRequest) -> list[Remote]:
    """Each line names its context, namespace and container, so no later change can redirect it."""
    pods = re.findall(_LISTED, listed)
    if not pods:
        place = f"namespace {request.namespace}" if request.namespace else "the usual namespace"
        context = f" of context {request.context}" if request.context else ""
        raise ShelloError(f"No pod matches {request.selector} in {place}{context}.")
    check_count(len(pods), "pod")
    remotes = []
    for namespace, name, preferred, containers in pods:
        default = preferred if preferred in containers.split() else containers.split()[0]
        container = request.container or default
        scope = _flags(context=request.context, namespace=namespace, container=container)
        if request.command:
            words = ["exec", name, *scope, "--", "sh", "-c", request.command]
        else:
            words = ["logs", name, *scope, *_flags(since=request.since)]
            words += ["--previous"] * request.previous + ["--timestamps"] * request.merge
        remotes.append(Remote(name, ("kubectl", *words)))
    return remotes


def did_not_connect(request: FleetRequest, exit_code: int, ending: bytes) -> bool:
    """kubectl exits with 1 when it fails itself, and has a set phrase for a command that did."""
    if not (exit_code and request.command):
        return bool(exit_code)
    return b"command terminated with exit code" not in ending and bool(
        re.search(_OWN_FAILURE, ending)
    )


def _flags(**values: str) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items() if value]
