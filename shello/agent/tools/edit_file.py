"""The tool that edits or creates a file."""

import os
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from shello.agent.approval import Proposal
from shello.agent.progress import Progress
from shello.agent.tool import ToolError, authorize_call, define_tool
from shello.agent.workspace import Workspace
from shello.paths import abbreviate_home
from trust import Action, Verdict

if TYPE_CHECKING:
    from shello.edits.change import FileChange


class EditArguments(Struct):
    path: Annotated[str, Meta(min_length=1)]
    new: str
    old: Annotated[str, Meta(description="Stands once in the file. Empty to make a new file")] = ""


def run(arguments: EditArguments, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    from shello.edits import history
    from shello.edits.files import EditError

    if workspace.host:
        raise ToolError(
            f"Not edited: this tool cannot reach {workspace.host.name}. Change the file with a "
            "command, after you copy it to a backup there."
        )
    if not arguments.path.isprintable():
        raise ToolError("Not edited: the path holds control characters.")
    named = os.path.join(workspace.state.cwd, os.path.expanduser(arguments.path))
    path = Path(os.path.realpath(named))
    gate = workspace.guard.gate
    verdict = replace(gate.judge_path(named, workspace.command_context(), write=True), part="")
    authorize = partial(_authorize, path, replace(verdict, allow_pattern=""), call_id, workspace)
    try:
        try:
            before, change = _compute_edit(path, arguments, workspace)
        except EditError as error:
            # Why an edit fails tells of the file's text, which here the model may not just read.
            if verdict.reads_credentials or gate.decide(verdict) is Action.REFUSE:
                yield from authorize(f"This edit fails. Approve to tell the model that {error}.")
            raise
        yield from authorize(change.preview)
        with workspace.interrupt.deferred():
            edited = history.apply(path, before, change, call_id, workspace.log)
    except EditError as error:
        raise ToolError(f"{arguments.path} was not edited: {error}.") from None
    yield edited


def _compute_edit(
    path: Path, arguments: EditArguments, workspace: Workspace
) -> "tuple[bytes | None, FileChange]":
    from shello.edits import files
    from shello.edits.change import compute_change
    from shello.edits.read_check import check_read

    before = files.read(path)
    workspace.masker.learn(workspace.state.env)
    redactor = partial(workspace.masker.stream, f"cat {shlex.quote(str(path))}")
    change = compute_change(before, arguments.old, arguments.new, redactor)
    if arguments.old:
        check_read(path, arguments.old, workspace.conversation.record)
    return before, change


def _authorize(
    path: Path, verdict: Verdict, call_id: str, workspace: Workspace, preview: str
) -> Iterator[Progress]:
    action = f"{'Edit' if os.path.exists(path) else 'Create'} {abbreviate_home(str(path))}"
    proposal = Proposal(action, workspace.state.cwd, verdict, call_id, preview=preview)
    yield from authorize_call(proposal, workspace)


TOOL = define_tool(
    "edit_file",
    "Replace exact text in a local text file, or make a new file. Read the text first, with a "
    "command. The user sees a diff and can undo it. Line ends, mode and owner are kept. "
    "Keep masks out of `old`: secrets cannot be edited.",
    EditArguments,
    run,
    on_demand="change or create a file, with a diff and undo",
)
