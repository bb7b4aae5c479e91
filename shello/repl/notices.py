"""Shows in the REPL what background jobs have to tell, and which channels are failing."""

from collections.abc import Callable
from contextlib import suppress

from shello.agent.workspace import Workspace
from shello.jobs.feed import JobFeed
from shello.notify.backlog import BacklogFeed
from shello.notify.channel import channels_in
from shello.notify.outbox import all_outboxes
from shello.notify.sender import start_sender
from shello.ui import Screen
from shello.ui.jobs import draw_job_updates


class Notices:
    """`show` is called only between commands and at the prompt, so it disturbs no program."""

    def __init__(
        self,
        workspace: Workspace,
        screen: Screen,
        load_variables: Callable[[], object],
        *,
        interactive: bool,
    ) -> None:
        self.jobs = JobFeed(workspace.store, adopts=interactive)
        self.backlog = BacklogFeed()
        self._workspace = workspace
        self._screen = screen
        self._load_variables = load_variables
        self._interactive = interactive
        self._has_resumed_sending = False

    def are_waiting(self) -> bool:
        """Whether `show` has something to do. It may be called from any thread."""
        return self.jobs.has_news() or self.backlog.has_news() or self._must_resume_sending()

    def show(self) -> None:
        if self._must_resume_sending():
            self._resume_sending()
        self._has_resumed_sending = True
        updates = self.jobs.take()
        warnings = self.backlog.take() if self._interactive else []
        draw_job_updates(self._screen, updates)
        for warning in warnings:
            self._screen.warn(warning)
        if self._interactive and (updates or warnings):
            self._screen.console.bell()

    def _must_resume_sending(self) -> bool:
        return not self._has_resumed_sending and any(one.waiting() for one in all_outboxes())

    def _resume_sending(self) -> None:
        """Starts senders for the messages that are left from before, as after a reboot."""
        self._load_variables()
        env = self._workspace.state.env
        for channel in channels_in(self._workspace.settings, env):
            with suppress(OSError):
                start_sender(channel, env)
