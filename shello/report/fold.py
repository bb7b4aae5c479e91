"""Folds a conversation's events into an incident. It reads no output, and needs no model."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from shello.conversation import Store, commands_in
from shello.conversation.events import Alerted, Asked, Edited, Event, Planned, Told, Undone
from shello.errors import ShelloError
from shello.report.answers import AnsweredQuestion, questions_in
from shello.report.checks import checks_of, runs_in, status_of
from shello.report.effects import effect_of
from shello.report.findings import (
    STRONG,
    findings_of,
    headline_of,
    impact_of,
    last_onset,
    suspects_of,
    topic_of,
)
from shello.report.incident import Incident, IncidentAction
from shello.report.sharing import redact_for_sharing
from shello.report.timeline import (
    approvals_by_index,
    commands_to_report,
    system_entries,
    who_did,
    with_checks,
    work_entries,
)
from shello.report.wording import utc
from shello.text import one_line

DRAFT_BRANCH = "report draft"
MAX_TITLE_CHARS = 110
_ASKS_FOR_CAUSE = re.compile(
    r"(?i)\b(why|cause[ds]?|wrong|happen\w*|going on|broke\w*|diagnose|investigate|debug)\b"
)
_GIVES_CAUSE = re.compile(r"(?i)\b(root cause|caused by|cause( is| was|\W*:))")


def read_incident(
    store: Store,
    conversation: str,
    mask: Callable[[str], str],
    record: Iterable[Event] | None = None,
) -> Incident:
    """Returns the incident of a conversation and of the background jobs that it started.

    `record` is for the process that has the conversation open. Every text is masked again, so
    a caller that folds repeatedly should pass a `mask` that caches its results.
    """
    events = redact_for_sharing(store.events(conversation) if record is None else record, mask)
    if not events:
        raise ShelloError("Nothing has happened in this conversation yet.")
    names = dict.fromkeys(event.job for event in events if isinstance(event, Told) and event.job)
    jobs = {name: redact_for_sharing(store.events(name), mask) for name in names}
    open_since = store.open_since(conversation) if record is None else None
    return _fold(conversation, events, jobs, open_since)


def _fold(
    conversation: str,
    events: Sequence[Event],
    jobs: Mapping[str, Sequence[Event]],
    open_since: float | None,
) -> Incident:
    logs = {"": events, **jobs}
    commands = commands_to_report(events, open_since)
    runs = runs_in(logs.values())
    checks = checks_of(runs)
    checked = {check.command for check in checks}
    actions = [one for job, log in logs.items() for one in _actions(log, job, checked, open_since)]
    actions.sort(key=lambda action: action.at)
    changes = [action.at for action in actions if action.is_certain]
    changes += (event.at for event in events if isinstance(event, Undone))
    alerts = [event for event in events if isinstance(event, Alerted)]
    findings = findings_of(commands.values())
    suspects = suspects_of(commands.values(), min(changes, default=float("inf")))
    status = status_of(checks, max(changes, default=0), last_onset(alerts, findings))
    turns = questions_in(events, open_since)
    drafts = [one for one in turns if one.opening.branch.startswith(f"{DRAFT_BRANCH} ")]
    questions = [one for one in turns if not one.opening.branch.startswith(f"{DRAFT_BRANCH} ")]
    impact = impact_of(checks, alerts, findings, suspects)
    began = impact.began if impact else events[0].at
    began = impact.earlier[0] if impact and impact.earlier else began
    timeline = list(system_entries(alerts, findings, suspects, commands.values(), began))
    work = [one for job, log in logs.items() for one in work_entries(log, job, actions, open_since)]
    timeline += with_checks(work, runs)
    incident = Incident(
        conversation=conversation,
        opened=events[0].at,
        updated=max(log[-1].at for log in logs.values() if log),
        title="",
        status=status,
        changed=max(changes, default=None),
        impact=impact,
        cause=_cause(questions),
        draft=next((one for one in reversed(drafts) if one.is_answered), None),
        alerts=alerts,
        suspects=suspects,
        findings=findings,
        actions=actions,
        checks=checks,
        timeline=sorted(timeline, key=lambda entry: entry.at),
        questions=questions,
        plans=[event for event in events if isinstance(event, Planned) and event.steps],
        commands=commands,
        jobs=list(jobs),
        lost_jobs=[name for name, log in jobs.items() if not log],
    )
    title = re.sub(r'^new error(.*?): "(.*)"$', r"Errors\1: \2", next(_titles(incident)))
    return incident._replace(title=one_line(title, MAX_TITLE_CHARS))


def _actions(
    events: Sequence[Event], job: str, checks: set[str], open_since: float | None
) -> Iterator[IncidentAction]:
    commands = commands_in(events, open_since)
    approvals = {id(events[n]): judged.outcome for n, judged in approvals_by_index(events)}
    for command in commands.values():
        started = command.started
        effect = effect_of(started)
        is_check = effect == "unknown" and started.command in checks
        never_ran = command.finished and command.finished.exit_code == 127
        if not (effect == "read" or is_check or never_ran or started.branch in commands):
            who, approval = who_did(started, job), approvals.get(id(started))
            yield IncidentAction(started.at, who, command, effect == "change", approval=approval)
    undone = {event.number for event in events if isinstance(event, Undone)}
    for edit in (event for event in events if isinstance(event, Edited)):
        who, approval = who_did(edit, job), approvals.get(id(edit))
        yield IncidentAction(edit.at, who, edit, True, edit.number in undone, approval)


def _cause(questions: Sequence[AnsweredQuestion]) -> AnsweredQuestion | None:
    """Returns the latest answer about the cause. One that cites a checked line comes first."""
    about = [
        one
        for one in reversed(questions)
        if one.answer and one.is_answered and not one.opening.branch
        if _GIVES_CAUSE.search(one.answer.message.text)
        or (isinstance(one.opening, Asked) and _ASKS_FOR_CAUSE.search(one.opening.text))
    ]
    return max(about, key=lambda one: any(not c.doubt for c in one.citations), default=None)


def _failures_asked_about(incident: Incident) -> Iterator[str]:
    for question in incident.questions:
        for name in question.opening.attached if isinstance(question.opening, Asked) else ():
            end = incident.commands[name].finished if name in incident.commands else None
            if end and end.failed and end.headline:
                yield end.headline


def _titles(incident: Incident) -> Iterator[str]:
    """Yields names for what went wrong, the most telling first."""
    for alert in incident.alerts:
        yield f"{alert.name}: {alert.summary}" if alert.summary else alert.name
    yield from (topic_of(one.text) for one in (incident.impact.findings if incident.impact else ()))
    yield from map(headline_of, incident.suspects)
    yield from (topic_of(one.text) for one in incident.findings if one.strength >= STRONG)
    yield from _failures_asked_about(incident)
    yield from (f"Failed check: {one.command}" for one in incident.checks if one.first_failed)
    yield from (topic_of(one.text) for one in incident.findings)
    yield f"Investigation of {utc(incident.opened, '%d %B %Y').lstrip('0')}"
