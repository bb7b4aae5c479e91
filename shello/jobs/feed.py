"""Hands a Shello what its background jobs have to tell: each thing once, and none lost."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from shello.conversation import Store
from shello.conversation.events import JobEnded, JobSet, JobWaiting
from shello.errors import ShelloError
from shello.jobs.notices import NOTICE_EVENTS, JobUpdate, crash_update, update_for


class _Unseen(NamedTuple):
    job: str
    first: int
    upto: int | None  # None if the job is over
    updates: list[JobUpdate]


class JobFeed:
    """Follows the jobs that were started here and, if it `adopts`, those whose Shello has gone."""

    def __init__(self, store: Store, *, adopts: bool) -> None:
        self._store = store
        self._adopts = adopts
        self._cancelled_here: set[str] = set()

    def has_news(self) -> bool:
        """Whether `take` has anything to go through. It writes nothing, and suits any thread."""
        return any(self._unseen())

    def take(self) -> list[JobUpdate]:
        """Returns the updates that no Shello has shown, oldest first, and marks them as shown."""
        updates: list[JobUpdate] = []
        for job, first, upto, found in self._unseen():
            with suppress(ShelloError):  # they wait until the store can be written
                if self._store.followers.advance(job, first, upto):
                    is_known = job in self._cancelled_here
                    updates += (u for u in found if not (is_known and u.kind == "cancelled"))
                    self._cancelled_here.discard(job)
        return sorted(updates, key=lambda update: update.at)

    def note_cancelled(self, job: str) -> None:
        """Leaves out the end of a job that the user has just cancelled, and has been told of."""
        self._cancelled_here.add(job)

    def _unseen(self) -> Iterator[_Unseen]:
        with suppress(ShelloError, OSError):  # a failing store is reported when it is written
            if self._store.path.exists():
                followed = self._store.followers.jobs(with_orphans=self._adopts)
                yield from filter(None, map(self._unseen_of, followed, followed.values()))

    def _unseen_of(self, name: str, first: int) -> _Unseen | None:
        store = self._store
        is_over = store.owner(name) is None  # before the events: a job logs its end, then lets go
        events = store.events_from(name, first, *NOTICE_EVENTS)
        if not (events or is_over):
            return None
        stages = list(store.events(name, JobSet, JobEnded))
        if not (stages and isinstance(job := stages[0], JobSet)):  # it has just been deleted
            return None
        latest = max(events, default=first)
        updates = [
            update_for(name, job, event)
            for number, event in events.items()
            if not isinstance(event, JobWaiting)
            or (number == latest and not is_over and not store.reply(name, event.ticket))
        ]
        if is_over and not isinstance(stages[-1], JobEnded):
            updates.append(crash_update(name, job, time.time()))
        return _Unseen(name, first, None if is_over else latest + 1, list(filter(None, updates)))
