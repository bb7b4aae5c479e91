"""/watch: follows or repeats a command, and wakes the model only for what is new."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial

from shello.agent.loop import Agent
from shello.agent.progress import Announcement, Printed, Progress
from shello.agent.recording import Recording
from shello.agent.toolbox import Toolbox
from shello.agent.tools import CORE_TOOLS
from shello.agent.workspace import Workspace
from shello.conversation.events import (
    CommandFinished,
    Evidence,
    JobEnded,
    JobNotice,
    JobSet,
    Replied,
    Told,
)
from shello.jobs.checks import ResultLog, authorize_job_command
from shello.jobs.health import Health
from shello.jobs.notices import (
    LINES_OF_A_FAILURE,
    MAX_LISTED_LINES,
    answer_notice,
    describe_news,
    quoted_lines,
)
from shello.outputs import Outputs
from shello.shell.buffering import LineBuffering, filter_that_waits
from shello.text import counted
from truncation import CacheError
from truncation.watching.alert import Alert
from truncation.watching.watcher import Watcher
from trust import Verdict

DEFAULT_INTERVAL_SECONDS = 5
SETTLE_SECONDS = 0.5  # for the rest of a stack trace, and of a burst
TICK_SECONDS = 0.1
MAX_REPORTS = 20
EXCERPT_BUDGET = 4000
CONTEXT_LINES = 5  # before the first line that is news
# A command that has ended before is failing once a run takes this long, and so many times the most.
HUNG_SECONDS, HUNG_RATIO = 60, 4
FOLLOWING_SECONDS = 15  # after which a command that follows, and had failed, works again


def run_watch(job: JobSet, agent: Agent) -> Generator[Progress, None, JobEnded]:
    """Runs a watch. Its output is cached in parts, each of which ends at some news."""
    workspace = agent.workspace
    verdict = authorize_job_command(job.command, workspace)
    if verdict.follows and (waiting := filter_that_waits(job.command)):
        yield Announcement(
            f"`{waiting}` prints only when its input ends, so this may show nothing."
        )
    watch, reports = _Watch(job, workspace, follows=verdict.follows), 0
    with closing(_run_repeatedly(job, workspace)) as stream:
        try:
            while reports < MAX_REPORTS:
                recording = Recording(workspace, job.command, by="user", verdict=verdict)
                try:
                    yield recording.started
                    yield from watch.until_news(stream, recording)
                finally:
                    finished = recording.finish(watch.exit_code).finished
                reports += watch.is_new
                yield from _report(job, finished, watch, workspace, verdict)
        finally:
            watch.results.flush()
            if last_word := watch.health.settle(time.time()):
                workspace.log.append(last_word)
    return JobEnded("failed", f"Stopped at the limit of {MAX_REPORTS} reports.")


class _Watch:
    """Tracks what a watch has met, and which part of its output is being recorded."""

    def __init__(self, job: JobSet, workspace: Workspace, *, follows: bool) -> None:
        self.news: list[Alert] = []  # their lines are those of the current part
        self.exit_code: int | None = None
        self.change: JobNotice | None = None  # a failure or a recovery
        self.last_run = range(0)  # its lines in the current part
        self.health = Health.resumed(workspace.log, job.at)
        self.results = ResultLog(workspace.log, job.command)
        self._has_new_exit_code = False
        self._follows = follows
        self._run_began: float | None = time.monotonic()  # None once it has been judged
        self._pause = job.every or DEFAULT_INTERVAL_SECONDS
        self._patience: float | None = None  # seconds, once a run has ended
        outputs = workspace.outputs
        self._watcher = Watcher(outputs.formats, partial(outputs.masker.stream, job.command))
        self._exit_codes = {0}
        # A watch that is resumed does not report again what it has reported before.
        past = [e for e in workspace.log.of(CommandFinished) if e.at > job.at and not e.call_id]
        self._exit_codes.update(finished.exit_code or 0 for finished in past)
        self._watcher.recall(_chunks_of(past, outputs), time.monotonic())
        self._lines_before = self._watcher.lines

    @property
    def is_new(self) -> bool:
        """Whether the part has something that the watch had not met."""
        return bool(self.news) or self._has_new_exit_code

    def until_news(self, stream: Iterator[bytes | int], recording: Recording) -> Iterator[Progress]:
        """Records the stream until it has a finding, a new error, a failure or a recovery."""
        self.news, self.exit_code, self.change, self._has_new_exit_code = [], None, None, False
        lines, run_line, report_at = 0, 1, float("inf")
        while time.monotonic() < report_at:
            if isinstance(item := next(stream), int):
                alerts = self._watcher.end_run(time.monotonic(), has_failed=bool(item))
                self.last_run, run_line = range(run_line, lines + 1), lines + 1
                if self._end_run(item):
                    self.exit_code, report_at = item, 0
            else:
                recording.write(item)
                lines += item.count(b"\n")
                yield Printed(item)
                alerts = self._watcher.feed(item, time.monotonic())
                if self._changes_in_mid_run():
                    self.last_run, report_at = range(run_line, lines + 1), 0
            alerts = [one._replace(line=max(1, one.line - self._lines_before)) for one in alerts]
            if known := [one.line for one in alerts if one.is_background]:
                yield Announcement(
                    f"{recording.cache_id} opens with {counted(len(known), 'kind')} of error from"
                    " before the watch. They are reported only if they rise."
                )
            if news := [one for one in alerts if not one.is_background]:
                self.news += news
                report_at = min(report_at, time.monotonic() + SETTLE_SECONDS)
        self._lines_before += lines

    def _end_run(self, exit_code: int) -> bool:
        """Takes a run's exit code, and returns whether there is something to report."""
        now = time.monotonic()
        took = now - (self._run_began or now)
        self._patience = max(self._patience or HUNG_SECONDS, HUNG_RATIO * took)
        self._run_began = now + self._pause
        self.change = self._observe(f"exit {exit_code}" if exit_code else "")
        self._has_new_exit_code = exit_code not in self._exit_codes
        self._exit_codes.add(exit_code)
        return bool(self.change) or self._has_new_exit_code

    def _changes_in_mid_run(self) -> bool:
        """Whether a check has just been found to hang, or a follower that broke off to hold."""
        if self._run_began is None:
            self.change = self.health.settle_if_held(time.time())
            return bool(self.change)
        if self._patience is None:
            return False
        patience = FOLLOWING_SECONDS if self._follows else self._patience
        if time.monotonic() < self._run_began + patience:
            return False
        self._run_began = None
        self.change = self._observe("" if self._follows else f"no end after {patience:.0f} s")
        return bool(self.change)

    def _observe(self, failure: str) -> JobNotice | None:
        if not self._follows:  # a stream that breaks off says nothing of the system's health
            self.results.add(passed=not failure)
        return self.health.observe(failure, time.time())


