"""Lays the errors that workloads log on the peer that they cannot reach, or that refuses them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from truncation.text.units import counted
from truncation.triage.observations import DEGRADED, ODD, Observations, Problem, Subject
from truncation.triage.telemetry.error_wording import (
    UNREACHABLE,
    UNRESOLVED,
    peer_named,
    refusing_engine,
    said,
)
from truncation.triage.telemetry.log_problems import Symptom
from truncation.triage.telemetry.subjects import SubjectNames

_MAX_CALLERS_NAMED = 3
_MIN_WITNESSES = 2  # that cannot reach a workload with which the cluster finds no fault

Symptoms = Mapping[Subject, Symptom]


def place_blame(
    strongest: Symptoms, seen: Observations, subjects: SubjectNames
) -> dict[Subject, Subject]:
    """Returns the peer that each subject blames, and gives a problem to one that has none."""
    return dict(_unreached(strongest, seen, subjects)) | dict(_refused(strongest, seen, subjects))


def _unreached(
    strongest: Symptoms, seen: Observations, subjects: SubjectNames
) -> Iterator[tuple[Subject, Subject]]:
    """A name that does not resolve, or a password that is refused, is no fault of the peer."""
    callers = defaultdict[Subject, dict[Subject, Symptom]](dict)
    for subject, symptom in strongest.items():
        is_cut_off = UNREACHABLE.search(symptom.message) and not UNRESOLVED.search(symptom.message)
        if is_cut_off and (peer := peer_named(symptom.message, subject, subjects)):
            callers[peer][subject] = symptom
    troubled = {one.subject for one in seen.problems if one.strength >= ODD}
    for peer, symptoms in callers.items():
        is_credible = len(symptoms) >= _MIN_WITNESSES or not subjects.knows_workloads
        if is_credible and peer not in troubled and peer not in strongest:
            seen.problems.append(_accused(peer, symptoms, "{} cannot reach it"))
        for caller in symptoms:
            # One caller that is down, beside a peer that runs, more likely has a wrong address.
            if is_credible or peer in troubled or caller not in troubled:
                yield caller, peer


def _refused(
    strongest: Symptoms, seen: Observations, subjects: SubjectNames
) -> Iterator[tuple[Subject, Subject]]:
    """A database that is full or read-only says so itself, so one witness is enough."""
    callers = defaultdict[Subject, dict[Subject, Symptom]](dict)
    for subject, symptom in strongest.items():
        for server in _servers_that_said(symptom.message, subject, seen, subjects):
            callers[server][subject] = symptom
            yield subject, server
    for server, symptoms in callers.items():
        is_sure = any(
            all(caller not in callers[other] for other in callers.keys() - {server})
            for caller in symptoms
        )
        wording = "it refuses {}" if is_sure else "it, or another of its kind, refuses {}"
        seen.problems.append(_accused(server, symptoms, wording, is_cause=True))


def _servers_that_said(
    message: str, caller: Subject, seen: Observations, subjects: SubjectNames
) -> list[Subject]:
    """Returns the server that a refusal names, or else those of its kind that it may be."""
    engine = refusing_engine(message)
    if not engine or engine.search(caller.name):  # it is the server's own log
        return []
    if named := peer_named(message, caller, subjects):
        return [named]
    workloads = {one for one in seen.names.values() if one.kind == "workload"}
    servers = sorted(one for one in workloads if engine.search(one.name))
    # An address that is kept in a Secret is not seen.
    return [one for one in servers if (caller, one) in seen.dependencies] or [
        one for one in servers if one.scope == caller.scope
    ]


def _accused(peer: Subject, symptoms: Symptoms, wording: str, is_cause: bool = False) -> Problem:
    names = [caller.name for caller in symptoms]
    who = ", ".join(names) if len(names) <= _MAX_CALLERS_NAMED else counted(len(names), "workload")
    reason = f"{wording.format(who)}: {said(next(iter(symptoms.values())).message)}"
    since = min(filter(None, (one.since for one in symptoms.values())), default=None)
    quotes = [one.quote for one in symptoms.values()]
    return Problem(peer, reason, quotes, DEGRADED, since=since, is_cause=is_cause)
