"""The tool that edits or creates a file."""

import shlex
from collections.abc import Iterator
from functools import partial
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
    from shello.edits.files import EditableFile


class EditArguments(Struct):
    path: Annotated[str, Meta(min_length=1)]
    new: str
    old: Annotated[str, Meta(description="Stands once in the file. Empty to make a new file")] = ""


def run(arguments: EditArguments, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    from shello.edits.files import EditError
    from shello.edits.history import open_file
    from shello.edits.host_files import EditCutOff

    if not arguments.path.isprintable():
        raise ToolError("Not edited: the path holds control characters.")
    try:
        file = open_file(arguments.path, workspace.state.cwd, workspace.host)
        yield from _edit(file, arguments, call_id, workspace)
    except EditError as error:
        raise ToolError(f"{arguments.path} was not edited: {error}.") from None
    except EditCutOff as error:
        raise ToolError(str(error)) from None


def _edit(
    file: "EditableFile", arguments: EditArguments, call_id: str, workspace: Workspace
) -> Iterator[Progress]:
    from shello.edits import history
    from shello.edits.files import EditError

    verdict, before = _judge(file, workspace), None

    def authorize(preview: str) -> Iterator[Progress]:
        verb = "Create" if before is None and not arguments.old else "Edit"
        action = f"{verb} {abbreviate_home(file.label)}"
        proposal = Proposal(action, workspace.location, verdict, call_id, preview=preview)
        yield from authorize_call(proposal, workspace)

    try:
        before = file.read()
        change = _compute_edit(file, before, arguments, workspace)
    except EditError as error:
        # Why an edit fails tells of the file's text, which here the model may not just read.
        if verdict.reads_credentials or workspace.guard.gate.decide(verdict) is Action.REFUSE:
            yield from authorize(f"This edit fails. Approve to tell the model that {error}.")
        raise
    yield from authorize(change.preview)
    with workspace.interrupt.deferred():
        edited = history.apply(file, before, change, call_id, workspace.log)
    yield edited


def _judge(file: "EditableFile", workspace: Workspace) -> Verdict:
    """Judges the path as given and where it leads, as the gate cannot follow a host's links."""
    gate, context = workspace.guard.gate, workspace.command_context()
    verdicts = (gate.judge_path(path, context, write=True) for path in (file.named, file.path))
    worst = max(verdicts, key=lambda one: (one.forbidden, one.level, one.reads_credentials))
    return replace(worst, part="", allow_pattern="")


def _compute_edit(
    file: "EditableFile", before: bytes | None, arguments: EditArguments, workspace: Workspace
) -> "FileChange":
    from shello.edits.change import compute_change
    from shello.edits.read_check import check_read

    workspace.masker.learn(workspace.state.env)
    redactor = partial(workspace.masker.stream, f"cat {shlex.quote(file.path)}")
    change = compute_change(before, arguments.old, arguments.new, redactor)
    if arguments.old:
        check_read(file, arguments.old, workspace.conversation.record)
    return change


TOOL = define_tool(
    "edit_file",
    "Replace exact text in a text file, or make a new file. Read the text first, with a "
    "command. The user sees a diff and can undo it. Line ends, mode and owner are kept. "
    "Keep masks out of `old`: secrets cannot be edited.",
    EditArguments,
    run,
    on_demand="change or create a file, with a diff and undo",
)
