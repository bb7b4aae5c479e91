"""Spots a password that was typed at the prompt because nothing had asked for it yet."""

import re

import trust
from shello.repl.routing import operands
from shello.repl.routing.finder import Finder
from shello.repl.routing.reading import Reading

_SHORTEST, _LONGEST = 6, 4096
_SHELL_SYNTAX = re.compile(
    r"(?:[A-Z_][A-Z0-9_]*|[a-z_][a-z0-9_]*|[A-Za-z_]+)\+?=[^=]"  # an assignment
    r"|\.{0,2}/[\w.-]*/|\.{1,2}/|~/|\$[({]|\(\(|>"
)
_MIXED = re.compile(r"[0-9]|[@#$%^&*+=~!;|][A-Za-z]")
# What people type alone on purpose, often as an answer.
_NAME = re.compile(
    r"""
      [a-z0-9]++(?:[-_./:]++[a-z0-9]++)++[?.]*  # a host, a pod, a version, a file
    | [A-Z]++(?:[-_][A-Z0-9]++)++[?.]*          # a ticket, an error code
    | [a-z0-9]++\?++
    | \$[A-Za-z_]++
    | [a-z0-9._-]++@[a-z0-9-]++(?:\.[a-z]++)++
    | https?://[^@]*+
    """,
    re.VERBOSE,
)


def is_password(text: str, reading: Reading, finder: Finder) -> bool:
    """A password can hold any of the shell's punctuation, and so pass for a command."""
    if not _SHORTEST <= len(text) <= _LONGEST or len(text.split()) != 1:
        return False
    is_installed = reading.all_found and finder.kind(reading.program)
    if is_installed or _SHELL_SYNTAX.match(text) or operands.is_well_known(text):
        return False
    is_chosen = text.isascii() and _MIXED.search(text) and not _NAME.fullmatch(text)
    return not finder.is_file(text) and (bool(is_chosen) or trust.looks_like_secret(text))
