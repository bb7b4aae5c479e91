"""/schedule: runs a read-only check or question later, or again and again."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial

from msgspec.structs import replace

from shello.agent.approval import NotApproved
from shello.agent.execute import execute
from shello.agent.loop import Agent
from shello.agent.progress import Printed, Progress
from shello.agent.tools import standard_toolbox
from shello.agent.workspace import Workspace
from shello.conversation import Log
from shello.conversation.events import (
    Checked,
    CommandFinished,
    JobEnded,
    JobNotice,
    JobSet,
    Replied,
    TurnEnded,
)
from shello.errors import UsageError
from shello.jobs.checks import reject_masks
from shello.jobs.health import Health
from shello.jobs.notices import MAX_LISTED_LINES, answer_notice, describe_news, quoted_lines
from shello.jobs.timetable import next_run
from shello.text import counted
from truncation.text.wording import span_of
from truncation.watching.alert import Alert
from truncation.watching.watcher import Watcher
from trust import Action, Verdict

CHECK_SECONDS = 300
LATE_SECONDS = 60
TICK_SECONDS = 0.5
WHOLE_OUTPUT_LINES = 20


def judge_check(command: str, workspace: Workspace) -> Verdict:
    """Returns the verdict on a check. Raises unless it only reads, and needs nobody's approval."""
    reject_masks(workspace.masker.mask(command))
    gate = workspace.guard.read_only().gate
    verdict = gate.judge(command, workspace.command_context("user"))
    if gate.decide(verdict) is not Action.RUN:
        raise NotApproved(f"A schedule runs only reads that need no approval: {verdict.reason}")
    if verdict.follows:
        raise UsageError("That command never ends by itself. Follow it with /watch.")
    return verdict


def run_schedule(job: JobSet, workspace: Workspace) -> Generator[Progress, None, JobEnded]:
    """Runs at each time of the timetable, never two at once.

    Times that pass during a run are skipped. Those that pass while the machine sleeps, or the job
    is stopped, get one run between them.
    """
    assert job.timetable
    runs = _Runs(job, workspace.fork(guard=workspace.guard.read_only()))
    try:
        due = next_run(job.timetable, max((at for at, _ in _past_runs(runs.log)), default=None))
        while due is not None:
            while (left := due - time.time()) > 0:  # by the wall clock, which goes on in sleep
                time.sleep(min(left, TICK_SECONDS))
            if notice := (yield from runs.run_once()):
                late = f"(This ran {span_of(round(-left))} late.) " if -left > LATE_SECONDS else ""
                yield runs.log.append(replace(notice, text=late + notice.text))
            due = next_run(job.timetable, max(due, time.time()))
    finally:
        if last_word := runs.health.settle(time.time()):
            runs.log.append(last_word)
    return _ending([passed for _, passed in _past_runs(runs.log)])


def _past_runs(log: Log) -> Iterator[tuple[float, bool]]:
    """Yields when each run ended, and whether it passed. One that was cut short is still owed."""
    for event in log.events:
        if isinstance(event, TurnEnded) and event.ending != "interrupted":
            yield event.at, event.ending == "answered"
        elif isinstance(event, CommandFinished) and not event.call_id:
            yield from () if event.stopped == "interrupt" else [(event.at, event.passed)]


def _ending(passes: list[bool]) -> JobEnded:
    failures = passes.count(False)
    if len(passes) == 1:
        detail = "It ran once, and failed." if failures else "It ran once."
    elif failures:
        last = "passed" if passes[-1] else "failed"
        detail = f"{failures:,} of {counted(len(passes), 'run')} failed, and the last one {last}."
    else:
        detail = f"It ran {counted(len(passes), 'time')}, and never failed."
    return JobEnded("done" if passes[-1] else "failed", detail)


class _Runs:
    """Makes each run, and remembers enough of those before to say what is news."""

    def __init__(self, job: JobSet, workspace: Workspace) -> None:
        self.log = workspace.log
        self.health = Health.resumed(workspace.log, job.at)
        self._job = job
        self._workspace = workspace
        outputs = workspace.outputs
        self._watcher = Watcher(outputs.formats, partial(outputs.masker.stream, job.command))
        self._is_first = True

    def run_once(self) -> Generator[Progress, None, JobNotice | None]:
        self._workspace.return_to(self._job)  # the last run may have moved
        notice = yield from self._check() if self._job.command else self._ask()
        self._is_first = False
        return notice

    def _ask(self) -> Generator[Progress, None, JobNotice | None]:
        """Returns the answer, unless it is the last one again."""
        agent = Agent(self._workspace, standard_toolbox(self._workspace))
        ended = yield from agent.ask(self._job.text)
        reply = self.log.last(Replied) if ended.ending == "answered" else None
        change = self.health.observe("" if reply else "the model gave no answer", time.time())
        if not reply:
            return change and replace(change, lines=(ended.detail,))
        notice, last = answer_notice(reply), self.log.last(JobNotice)
        return None if last and last.text == notice.text else notice

    def _check(self) -> Generator[Progress, None, JobNotice | None]:
        """Returns the first result, and after that a failure, a recovery or what has changed."""
        workspace, command, watcher = self._workspace, self._job.command, self._watcher
        verdict = judge_check(command, workspace)  # again, as what it acts on may have changed
        lines_before, line_open = watcher.lines, False
        alerts: list[Alert] = []
        run = execute(command, verdict, workspace, deadline=CHECK_SECONDS, by="user")
        with closing(run):
            for event in run:
                if isinstance(event, Printed) and event.data:
                    alerts += watcher.feed(event.data, time.monotonic())
                    line_open = not event.data.endswith(b"\n")
                yield event
        finished = self.log.last(CommandFinished)
        assert finished
        self.log.append(Checked(command, finished.passed, "schedule"))
        alerts += watcher.feed(b"\n" if line_open else b"", time.monotonic())
        alerts += watcher.end_run(time.monotonic(), has_failed=not finished.passed)
        news = [
            one._replace(line=max(1, one.line - lines_before))
            for one in alerts
            if not one.is_background
        ]
        return self._notice(finished, news, is_secret=verdict.reads_credentials)

    def _notice(
        self, finished: CommandFinished, news: list[Alert], *, is_secret: bool
    ) -> JobNotice | None:
        status = f"no end after {CHECK_SECONDS} s" if finished.stopped else finished.status
        change = self.health.observe("" if finished.passed else status, time.time())
        if self._is_first and not change:
            change = JobNotice("result", f"First result: {status}.")
        if is_secret or not (change or news):
            return change
        numbers: list[int] = sorted({one.line for one in news})[:MAX_LISTED_LINES]
        what = describe_news(finished.cache_id, news)
        if self._is_first:  # nothing is new in it, but its digest may have found something
            what = "; ".join(f"{one.text} {finished.citation_of(one)}" for one in finished.findings)
        if change and finished.total_lines <= WHOLE_OUTPUT_LINES:
            numbers = list(range(1, finished.total_lines + 1))
        elif change and not numbers:
            numbers = list(range(1, finished.total_lines + 1)[-MAX_LISTED_LINES:])
        text = "\n".join(filter(None, [change.text if change else "", what and f"{what}."]))
        lines = quoted_lines(self._workspace.outputs, finished.cache_id, numbers)
        return JobNotice(change.kind if change else "finding", text, lines)
