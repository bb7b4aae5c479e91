"""Takes logs, and any other text with errors, and turns what they show into problems."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Self

from truncation.compare.outputs import looks_like_log
from truncation.text.units import counted
from truncation.triage.evidence import EvidenceFile
from truncation.triage.observations import DEGRADED, DOWN, ODD, Observations, Problem, Subject
from truncation.triage.telemetry.error_wording import UNREACHABLE, UNRESOLVED, peer_named, said
from truncation.triage.telemetry.log_problems import (
    Symptom,
    Usual,
    any_error,
    error_symptoms,
    finding_symptoms,
    last_words,
)
from truncation.triage.telemetry.log_summary import LogSummary, summaries_of
from truncation.triage.telemetry.subjects import Directory, Place

_MAX_PROBLEMS = 2  # of one subject
_MAX_CALLERS_NAMED = 3
_MIN_WITNESSES = 2  # that cannot reach a workload with which the cluster finds no fault
_HEAD_BYTES = 1 << 16
_LOG_SUFFIX = re.compile(r"\.log\b")
_PREVIOUS = re.compile(r" (?:--previous|-p)\b")


class LogAnalyser:
    def __init__(self) -> None:
        self._logs: list[LogSummary] = []
        self._texts: list[LogSummary] = []  # that are no logs, and hold errors

    def read(self, file: EvidenceFile) -> bool:
        place = Place.of(file)
        is_log = place.is_container_log or _LOG_SUFFIX.search(file.name)
        if is_log or looks_like_log(file.data[:_HEAD_BYTES]):
            self._logs += summaries_of(file)
            return True
        text = LogSummary(place, file.data)
        self._texts += [text] if text.errors else []
        return bool(text.errors)

    def observe(self, seen: Observations, baseline: Self | None) -> None:
        logs = [*self._logs, *self._texts]
        if not logs:
            return
        directory = Directory(seen)
        own = _by_subject(logs, directory)
        usual = Usual(_by_subject(baseline._logs + baseline._texts if baseline else [], directory))
        down = {one.subject for one in seen.problems if one.strength >= DOWN}
        is_alone = len(logs) == 1 and not seen.looked_at
        found = {
            subject: _distinct(
                one
                for log in written
                for one in _symptoms(
                    log, subject, usual, is_down=subject in down, is_alone=is_alone
                )
            )
            for subject, written in own.items()
        }
        blamed = _place_blame({k: v[0] for k, v in found.items() if v}, seen, directory)
        seen.problems += (
            Problem(
                subject,
                one.reason,
                [one.quote],
                one.strength,
                next(log.place.command for log in own[subject] if log.place.path == one.quote.file),
                since=one.since,
                is_cause=one.is_cause,
                blames=blamed.get(subject),
            )
            for subject, symptoms in found.items()
            for one in symptoms
        )
        seen.looked_at.append(_coverage(logs))


def _by_subject(logs: list[LogSummary], directory: Directory) -> dict[Subject, list[LogSummary]]:
    grouped = defaultdict(list)
    for log in logs:
        grouped[log.subject(directory)].append(log)
    return grouped


def _symptoms(
    log: LogSummary, subject: Subject, usual: Usual, *, is_down: bool, is_alone: bool
) -> list[Symptom]:
    has_crashed = is_down or bool(_PREVIOUS.search(log.place.command))
    found = [last_words(log, has_crashed), *error_symptoms(log, subject, usual)]
    if subject not in usual:
        found += finding_symptoms(log, is_alone)
        found += [any_error(log)] if is_alone and not any(found) else []
    return list(filter(None, found))


def _distinct(symptoms: Iterable[Symptom]) -> list[Symptom]:
    """Keeps the strongest few. Replicas log the same, and one error can show in several ways."""
    kept: list[Symptom] = []
    for one in sorted(symptoms, key=lambda one: (not one.is_cause, -one.strength)):
        if not any(one.quote == other.quote or _gist(one) == _gist(other) for other in kept):
            kept.append(one)
    return kept[:_MAX_PROBLEMS]


def _gist(symptom: Symptom) -> str:
    return re.sub(r"[^a-z]+", "", said(symptom.message) if symptom.message else symptom.reason)


def _unreachable_peer(symptom: Symptom, writer: Subject, directory: Directory) -> Subject | None:
    """A name that does not resolve, or a password that is refused, is no fault of the peer."""
    if UNRESOLVED.search(symptom.message) or not UNREACHABLE.search(symptom.message):
        return None
    return peer_named(symptom.message, writer, directory)


def _place_blame(
    strongest: dict[Subject, Symptom], seen: Observations, directory: Directory
) -> dict[Subject, Subject]:
    """Returns the peer that each subject blames, and gives a problem to one that has none."""
    callers = defaultdict[Subject, dict[Subject, Symptom]](dict)
    for subject, symptom in strongest.items():
        if peer := _unreachable_peer(symptom, subject, directory):
            callers[peer][subject] = symptom
    troubled = {one.subject for one in seen.problems if one.strength >= ODD}
    blamed = {}
    for peer, symptoms in callers.items():
        is_credible = len(symptoms) >= _MIN_WITNESSES or not directory.knows_workloads
        if is_credible and peer not in troubled and peer not in strongest:
            seen.problems.append(_out_of_reach(peer, symptoms))
        for caller in symptoms:
            # One caller that is down, beside a peer that runs, more likely has a wrong address.
            if is_credible or peer in troubled or caller not in troubled:
                blamed[caller] = peer
    return blamed


def _out_of_reach(peer: Subject, symptoms: dict[Subject, Symptom]) -> Problem:
    names = [caller.name for caller in symptoms]
    who = ", ".join(names) if len(names) <= _MAX_CALLERS_NAMED else counted(len(names), "workload")
    reason = f"{who} cannot reach it: {said(next(iter(symptoms.values())).message)}"
    since = min(filter(None, (one.since for one in symptoms.values())), default=None)
    return Problem(peer, reason, [one.quote for one in symptoms.values()], DEGRADED, since=since)


def _coverage(logs: list[LogSummary]) -> str:
    files = counted(len({log.place.path for log in logs}), "log")
    errors = sum(error.times for log in logs for error in log.errors)
    return (
        f"{files} ({counted(sum(log.lines for log in logs), 'line')}, {counted(errors, 'error')})"
    )
