"""Runs and records one probe, in a worker thread."""

from collections.abc import Sequence
from typing import NamedTuple

from shello.agent.recording import RawRecording
from shello.agent.workspace import Workspace
from shello.conversation.events import Actor
from shello.errors import ShelloError
from shello.remote.execution import RemoteExecution
from shello.shell import Execution
from shello.triage.misses import failure_reason
from shello.triage.probes import Probe
from truncation.text.units import format_bytes
from truncation.triage.bundle import MAX_FILE_BYTES, masked_text
from truncation.triage.evidence import EvidenceFile
from trust import Target, Verdict

STOPPED = "stopped by the user"
NOT_EVIDENCE = "It tells which probes to run."

_TAIL_BYTES = 4096


class ProbeTask(NamedTuple):
    """A probe with its command filled in."""

    probe: Probe
    command: str
    target: Target | None = None  # the host or pod that it is about
    ssh: Sequence[str] = ()  # the line that runs it, if that is on another host
    is_evidence: bool = True

    @property
    def origin(self) -> str:
        return self.target.name if self.target else ""


class ProbeResult(NamedTuple):
    task: ProbeTask
    file: EvidenceFile  # named by its cache id, if it ran
    failure: str = ""  # why the output does not count
    exit_code: int | None = None  # None if it did not end by itself


def not_run(task: ProbeTask, reason: str) -> ProbeResult:
    return ProbeResult(task, EvidenceFile("", b""), reason)


def run_probe(
    task: ProbeTask, line: str, verdict: Verdict, by: Actor, workspace: Workspace
) -> ProbeResult:
    """Runs a probe that the gate has let through. `line` is what the log calls it."""
    if workspace.interrupt.requested:
        return not_run(task, STOPPED)
    chunks: list[bytes] = []
    with RawRecording(
        workspace, line, by=by, verdict=verdict, printed_by=task.command
    ) as recording:
        try:
            execution, failure = _execute(task, recording, chunks, workspace)
            exit_code, stopped = execution.exit_code or 0, str(execution.stopped)
        except ShelloError as error:
            exit_code, stopped, failure = error.exit_code, "", str(error).rstrip(".")
        data = masked_text(chunks, workspace.masker.stream(task.command, workspace.state.cwd))
        if not failure and exit_code not in task.probe.exit_codes:
            failure = failure_reason(exit_code, data[-_TAIL_BYTES:].decode(errors="replace"))
        note = f"Not examined: {failure}." if failure else "" if task.is_evidence else NOT_EVIDENCE
        recording.finish(exit_code, stopped=stopped, note=note)
    recording.store_masks()
    file = EvidenceFile(recording.cache_id, data, workspace.masker.mask(task.command), task.origin)
    return ProbeResult(task, file, failure, None if stopped else exit_code)


def _execute(
    task: ProbeTask, recording: RawRecording, chunks: list[bytes], workspace: Workspace
) -> tuple[Execution | RemoteExecution, str]:
    """Returns the ended command, and why it was stopped. Its output goes to `chunks`."""
    size, timeout = 0, task.probe.timeout
    with (
        Execution(task.ssh, workspace.state, deadline=timeout)
        if task.ssh
        else workspace.start_command(task.command, deadline=timeout, moves=False)
    ) as execution:
        for chunk in execution:
            if (size := size + len(chunk)) > MAX_FILE_BYTES:
                chunks.clear()
                return execution, f"over {format_bytes(MAX_FILE_BYTES)}"
            recording.write(chunk)
            chunks.append(chunk)
            if workspace.interrupt.requested:
                execution.stop()
    reasons = {"deadline": f"no answer in {timeout:g} s", "interrupt": STOPPED}
    return execution, reasons.get(execution.stopped) or execution.problem.rstrip(".")
