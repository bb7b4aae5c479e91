"""What a check is given, and what it yields."""

import shlex
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from truncation.text.wording import first_few
from truncation.triage.evidence import shortened
from truncation.triage.kubernetes.addresses import AddressBook
from truncation.triage.kubernetes.cluster import Cluster
from truncation.triage.kubernetes.objects import VALID_NAME, Field, KubeObject
from truncation.triage.observations import DOWN, Problem, Subject

_MAX_REASON_CHARS = 400
_MAX_LISTED = 3
_MIN_SIMILARITY, _MAX_COMPARED = 0.86, 40


class Context(NamedTuple):
    cluster: Cluster
    addresses: AddressBook


class Diagnosis(NamedTuple):
    """A problem whose lines have not been looked up yet, as most are folded into others."""

    about: KubeObject | None  # what to describe next
    reason: str
    facts: Sequence[Field]  # the most telling first
    strength: float = DOWN
    is_cause: bool = False
    subject: Subject | None = None  # if it is not that of `about`
    blames: Subject | None = None
    needs: Sequence[Subject] = ()  # any of which would explain it, if found to be in trouble
    since: float | None = None
    last_seen: float | None = None
    command: str = ""

    @property
    def told_of(self) -> Subject:
        return self.subject or (self.about.subject if self.about else Subject("workload", ""))

    def as_problem(self, *, has_clock: bool) -> Problem:
        quotes = (fact.quote() for fact in self.facts if fact.exists)
        about, command = self.about, self.command
        if about and not command:
            command = kubectl(about.namespace, "describe", about.kind.lower(), about.name)
        return Problem(
            self.told_of,
            shortened(self.reason, _MAX_REASON_CHARS).rstrip("."),
            list(dict.fromkeys(quotes)) or [one.quote() for one in filter(None, [about])],
            self.strength,
            command,
            self.since if has_clock else None,
            self.last_seen if has_clock else None,
            self.is_cause,
            self.blames,
        )


def kubectl(namespace: str, *words: str) -> str:
    scope = ["-n", namespace] if namespace else []
    return shlex.join(["kubectl", *words, *scope])


def logs_command(pod: KubeObject, container: str, *, previous: bool) -> str:
    words = ["-c", container] if VALID_NAME.fullmatch(container) else []
    words += ["--previous"] if previous else []
    return kubectl(pod.namespace, "logs", pod.name, *words, "--tail=100")


def listed(names: Iterable[str]) -> str:
    """Returns a text such as "a, b, c and 2 more"."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) > _MAX_LISTED:
        return first_few(distinct, _MAX_LISTED)
    return " and ".join(filter(None, [", ".join(distinct[:-1]), *distinct[-1:]]))


def nearest_name(name: str, names: Sequence[str]) -> str:
    """Returns the one of these sorted names that `name` is a misspelling or a variant of, or ""."""
    at = bisect_left(names, name)
    near = names[max(0, at - _MAX_COMPARED) : at + _MAX_COMPARED]
    extended = (one for one in near if f"-{one}-" in f"-{name}-")
    close = get_close_matches(name, near, 1, _MIN_SIMILARITY)
    return close[0] if close else max(extended, key=len, default="")
