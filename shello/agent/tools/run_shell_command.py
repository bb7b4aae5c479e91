"""The tool that runs a shell command."""

from collections.abc import Generator
from typing import Annotated

from msgspec import Meta, Struct

from shello.agent.approval import Proposal
from shello.agent.execute import FOLLOW_SECONDS, READ_SECONDS, capped_timeout, deadline_for, execute
from shello.agent.progress import Progress
from shello.agent.tool import ToolError, authorize_call, define_tool
from shello.agent.workspace import Workspace
from shello.conversation.events import CommandFinished
from trust import Level, Verdict

TIMEOUT_HELP = (
    f"Seconds until it is stopped. Default: {READ_SECONDS} for a read, "
    f"{FOLLOW_SECONDS} to follow, else none"
)


class CommandArguments(Struct):
    command: str
    is_safe: Annotated[bool, Meta(description="true only if it changes nothing")] | None = None
    timeout: Annotated[float, Meta(description=TIMEOUT_HELP)] | None = None


def run(
    arguments: CommandArguments,
    call_id: str,
    workspace: Workspace,
    *,
    read_seconds: float | None = None,
) -> Generator[Progress, None, CommandFinished]:
    """Authorizes the command, and runs it.

    `read_seconds` takes the place of a read's usual deadline, and never stops a change.
    """
    if not arguments.command.strip():
        raise ToolError("Not run: the command is empty.")
    command, verdict = yield from _authorize(arguments, call_id, workspace)
    note = f"The user changed the command to: {command}" if command != arguments.command else ""
    wanted = arguments.timeout or (None if verdict.changes else read_seconds)
    deadline = deadline_for(verdict, wanted, attended=workspace.guard.attended)
    return (
        yield from execute(
            command, verdict, workspace, deadline=deadline, call_id=call_id, note=note
        )
    )


def _authorize(
    arguments: CommandArguments, call_id: str, workspace: Workspace
) -> Generator[Progress, None, tuple[str, Verdict]]:
    """Returns the command that may run: the model's, or the user's edit of it."""
    command = arguments.command
    verdict = workspace.judge(command)
    while True:
        cwd = workspace.location
        proposal = Proposal(
            command,
            cwd,
            verdict,
            call_id,
            arguments.is_safe,
            editable=True,
            deadline=capped_timeout(arguments.timeout),
        )
        authorization = yield from authorize_call(proposal, workspace)
        if not authorization.edited:
            return command, verdict
        command = authorization.edited
        verdict = workspace.judge(command)
        if verdict.level < Level.CRITICAL and not (verdict.production or verdict.forbidden):
            return command, verdict  # an edit is the user's own word


TOOL = define_tool(
    "run_shell_command",
    "Run a shell command. Returns its exit code and a digest of its output, with line numbers. "
    "The whole output is cached.",
    CommandArguments,
    run,
    served_over_mcp=True,
)
