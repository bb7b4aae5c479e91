"""Logs the state of background jobs in the conversation that started them.

That is how its model and its report learn of them.
"""

import time
from contextlib import suppress

from shello.agent.workspace import Workspace
from shello.conversation import Store, commands_in
from shello.conversation.events import CommandFinished, CommandStarted, JobNotice, Told
from shello.errors import ShelloError
from shello.jobs.status import Job, find_job
from shello.text import clip, counted, one_line

MAX_COMMANDS = 40
MAX_NOTICES, MAX_NOTICE_CHARS = 4, 1_000


def log_job_state(workspace: Workspace, name: str) -> None:
    """Logs a job's state, unless the log has that state already."""
    with suppress(ShelloError):  # it has been deleted
        notices = _notices_of(name, workspace.store)
        text = _describe(find_job(workspace.store, name), workspace.store, len(notices))
        last = next((told.text for told in workspace.log.of(Told) if told.job == name), "")
        if workspace.masker.mask(text) != last:
            latest = "\n".join(map(_dated, notices[-MAX_NOTICES:]))
            evidence = workspace.as_evidence(f"job {name}", latest) if latest else None
            workspace.log.append(Told(text, evidence, job=name))


def log_job_states(workspace: Workspace) -> None:
    """Logs the state of every job that this conversation has started."""
    for name in _jobs_started(workspace):
        log_job_state(workspace, name)


def latest_notice(workspace: Workspace) -> tuple[float, str] | None:
    """Returns the time and the text of the last thing that this conversation's jobs have told."""
    found = []
    for name in _jobs_started(workspace):
        with suppress(ShelloError):  # it has been deleted
            job, notices = find_job(workspace.store, name), _notices_of(name, workspace.store)
            if job.definition.kind == "watch":  # the finding itself, and not a comment on it
                notices = [notice for notice in notices if notice.kind != "answer"]
            source = f"From job {name} ({one_line(job.title, 120)})"
            found += [(notice.at, f"{source}\n{_dated(notice)}") for notice in notices[-1:]]
    return max(found, default=None)


def _jobs_started(workspace: Workspace) -> list[str]:
    return list(dict.fromkeys(told.job for told in workspace.log.of(Told) if told.job))


def _notices_of(name: str, store: Store) -> list[JobNotice]:
    return [event for event in store.events(name, JobNotice) if isinstance(event, JobNotice)]


def _dated(notice: JobNotice) -> str:
    when = time.strftime("%d %b %H:%M:%S", time.localtime(notice.at))
    return f"{when} {clip(notice.full_text, MAX_NOTICE_CHARS)}"


def _describe(job: Job, store: Store, notices: int) -> str:
    state = f"Background job {job.id} ({one_line(job.title, 120)}) is {job.state}."
    if job.detail and job.state not in ("cancelled", "running"):
        state += f" {job.detail}"
    if notices:
        state += f" It has given {counted(notices, 'notice')}, whose cache ids are its own."
    if job.state == "running" or job.definition.kind in ("watch", "schedule"):
        return state
    events = store.events(job.id, CommandStarted, CommandFinished)
    ran = [c for c in commands_in(events).values() if not c.started.branch][-MAX_COMMANDS:]
    lines = (f"({c.status}) {one_line(c.started.command, 200)}" for c in ran)
    return "\n".join([state, "Its last commands:", *lines]) if ran else state
