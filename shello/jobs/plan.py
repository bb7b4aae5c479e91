"""/plan and /execute: has the model write a plan, and runs it a step at a time."""

from collections.abc import Generator, Iterator
from typing import Annotated

from msgspec import Meta, Struct

from shello.agent.loop import Agent
from shello.agent.progress import Announcement, Progress
from shello.agent.tool import ToolError, define_tool
from shello.agent.toolbox import Toolbox
from shello.agent.tools import CORE_TOOLS, run_shell_command
from shello.agent.workspace import Workspace
from shello.conversation import CommandRecord, Log, commands_in
from shello.conversation.events import (
    CommandFinished,
    JobEnded,
    Moved,
    Planned,
    PlanStep,
    Told,
    ToolReturned,
)
from shello.errors import UsageError
from trust import holds_mask

MAX_STEPS = 20
CHECK_SECONDS = 600  # a check may wait for a rollout
PLAN_PROMPT = (
    "The user wants a plan, not a change. Investigate by reading, then call write_plan once, "
    "then say in a few lines what the risks are."
)


class PlanArguments(Struct):
    steps: Annotated[tuple[PlanStep, ...], Meta(min_length=1, max_length=MAX_STEPS)]


def _write(arguments: PlanArguments, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    if not all(step.command.strip() and step.check.strip() for step in arguments.steps):
        raise ToolError("Not saved: every step needs a command and a check.")
    yield workspace.log.append(Planned(arguments.steps))
    yield workspace.log.append(ToolReturned(call_id, "Saved and shown. Nothing has been run."))


WRITE_PLAN = define_tool(
    "write_plan",
    "Save the plan. Each step has its purpose in a few words, one shell command, a read-only "
    "check that exits 0 only if the step worked, and the command that undoes it (or why none can).",
    PlanArguments,
    _write,
)


def write_plan(text: str, workspace: Workspace) -> Generator[Progress, None, object]:
    """Runs a read-only turn in which the model saves a plan."""
    limited = workspace.fork(guard=workspace.guard.read_only())
    agent = Agent(limited, Toolbox(limited, (*CORE_TOOLS, WRITE_PLAN)), instructions=PLAN_PROMPT)
    return (yield from agent.ask(text))


def latest_plan(log: Log) -> Planned:
    plan = log.last(Planned)
    if not (plan and plan.steps):
        raise UsageError("There is no plan to run. Make one with /plan TEXT.")
    return plan


def steps_left(log: Log) -> list[tuple[int, PlanStep]]:
    """Returns the numbered steps of the latest plan whose checks have not passed."""
    past = _past_runs(log)
    numbered = enumerate(latest_plan(log).steps, 1)
    return [(number, step) for number, step in numbered if not _passed(past.get(f"check {number}"))]


def check_same_host(workspace: Workspace) -> None:
    """Raises UsageError if the latest plan was written for another machine than the current one."""
    events = workspace.log.events
    before = events[: events.index(latest_plan(workspace.log))]
    written_on = next((e.host for e in reversed(before) if isinstance(e, Moved)), None)
    if written_on != (workspace.host.address if workspace.host else None):
        where = written_on or "this machine"
        raise UsageError(f"Not run: the plan was written for {where}. Go there first, with /on.")


def plan_for_background(log: Log) -> Planned:
    """Returns the latest plan. Raises UsageError if it has been started here."""
    if "step 1" in _past_runs(log):
        raise UsageError("This plan has been started here. Finish it here, with /execute.")
    return latest_plan(log)


def run_plan(workspace: Workspace) -> Generator[Progress, None, JobEnded]:
    """Runs the steps that are left, and stops at the first that goes wrong."""
    total = len(latest_plan(workspace.log).steps)
    for number, step in steps_left(workspace.log):
        yield Announcement(f"Step {number} of {total}: {step.purpose}")
        before = workspace.log.last(CommandFinished)
        if problem := (yield from _run_step(number, step, workspace)):
            last = workspace.log.last(CommandFinished)  # a step that was refused has no output
            evidence = last.evidence if last and last is not before and not last.passed else None
            workspace.log.append(Told(f"The user ran your plan. Step {number} {problem}", evidence))
            return JobEnded("failed", f"Step {number} {problem}")
    workspace.log.append(Told("The user ran your plan, and every check passes."))
    return JobEnded("done", "Every step is done, and its check passes.")


def _run_step(number: int, step: PlanStep, workspace: Workspace) -> Generator[Progress, None, str]:
    """Runs a step and its check, and returns what went wrong.

    A command that has run, or may have, is only checked.
    """
    undo_hint = f"\nTo undo it: {step.undo}"
    earlier = _past_runs(workspace.log).get(f"step {number}")
    try:
        if earlier is None or (earlier.finished and earlier.finished.failed):
            ran = yield from _run(step.command, f"step {number}", workspace)
            if not ran.passed:
                return f"failed ({ran.status}, {ran.cache_id}).{undo_hint}"
        checked = yield from _run(step.check, f"check {number}", workspace)
    except ToolError as refusal:
        return f"stopped. {refusal}"
    if checked.passed:
        return ""
    return f"did not pass its check ({checked.status}, {checked.cache_id}).{undo_hint}"


def _run(
    command: str, tag: str, workspace: Workspace
) -> Generator[Progress, None, CommandFinished]:
    if holds_mask(command):
        raise ToolError("Its command held a secret, which is not stored.")
    arguments = run_shell_command.CommandArguments(command)
    return (yield from run_shell_command.run(arguments, tag, workspace, read_seconds=CHECK_SECONDS))


def _past_runs(log: Log) -> dict[str, CommandRecord]:
    """Returns the last run of each step and check of the latest plan, by its call id."""
    events = log.events
    since = commands_in(events[events.index(latest_plan(log)) :])
    return {command.started.call_id: command for command in since.values()}


def _passed(command: CommandRecord | None) -> bool:
    return bool(command and command.finished and command.finished.passed)
