"""/undo: reverses an edit that the model has made."""

import click

from shello.commands.declaration import TextArgument, declare
from shello.edits.files import EditError
from shello.edits.history import open_file, undo, undoable_edits
from shello.errors import UsageError
from shello.paths import abbreviate_home
from shello.repl.session import Session
from shello.text import counted


@declare()
@click.argument("name", cls=TextArgument, metavar="[FILE]", default="")
def undo_command(session: Session, name: str) -> None:
    workspace = session.workspace
    edits = undoable_edits(workspace.log)
    if name:
        try:
            file = open_file(name, workspace.state.cwd, workspace.host)
        except EditError as error:
            raise UsageError(f"Cannot find {name}: {error}.") from None
        edits = [edit for edit in edits if edit.path == file.label]
    if not edits:
        raise UsageError(f"This conversation has no edit{name and f' of {name}'} to undo.")
    with workspace.interrupt.deferred():
        undo(edits[0], workspace.log, workspace.host)
    session.screen.done(
        f"{'Removed' if edits[0].created else 'Restored'} {abbreviate_home(edits[0].path)}"
    )
    if left := undoable_edits(workspace.log):
        next_path = abbreviate_home(left[0].path)
        session.screen.note(
            f"{counted(len(left), 'edit')} left. /undo would next take {next_path}."
        )
