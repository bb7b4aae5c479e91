"""Takes logs, and any other text with errors, and turns what they show into problems."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import Self

from truncation.compare.outputs import looks_like_log
from truncation.text.units import counted
from truncation.triage.evidence import EvidenceFile
from truncation.triage.observations import DEGRADED, DOWN, ODD, Observations, Problem, Subject
from truncation.triage.telemetry.blame import place_blame
from truncation.triage.telemetry.error_wording import UNRESOLVED, said
from truncation.triage.telemetry.log_problems import (
    BaselineErrors,
    Symptom,
    any_error,
    error_symptoms,
    finding_symptoms,
    last_words,
)
from truncation.triage.telemetry.log_summary import LogSummary, summaries_of
from truncation.triage.telemetry.missing_messages import missing_messages
from truncation.triage.telemetry.subjects import FileOrigin, SubjectNames

_HEAD_BYTES = 1 << 16
_LOG_SUFFIX = re.compile(r"\.log\b")
_PREVIOUS = re.compile(r" (?:--previous|-p)\b")


class LogAnalyser:
    def __init__(self) -> None:
        self._logs: list[LogSummary] = []
        self._texts: list[LogSummary] = []  # that are no logs, and hold errors

    def read(self, file: EvidenceFile) -> bool:
        place = FileOrigin.of(file)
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
        subjects = SubjectNames(seen)
        own = _by_subject(logs, subjects)
        usual = BaselineErrors(
            _by_subject(baseline._logs + baseline._texts if baseline else [], subjects)
        )
        found = _find(own, usual, seen)
        blamed = place_blame({k: v[0] for k, v in found.items() if v}, seen, subjects)
        seen.problems += (
            _problem(subject, symptoms, own[subject], blamed.get(subject))
            for subject, symptoms in found.items()
            if symptoms
        )
        seen.looked_at.append(_coverage(logs))


def _by_subject(logs: list[LogSummary], subjects: SubjectNames) -> dict[Subject, list[LogSummary]]:
    grouped = defaultdict(list)
    for log in logs:
        grouped[log.subject(subjects)].append(log)
    return grouped


def _find(
    logs: dict[Subject, list[LogSummary]], usual: BaselineErrors, seen: Observations
) -> dict[Subject, list[Symptom]]:
    """Returns each subject's symptoms, weighed by what the other analysers have found."""
    down = {one.subject for one in seen.problems if one.strength >= DOWN}
    is_alone = sum(map(len, logs.values())) == 1 and not seen.looked_at
    found = {}
    for subject, own in logs.items():
        is_down = subject in down
        each = (_symptoms(log, subject, usual, is_down=is_down, is_alone=is_alone) for log in own)
        symptoms = _distinct(chain.from_iterable(each))
        # What a workload logs while it runs does not explain another's crash.
        found[subject] = list(map(_demoted, symptoms)) if down and not is_down else symptoms
    if any(found.values()) or any(one.strength >= DEGRADED for one in seen.problems):
        return found
    # Any outage silences some messages, so they are a clue only where there is no other.
    return {subject: [one] for subject, one in missing_messages(logs, usual.logs).items()}


def _symptoms(
    log: LogSummary, subject: Subject, usual: BaselineErrors, *, is_down: bool, is_alone: bool
) -> list[Symptom]:
    has_crashed = is_down or bool(_PREVIOUS.search(log.place.command))
    found = [last_words(log, has_crashed), *error_symptoms(log, subject, usual)]
    if subject not in usual and (is_alone or not any(found)):
        found += finding_symptoms(log, is_alone)
        found += [any_error(log)] if is_alone and not any(found) else []
    return list(filter(None, found))


def _distinct(symptoms: Iterable[Symptom]) -> list[Symptom]:
    """Keeps the strongest, and one that adds to it. Replicas log the same, and errors cascade."""
    ranked = sorted(symptoms, key=lambda one: (not one.is_cause, -one.strength))
    others = [
        one
        for one in ranked[1:]
        if not one.is_last and one.quote != ranked[0].quote and _gist(one) != _gist(ranked[0])
    ]
    # Beside another error, a name that does not resolve says more than one more refusal.
    others.sort(key=lambda one: not UNRESOLVED.search(one.message))
    return ranked[:1] + others[:1]


def _demoted(symptom: Symptom) -> Symptom:
    is_kept = symptom.is_cause or symptom.strength < DEGRADED
    return symptom if is_kept else symptom._replace(strength=symptom.strength - DEGRADED + ODD)


def _problem(
    subject: Subject, symptoms: list[Symptom], logs: list[LogSummary], blames: Subject | None
) -> Problem:
    first = symptoms[0]
    return Problem(
        subject,
        "; ".join(one.reason for one in symptoms),
        [one.quote for one in symptoms],
        first.strength,
        next((log.place.command for log in logs if log.place.path == first.quote.file), ""),
        since=first.since,
        is_cause=first.is_cause and not blames,
        blames=blames,
    )


def _gist(symptom: Symptom) -> str:
    return re.sub(r"[^a-z]+", "", said(symptom.message) if symptom.message else symptom.reason)


def _coverage(logs: list[LogSummary]) -> str:
    files = counted(len({log.place.path for log in logs}), "log")
    errors = sum(error.times for log in logs for error in log.errors)
    return (
        f"{files} ({counted(sum(log.lines for log in logs), 'line')}, {counted(errors, 'error')})"
    )