def _chunks_of(parts: list[CommandFinished], outputs: Outputs) -> Iterator[bytes]:
    for finished in parts:
        with suppress(CacheError):
            yield from outputs.open(finished.cache_id).chunks()


def _run_repeatedly(job: JobSet, shared: Workspace) -> Generator[bytes | int, None, None]:
    """Yields each run's output, then its exit code, which a command that follows never has."""
    workspace = shared.fork(cwd=job.cwd)
    workspace.return_to(job)
    while True:
        line_open = False
        with workspace.start_command(
            job.command, deadline=None, moves=False, buffering=LineBuffering.ALL
        ) as execution:
            for chunk in execution:
                line_open = not chunk.endswith(b"\n") if chunk else line_open
                yield chunk
        yield b"\n" if line_open else b""
        if execution.problem:
            yield f"{execution.problem}\n".encode()
        yield execution.exit_code or 0
        again_at = time.monotonic() + (job.every or DEFAULT_INTERVAL_SECONDS)
        while time.monotonic() < again_at:
            time.sleep(TICK_SECONDS)
            yield b""


def _report(
    job: JobSet, finished: CommandFinished, watch: _Watch, workspace: Workspace, verdict: Verdict
) -> Generator[Progress, None, None]:
    """Shows and logs what has happened. A model, if one is connected, explains what is new."""
    cache_id, outputs, change = finished.cache_id, workspace.outputs, watch.change
    listed = sorted({alert.line for alert in watch.news})[:MAX_LISTED_LINES]
    what = describe_news(cache_id, watch.news)
    if verdict.reads_credentials:
        what, listed = f"Something has changed: see {cache_id}", []
    elif not (what or change):
        what = f"{cache_id} ends with {finished.status}, which is new"
    if not (listed or verdict.reads_credentials) and change and change.kind != "recovery":
        listed = list(watch.last_run[-LINES_OF_A_FAILURE:])
    text = " ".join(filter(None, [change.text if change else "", what and f"{what}."]))
    lines = quoted_lines(outputs, cache_id, listed)
    workspace.log.append(JobNotice(change.kind if change else "finding", text, lines))
    yield Announcement(text, outputs.unmasked_lines(cache_id, listed))
    if verdict.reads_credentials or not watch.is_new:
        return
    if finished.lessons:
        yield Announcement(finished.note)
        text += f" {finished.note}"
    if workspace.models.endpoint:
        limited = workspace.fork(guard=workspace.guard.read_only())
        task = f"The user is watching `{job.command}`. {text} Say briefly what it means."
        opening = Told(task, _evidence(finished, watch.news, outputs))
        ended = yield from Agent(limited, Toolbox(limited, CORE_TOOLS)).take_turn(opening)
        if ended.ending == "answered" and (answer := workspace.log.last(Replied)):
            yield workspace.log.append(answer_notice(answer))


def _evidence(finished: CommandFinished, news: list[Alert], outputs: Outputs) -> Evidence:
    """Returns the output from just before the news, or else its digest."""
    if news:
        with suppress(CacheError):
            first = max(1, min(alert.line for alert in news) - CONTEXT_LINES)
            output = outputs.open(finished.cache_id)
            excerpt = outputs.look_up(output, EXCERPT_BUDGET, lines=f"{first}-")
            return Evidence(finished.cache_id, excerpt.text, excerpt.shown)
    return finished.evidence
