"""Runs an approved command through `shello.shell.execution`, and records its output."""

from collections.abc import Generator

from shello.agent.progress import Printed, Progress
from shello.agent.recording import Recording
from shello.agent.workspace import Workspace
from shello.conversation.events import Actor, CommandFinished
from shello.errors import ShelloError
from shello.shell.buffering import buffering_for, filter_that_waits
from trust import Verdict

READ_SECONDS = 60
FOLLOW_SECONDS = 10
MAX_SECONDS = 3600


def execute(
    command: str,
    verdict: Verdict,
    workspace: Workspace,
    *,
    deadline: float | None,
    by: Actor = "model",
    call_id: str = "",
    note: str = "",
) -> Generator[Progress, None, CommandFinished]:
    """Runs a command that the gate has let through. It is on record before it starts."""
    workspace.state.run_directory_hooks()
    with (
        workspace.interrupt.deferred(),
        Recording(workspace, command, by=by, verdict=verdict, call_id=call_id) as recording,
    ):
        yield recording.started
        try:
            buffering = buffering_for(command, verdict, deadline)
            execution = workspace.start_command(command, deadline=deadline, buffering=buffering)
        except ShelloError as error:
            end = recording.finish(error.exit_code, note=str(error))
        else:
            with execution:
                for chunk in workspace.interrupt.stopping(execution):
                    recording.write(chunk)
                    yield Printed(chunk)
            note = f"{note}\n{execution.problem}".strip()
            if execution.stopped == "connection":
                note += " Its outcome is unknown: check the state before going on."
            elif execution.stopped:
                note = f"{note}\n{_why_stopped(execution.stopped, verdict, deadline)}".strip()
                if waiting := filter_that_waits(command):
                    note += f" `{waiting}` prints only when its input ends: put `timeout N` first."
            end = recording.finish(execution.exit_code, stopped=execution.stopped, note=note)
        yield end
    workspace.state.run_directory_hooks()
    return end.finished


def deadline_for(verdict: Verdict, wanted: float | None, *, attended: bool) -> float | None:
    """Returns the seconds that a command gets. A change that a person watches has no default."""
    if seconds := capped_timeout(wanted):
        return seconds
    if verdict.changes:
        return None if attended else MAX_SECONDS
    return FOLLOW_SECONDS if verdict.follows else READ_SECONDS


def capped_timeout(timeout: float | None) -> float | None:
    """Returns the timeout, held to `MAX_SECONDS`, or None if none was asked for."""
    return min(timeout, MAX_SECONDS) if timeout and timeout > 0 else None


def _why_stopped(stopped: str, verdict: Verdict, deadline: float | None) -> str:
    cause = f"after {deadline:g} s" if stopped == "deadline" else "by the user"
    if verdict.changes:
        return f"Stopped {cause}. Its outcome is unknown: check the state before going on."
    return f"Stopped {cause}, before it ended. This is the output so far."
