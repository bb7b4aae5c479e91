"""Checks that a model has read a file as it now is. It reads with commands, so the log tells."""

import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from shello.conversation import CommandRecord, commands_in
from shello.conversation.events import Edited, Event
from shello.conversation.evidence import evidence_shown
from shello.edits.files import EditableFile, EditError

WORD = r"""'([^']*)'|"([^"]*)"|((?:\\ |[^\s'"<>|;&()=])+)"""


def check_read(file: EditableFile, old: str, record: Sequence[Event]) -> None:
    """Raises EditError unless the model has seen a line of `old` since the file last changed."""
    read_at = max(_read_times(file, old, record), default=None)
    if read_at is None:
        raise EditError("you have not read that text there. Print it first, with cat or grep")
    if file.changed_at() > read_at:
        raise EditError("it has changed since you read it. Read it again")


def _read_times(file: EditableFile, old: str, record: Sequence[Event]) -> Iterator[float]:
    """Yields when the model edited the file, or a command that names it showed a line of `old`."""
    yield from (e.at for e in record if isinstance(e, Edited) and e.path == file.label)
    wanted = [squeezed for line in old.split("\n") if (squeezed := "".join(line.split()))] or [""]
    commands = commands_in(record)
    shown = defaultdict(list)
    for evidence in evidence_shown(record):
        shown[evidence.cache_id].append(evidence.text)
    for cache_id, texts in shown.items():
        text = "\n".join(texts)
        if cache_id in commands and _names_file(commands[cache_id], text, file):
            squeezed = "".join(text.split())
            if any(line in squeezed for line in wanted):
                yield commands[cache_id].started.at


def _names_file(command: CommandRecord, output: str, file: EditableFile) -> bool:
    """Returns whether a command names the file, or a line of its output does, as in `grep -r`."""
    started, finished = command
    if started.host != file.host:
        return False
    words = {"".join(parts).replace("\\ ", " ") for parts in re.findall(WORD, started.command)}
    words.update(
        re.findall(
            rf"(?m)^(?:\d+: )?([^:\n]*{re.escape(os.path.basename(file.path))})(?::|$)", output
        )
    )
    folders = {started.cwd, finished.cwd if finished else started.cwd}
    named = (file.resolve(folder, word) for folder in folders for word in words if "\0" not in word)
    paths = {file.path, file.named}
    return any(name == path or fnmatch.fnmatch(path, name) for name in named for path in paths)
