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
from shello.conversation.events import CommandFinished, Evidence, JobEnded, JobSet, Told
from shello.jobs.checks import authorize_job_command
from shello.outputs import Outputs
from shello.shell import Execution, ShellState
from shello.shell.buffering import LineBuffering, filter_that_waits
from shello.text import counted
from truncation import CacheError
from truncation.watching.alert import Alert
from truncation.watching.watcher import Watcher

DEFAULT_INTERVAL_SECONDS = 5
SETTLE_SECONDS = 0.5  # for the rest of a stack trace, and of a burst
TICK_SECONDS = 0.1
MAX_REPORTS = 20
EXCERPT_BUDGET = 4000
CONTEXT_LINES = 5  # before the first line that is news
MAX_LISTED_LINES, MAX_LISTED_FINDINGS = 10, 5


def run_watch(job: JobSet, agent: Agent) -> Generator[Progress, None, JobEnded]:
    """Runs a watch. Its output is cached in parts, each of which ends at some news."""
    workspace = agent.workspace
    verdict = authorize_job_command(job.command, workspace)
    if verdict.follows and (waiting := filter_that_waits(job.command)):
        yield Announcement(
            f"`{waiting}` prints only when its input ends, so this may show nothing."
        )
    watch = _Watch(job, workspace)
    with closing(_run_repeatedly(job, workspace.state)) as stream:
        for _ in range(MAX_REPORTS):
            recording = Recording(workspace, job.command, by="user", verdict=verdict)
            try:
                yield recording.started
                yield from watch.until_news(stream, recording)
            finally:
                finished = recording.finish(watch.exit_code).finished
            if verdict.reads_credentials:
                yield Announcement(f"Something has changed: see {finished.cache_id}.")
            else:
                yield from _report(job, finished, watch.news, workspace)
    return JobEnded("failed", f"Stopped at the limit of {MAX_REPORTS} reports.")


class _Watch:
    """Tracks what a watch has met, and which part of its output is being recorded."""

    def __init__(self, job: JobSet, workspace: Workspace) -> None:
        self.news: list[Alert] = []  # their lines are those of the current part
        self.exit_code: int | None = None
        outputs = workspace.outputs
        self._watcher = Watcher(outputs.formats, partial(outputs.masker.stream, job.command))
        self._exit_codes = {0}
        # A watch that is resumed does not report again what it has reported before.
        past = [e for e in workspace.log.of(CommandFinished) if e.at > job.at and not e.call_id]
        self._exit_codes.update(finished.exit_code or 0 for finished in past)
        self._watcher.recall(_chunks_of(past, outputs), time.monotonic())
        self._lines_before = self._watcher.lines

    def until_news(self, stream: Iterator[bytes | int], recording: Recording) -> Iterator[Progress]:
        """Records the stream until it has a finding, a new kind of error or a new exit code."""
        self.news, self.exit_code = [], None
        lines, report_at = 0, float("inf")
        while time.monotonic() < report_at:
            if isinstance(item := next(stream), int):
                alerts = self._watcher.end_run(time.monotonic())
                if item not in self._exit_codes:
                    self._exit_codes.add(item)
                    self.exit_code, report_at = item, 0
            else:
                recording.write(item)
                lines += item.count(b"\n")
                yield Printed(item)
                alerts = self._watcher.feed(item, time.monotonic())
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


def _chunks_of(parts: list[CommandFinished], outputs: Outputs) -> Iterator[bytes]:
    for finished in parts:
        with suppress(CacheError):
            yield from outputs.open(finished.cache_id).chunks()


def _run_repeatedly(job: JobSet, shared: ShellState) -> Generator[bytes | int, None, None]:
    """Yields each run's output, then its exit code, which a command that follows never has."""
    state = ShellState(job.cwd, shared.env)
    while True:
        line_open = False
        with Execution(
            job.command, state, deadline=None, moves=False, buffering=LineBuffering.ALL
        ) as execution:
            for chunk in execution:
                line_open = not chunk.endswith(b"\n") if chunk else line_open
                yield chunk
        yield b"\n" if line_open else b""
        yield execution.exit_code or 0
        again_at = time.monotonic() + (job.every or DEFAULT_INTERVAL_SECONDS)
        while time.monotonic() < again_at:
            time.sleep(TICK_SECONDS)
            yield b""


def _report(
    job: JobSet, finished: CommandFinished, news: list[Alert], workspace: Workspace
) -> Iterator[Progress]:
    """Shows what is new, and has the model explain it, if one is connected."""
    cache_id, evidence = finished.cache_id, finished.evidence
    what, new_lines = _describe(finished, news), sorted({alert.line for alert in news})
    listed = new_lines[:MAX_LISTED_LINES]
    if new_lines:
        with suppress(CacheError):
            output, lines = (
                workspace.outputs.open(cache_id),
                f"{max(1, new_lines[0] - CONTEXT_LINES)}-",
            )
            excerpt = workspace.outputs.look_up(output, EXCERPT_BUDGET, lines=lines)
            evidence = Evidence(cache_id, excerpt.text, excerpt.shown)
    yield Announcement(f"{what}.", workspace.outputs.unmasked_lines(cache_id, listed))
    if finished.lessons:
        yield Announcement(finished.note)
        what += f". {finished.note.removesuffix('.')}"
    if workspace.models.endpoint:
        limited = workspace.fork(guard=workspace.guard.read_only())
        task = f"The user is watching `{job.command}`. {what}. Say briefly what it means."
        yield from Agent(limited, Toolbox(limited, CORE_TOOLS)).take_turn(Told(task, evidence))


def _describe(finished: CommandFinished, news: list[Alert]) -> str:
    cache_id = finished.cache_id
    findings = [f"{alert.text} [{cache_id}:{alert.line}]" for alert in news if alert.text]
    parts = findings[:MAX_LISTED_FINDINGS]
    if more := findings[MAX_LISTED_FINDINGS:]:
        parts.append(f"and {len(more):,} more")
    sentences = [f"New in {cache_id}: {'; '.join(parts)}"] if parts else []
    if errors := [str(alert.line) for alert in news if not alert.text][:MAX_LISTED_LINES]:
        sentences.insert(0, f"A new kind of error in {cache_id}, at line {', '.join(errors)}")
    return ". ".join(sentences) or f"{cache_id} ends with {finished.status}, which is new"
