"""Reads the state of background jobs from the store. Each is a conversation of its own."""

import time
from typing import NamedTuple

from shello.conversation import Store
from shello.conversation.events import JobEnded, JobSet, JobWaiting, Judged
from shello.errors import UsageError
from shello.jobs.notices import title_of
from shello.jobs.timetable import describe_moment, next_run


class Job(NamedTuple):
    """A background job's state. `owner` is the id of its process, while that lives."""

    id: str
    definition: JobSet
    state: str
    detail: str = ""
    owner: int | None = None
    waiting: JobWaiting | None = None

    @property
    def title(self) -> str:
        return title_of(self.definition)


def all_jobs(store: Store) -> list[Job]:
    """Returns every background job, oldest first."""
    return sorted((find_job(store, name) for name in store.jobs()), key=lambda j: j.definition.at)


def find_job(store: Store, name: str) -> Job:
    """Returns the job that `name` means: `latest`, an id, or the start of one."""
    if name == "latest" and (jobs := all_jobs(store)):
        return jobs[-1]
    name = store.resolve(name)
    owner = store.owner(name)  # before the events: a job logs its end, and then lets go
    events = list(store.events(name, JobSet, JobWaiting, JobEnded, Judged))
    if not (events and isinstance(definition := events[0], JobSet)):
        raise UsageError(f"{name} is not a background job. /jobs lists them.")
    match events[-1]:
        case JobEnded() as ended:
            return Job(name, definition, ended.state, ended.detail, owner)
        case _ if owner is None:
            return Job(name, definition, "crashed", "Its process is gone.")
        case JobWaiting() as waiting if not store.reply(name, waiting.ticket):
            detail = f"Needs approval: {waiting.proposal['action']}"
            return Job(name, definition, "waiting", detail, owner, waiting)
    return Job(name, definition, "running", _next_run_of(definition), owner)


def _next_run_of(job: JobSet) -> str:
    if not (job.timetable and (due := next_run(job.timetable, time.time()))):
        return ""
    return f"Next run: {describe_moment(due, job.timetable.zone)}"
