"""Checks that a model has read a file as it now is. It reads with commands, so the log tells."""

import fnmatch
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from shello.conversation import CommandRecord, commands_in
from shello.conversation.events import Edited, Event
from shello.conversation.evidence import evidence_shown
from shello.edits.files import EditError

WORD = r"""'([^']*)'|"([^"]*)"|((?:\\ |[^\s'"<>|;&()=])+)"""


def check_read(path: Path, old: str, record: Sequence[Event]) -> None:
    """Raises EditError unless the model has seen a line of `old` since the file last changed."""
    read_at = max(_read_times(path, old, record), default=None)
    if read_at is None:
        raise EditError("you have not read that text there. Print it first, with cat or grep")
    status = path.stat()
    # A copy can carry any modification time, but not the time of the inode's last change.
    changed_at = status.st_mtime if sys.platform == "win32" else status.st_ctime
    if changed_at > read_at:
        raise EditError("it has changed since you read it. Read it again")


def _read_times(path: Path, old: str, record: Sequence[Event]) -> Iterator[float]:
    """Yields when the model edited the file, or a command that names it showed a line of `old`."""
    yield from (e.at for e in record if isinstance(e, Edited) and e.path == str(path))
    wanted = [squeezed for line in old.split("\n") if (squeezed := "".join(line.split()))] or [""]
    commands = commands_in(record)
    shown = defaultdict(list)
    for evidence in evidence_shown(record):
        shown[evidence.cache_id].append(evidence.text)
    for cache_id, texts in shown.items():
        text = "\n".join(texts)
        if cache_id in commands and _names_file(commands[cache_id], text, path):
            squeezed = "".join(text.split())
            if any(line in squeezed for line in wanted):
                yield commands[cache_id].started.at


def _names_file(command: CommandRecord, output: str, path: Path) -> bool:
    """Returns whether a command names the file, or a line of its output does, as in `grep -r`."""
    started, finished = command
    if started.host:
        return False
    words = {"".join(parts).replace("\\ ", " ") for parts in re.findall(WORD, started.command)}
    words.update(re.findall(rf"(?m)^(?:\d+: )?([^:\n]*{re.escape(path.name)})(?::|$)", output))
    folders = {started.cwd, finished.cwd if finished else started.cwd}
    named = (
        os.path.realpath(os.path.join(folder, os.path.expanduser(os.path.expandvars(word))))
        for folder in folders
        for word in words
        if "\0" not in word
    )
    return any(name == str(path) or fnmatch.fnmatch(str(path), name) for name in named)
