"""Sends one source its probes, in threads that a triage need not wait for."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import NamedTuple

from shello.errors import ShelloError
from shello.settings import Settings
from shello.sources.alerts import AlertApi, alerts_reply
from shello.sources.protocol import SourceQuery, SourceReply
from shello.sources.registry import SOURCE_TYPES
from shello.sources.request import SourceRequest, ask_source, open_source
from shello.sources.time_range import time_range
from shello.triage.source_probes import SourceScope, SourceTask

ALERTS = "alerts"
MAX_PARALLEL_ON_ONE_SOURCE = 4


class SourceAnswer(NamedTuple):
    task: SourceTask
    reply: SourceReply = SourceReply(b"", "")
    failure: str = ""


class _GivenUp(Exception):
    """Ends a request that nobody waits for any longer."""


class SourceFetch:
    """All of one source's probes, which together get its `timeout`. It records nothing."""

    def __init__(
        self, name: str, scope: SourceScope, settings: Settings, env: Mapping[str, str]
    ) -> None:
        self.name, self.config = name, settings.document.sources[name]
        self.answers: list[tuple[SourceTask, Future[SourceReply]]] = []
        self._scope, self._settings, self._env = scope, settings, dict(env)
        self._deadline = time.monotonic() + self.config.timeout
        self._slots = threading.Semaphore(MAX_PARALLEL_ON_ONE_SOURCE)
        self._given_up = threading.Event()

    def start(self, with_alerts: bool) -> None:
        if with_alerts:
            self._submit(SourceTask(ALERTS, SourceRequest(self.name)), self._alerts)
        if SOURCE_TYPES[self.config.type].holds == "traces" and self._scope.workloads:
            listing = SourceRequest(self.name, list="services")
            self._submit(SourceTask("traces", listing), self._start_with_services)
        else:
            for task in self._scope.tasks(self.name, self.config):
                self._submit(task, self._ask)

    @property
    def pending(self) -> list[SourceTask]:
        return [task for task, answer in self.answers if not answer.done()]

    @property
    def is_overdue(self) -> bool:
        return time.monotonic() > self._deadline

    def give_up(self) -> None:
        self._given_up.set()

    def results(self, why_unanswered: str) -> list[SourceAnswer]:
        results = []
        for task, answer in list(self.answers):
            error = answer.exception() if answer.done() else _GivenUp()
            if isinstance(error, _GivenUp):
                results.append(SourceAnswer(task, failure=why_unanswered))
            elif isinstance(error, ShelloError):
                failure = str(error).removeprefix(f"{self.name} ").rstrip(".")
                results.append(SourceAnswer(task, failure=failure))
            else:
                results.append(SourceAnswer(task, answer.result()))
        return results

    def _submit(self, task: SourceTask, ask: Callable[[SourceRequest], SourceReply]) -> None:
        """A pool's threads would be waited for at exit, and a read cannot be interrupted."""
        answer = Future[SourceReply]()

        def work() -> None:
            try:
                with self._slots:
                    self._check()
                    answer.set_result(ask(task.request))
            except Exception as error:  # noqa: BLE001 (`results` raises what is no failure)
                answer.set_exception(error)

        self.answers.append((task, answer))
        threading.Thread(target=work, name="triage", daemon=True).start()

    def _check(self) -> None:
        if self._given_up.is_set() or self.is_overdue:
            raise _GivenUp

    def _ask(self, request: SourceRequest) -> SourceReply:
        return ask_source(request, self._settings, self._env, self._check)

    def _start_with_services(self, listing: SourceRequest) -> SourceReply:
        reply = self._ask(listing)
        for task in self._scope.tasks(self.name, self.config, reply.data.decode().splitlines()):
            self._submit(task, self._ask)
        return reply

    def _alerts(self, _: SourceRequest) -> SourceReply:
        with open_source(self.name, self.config, self._env, self._check) as source:
            assert isinstance(source, AlertApi)
            query = SourceQuery("", time_range(), source.client.type.max_limit)
            alerts, partial = source.alerts(query)
        return alerts_reply(list(filter(self._scope.concerns, alerts)), partial)
