"""Where Shello keeps what it stores."""

from pathlib import Path


def data_dir() -> Path:
    """The folder that holds everything. It may not exist yet."""
    return Path.home() / ".shello_cli"


def private_dir(*parts: str) -> Path:
    """A folder at or under `data_dir()`, made on first use and closed to other users."""
    path = data_dir()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in parts:
        path /= part
        path.mkdir(mode=0o700, exist_ok=True)
    return path
