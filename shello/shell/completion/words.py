"""Finds the word and the command at the end of an unfinished line, and quotes what is offered."""

import os
import re
from collections.abc import Iterable

from shello.shell.state import ShellState
from shello.shell.user_shell import TabCandidate

QUOTED = r"""\\.?|"(?:[^"\\]|\\.?)*+"?|'[^']*+'?"""  # the last may be left open
SPECIAL = re.compile(r"[^\w@%+:,./-]")
_LEAD = re.compile(r"(?:~\w*/|\$\w+/)?")
_COMMAND_START = re.compile(rf"{QUOTED}|[<>]&|&>|\$\([^()]*+\)|(?P<start>[|&;(`])")
_BEFORE_NAME = re.compile(
    rf"\s*+(?:(?:[{{!]|do|then|else|if|while|[A-Za-z_]\w*+=(?:{QUOTED}|\S)*+)\s++)*+"
)


def last_word(line: str, breaks: str = "|&;()<>") -> str:
    """Returns what follows the last blank, or character of `breaks`, that is not quoted."""
    parts = re.finditer(rf"{QUOTED}|(?P<end>[\s{re.escape(breaks)}])", line)
    return line[max((part.end() for part in parts if part["end"]), default=0) :]


def last_command(line: str) -> str:
    """Returns the simple command that the line ends in, from its name on."""
    starts = (part.end() for part in _COMMAND_START.finditer(line) if part["start"])
    return _BEFORE_NAME.sub("", line[max(starts, default=0) :], count=1)


def split_lead(path: str) -> tuple[str, str]:
    """Returns a leading `~/` or `$NAME/`, which must stay unquoted, and the rest."""
    rest = _LEAD.sub("", path, count=1)
    return path[: len(path) - len(rest)], rest


def resolve(lead: str, rest: str, state: ShellState) -> str:
    """Returns the full path of what `split_lead` has split."""
    start = state.env.get(lead[1:-1], lead) if lead.startswith("$") else os.path.expanduser(lead)
    return os.path.join(state.cwd, start, rest)


def escape(text: str) -> str:
    return SPECIAL.sub(r"\\\g<0>", text)


def distinct(candidates: Iterable[TabCandidate]) -> list[TabCandidate]:
    """Returns each candidate once, without those that hold control characters."""
    return list({one.text: one for one in candidates if one.text.isprintable()}.values())
