"""Reads the lines of a script that is piped in."""

import sys
from collections.abc import Container


class Script:
    def __init__(self) -> None:
        self.is_abandoned = False  # no more of it is read
        self._waiting = ""

    def next_line(self) -> str:
        """Returns the next line with its newline, or "" at the end."""
        if self.is_abandoned:
            return ""
        line, self._waiting = self._waiting or sys.stdin.readline(), ""
        return line

    def next_line_among(self, answers: Container[str]) -> str:
        """Returns the next line, in lower case, if it is one of these. Any other stays unread."""
        line = self.next_line()
        if line.strip().lower() in answers:
            return line.strip().lower()
        self._waiting = line
        return ""
