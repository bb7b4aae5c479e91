"""Brings a file of the current host into the cache, for the commands that read outputs."""

import re
import shlex
from collections import deque

from shello.agent.execute import execute
from shello.agent.workspace import Workspace
from shello.conversation.events import CommandFinished
from shello.errors import ShelloError
from shello.text import last_line

_FOR_THE_SHELL = r"(^~/|[*?])"


def fetch_file(name: str, workspace: Workspace) -> str:
    """Runs `cat` there as the user, and returns the cache id. `name` may have wildcards."""
    pieces = re.split(_FOR_THE_SHELL, name)
    path = "".join(
        text if n % 2 or not text else shlex.quote(text) for n, text in enumerate(pieces)
    )
    command = f"cat -- {path}"
    verdict = workspace.authorize_user_command(command)
    deque(execute(command, verdict, workspace, deadline=None, by="user"), maxlen=0)
    finished = workspace.log.last(CommandFinished)
    assert finished
    if not finished.passed:
        ending = deque(workspace.outputs.open(finished.cache_id).chunks(), maxlen=1)
        why = finished.note or last_line(b"".join(ending))
        raise ShelloError(f"Cannot read {name} in {workspace.location}. {why}")
    return finished.cache_id
