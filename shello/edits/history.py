"""Makes edits so that they can be undone, and undoes them."""

import os
from hashlib import sha256

from shello.conversation import Log, backups
from shello.conversation.events import Edited, Told, Undone
from shello.edits.change import FileChange
from shello.edits.files import EditableFile, EditError, LocalFile
from shello.edits.host_files import HostFile
from shello.errors import ShelloError
from shello.remote.host import RemoteHost


def open_file(name: str, cwd: str, host: RemoteHost | None) -> EditableFile:
    """Returns the file of that name, on the host if there is one. Raises EditError."""
    return HostFile(host, name) if host else LocalFile(os.path.join(cwd, os.path.expanduser(name)))


def apply(
    file: EditableFile, before: bytes | None, change: FileChange, call_id: str, log: Log
) -> Edited:
    """Backs up the file, writes the change, and logs it."""
    conversation = log.conversation
    number = 1 + sum(isinstance(event, Edited) for event in conversation.record)
    backup = backups.Backup(os.fsencode(file.path), before, sha256(change.content).digest())
    backups.save(conversation.id, number, backup)
    file.replace_if_unchanged(before, change.content)
    return log.append(Edited(number, file.label, change.diff, before is None, call_id, file.host))


def undoable_edits(log: Log) -> list[Edited]:
    """Returns the edits that have not been undone, newest first."""
    undone = {event.number for event in log.of(Undone)}
    return [event for event in log.of(Edited) if event.number not in undone]


def undo(edit: Edited, log: Log, host: RemoteHost | None) -> None:
    """Restores a file from its backup, unless it has changed again since the edit."""
    if edit.host != (host.name if host else ""):
        where = edit.host or "this machine"
        raise ShelloError(f"The last edit is of {edit.path}, on {where}. Go there first, with /on.")
    backup = backups.load(log.conversation.id, edit.number)
    path = os.fsdecode(backup.path)
    try:
        file = open_file(path, "", host)
        if file.path != path:
            raise EditError("a link now leads from there to another file")
        now = file.read()
        if now != backup.before:  # else someone has put it back already
            if now is None or sha256(now).digest() != backup.after_hash:
                raise EditError("it has changed again since the edit, and that would be lost")
            file.replace_if_unchanged(now, backup.before)
    except EditError as error:
        raise ShelloError(f"{path} is left as it is: {error}.") from None
    log.append(Undone(edit.number, edit.path))
    state = "is gone again" if edit.created else "is as it was before it"
    log.append(Told(f"The user undid your latest edit of {edit.path}. The file {state}."))
