"""The paths of Shello's data folder, and helpers that keep its files private."""

import os
from pathlib import Path

from shello.errors import UsageError

CONVERSATION_VARIABLE = "SHELLO_CONVERSATION"  # whose outputs `shello show` reads
STANDALONE = "standalone"  # under which `shello digest` and `shello run` cache theirs
QUERY_PREFIX = "/query "  # before its SQL, as the command of a result in the cache
SOURCE_COMMAND = "shello source"  # how the command of a source's reply starts
TRIAGE_COMMANDS = "shello triage", "shello changes"  # how their results' commands start
NOTE_FOLDERS = ("skills", "runbooks", "notes", "agents", "lessons")


def data_dir() -> Path:
    """Returns the folder that holds all that Shello stores. It may not exist yet."""
    try:
        return Path.home() / ".shello_cli"
    except RuntimeError:
        raise UsageError("This user has no home folder. Set HOME, for Shello's files.") from None


def cache_dir() -> Path:
    return data_dir() / "cache"


def private_dir(*parts: str) -> Path:
    """Returns a folder at or under `data_dir()`, made on first use and closed to others."""
    path = data_dir()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in parts:
        path /= part
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def private_opener(path: str, flags: int) -> int:
    """An opener for `open` that creates files which only the user can read."""
    return os.open(path, flags, 0o600)


def abbreviate_home(path: str) -> str:
    """Returns the path with `~` in place of the home folder."""
    home = str(Path.home())
    return "~" + path[len(home) :] if (path + os.sep).startswith(home + os.sep) else path
