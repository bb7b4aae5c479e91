"""Defines `Alert`."""

from typing import NamedTuple


class Alert(NamedTuple):
    """Something that a watch has not met before."""

    line: int  # that shows it, counted over all the runs
    text: str = ""  # a finding; with none, the line is a new kind of error
    is_background: bool = False  # an error that was in the log before the watch began
