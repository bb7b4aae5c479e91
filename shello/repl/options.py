"""The command-line options that the REPL was started with."""

from typing import NamedTuple


class ReplOptions(NamedTuple):
    """`--yolo`, `--resume`, `--model` and a first question, and whether stdin is a terminal."""

    interactive: bool
    yolo: bool = False
    resume: str | None = None
    model: str | None = None
    opening: str = ""
