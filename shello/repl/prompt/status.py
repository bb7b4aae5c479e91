"""What the prompt tells of the session."""

from typing import NamedTuple


class Status(NamedTuple):
    exit_code: int = 0
    model: str = ""
    mode: str = ""
    answering: bool = False  # the model's last message asked something
