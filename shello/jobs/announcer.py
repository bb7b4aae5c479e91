"""Posts what a background job has to tell to every channel."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from shello.conversation.events import Event, JobSet
from shello.interrupts import defer_signals
from shello.jobs.notices import JobUpdate, update_for
from shello.notify.channel import Channel, channels_in
from shello.notify.message import ChannelMessage, fitted, origin_line
from shello.notify.sender import post
from shello.settings import Settings


class Announcer:
    """Reads a job's stored, and so masked, events, and posts those that are news."""

    def __init__(
        self, name: str, events: Sequence[Event], settings: Settings, env: Mapping[str, str]
    ) -> None:
        self.channels = channels_in(settings, env)
        self._name = name
        self._events = events
        self._posted = len(events)
        self._env = dict(env)

    @defer_signals
    def catch_up(self) -> None:
        """Posts the news among the events that have been logged since the last call."""
        job = self._events[0]
        assert isinstance(job, JobSet)
        while self._posted < len(self._events):
            update = update_for(self._name, job, self._events[self._posted])
            self._posted += 1
            if update:
                self.post(update)

    def post(self, update: JobUpdate) -> None:
        origin = origin_line(update.at, f"job {update.job}")
        text = fitted(f"{update.title}\n{origin}\n{update.text}")
        message = ChannelMessage(text, update.kind, update.job, update.at)
        for channel in self.channels:
            try:
                post(message, channel, self._env)
            except OSError:
                self._post_unqueued(message, channel)

    def _post_unqueued(self, message: ChannelMessage, channel: Channel) -> None:
        """Makes one try without the outbox: a full disk may be the very thing to announce."""
        from shello.notify.delivery import NotDelivered, deliver

        with suppress(NotDelivered, OSError):
            deliver(message, channel, self._env)
