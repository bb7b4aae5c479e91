"""The `UserShell` protocol, which the REPL uses to run typed commands in any shell."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple, Protocol

from shello.shell.state import ShellState

OutputSink = Callable[[bytes], None]

# What any POSIX shell knows, for use until the user's own has listed its words.
POSIX_WORDS = (
    "! . : [ [[ { alias bg builtin case cd command declare dirs disown echo eval exec exit export"
    " false fg for function hash history if jobs kill local popd printf pushd pwd read readonly"
    " set source test time trap true type typeset ulimit umask unalias unset until wait while"
)

_LONE_CD = re.compile(r"(?i:cd|chdir|pushd|set-location)(?: [^;&|`(\n]*)?")


class RunOptions(NamedTuple):
    """Options for one typed command."""

    history_entry: str = ""  # takes the command's place in the shell's history and hooks
    only_reads: bool = False  # so it may go on for a moment after its pager has quit


DEFAULT_OPTIONS = RunOptions()


class RunResult(NamedTuple):
    """How a typed command ended."""

    exit_code: int
    typeahead: str = ""  # keys that the command never read: for the next prompt, not to be run
    notice: str = ""
    line_open: bool = False  # the output did not end in a newline
    partial: str = ""  # why the sink did not get all of the output
    asked_for_password: bool = False
    was_interactive: bool = False  # it took the whole screen, or read what the user typed


class TabCandidate(NamedTuple):
    """One thing that Tab may type."""

    text: str  # quoted, and with the space or slash that follows it
    replaces: int  # this many characters before the cursor
    label: str
    description: str = ""


class ShellPreferences(NamedTuple):
    """What the user has set in their shell that Shello's prompt follows."""

    history_file: str = ""
    vi_keys: bool = False
    autocd: bool = False


class UserShell(Protocol):
    """The user's own shell. `LiveShell` and `SpawnedShell` implement it."""

    name: str
    dialect: str  # as the gate reads it: bash, powershell or cmd

    def run(
        self, command: str, sink: OutputSink, options: RunOptions = DEFAULT_OPTIONS
    ) -> RunResult:
        """Runs a command on the terminal. `sink` gets a copy of its output, never a key."""

    def vocabulary(self, wait: float = 0) -> frozenset[str]:
        """Returns its aliases, functions, builtins and keywords.

        It waits up to `wait` seconds for the rc files.
        """

    def preferences(self, wait: float = 0) -> ShellPreferences:
        """Returns its settings. It waits up to `wait` seconds for the rc files."""

    def complete(self, line: str) -> list[TabCandidate] | None:
        """Returns what its own Tab offers at the end of the line, or None if it has no rule.

        Any thread may call it. It raises TimeoutError if a rule hangs.
        """

    def expand_aliases(self, command: str) -> str:
        """Returns the command as the shell will read it, for the gate to judge."""

    def is_complete(self, text: str) -> bool:
        """False if the shell would ask for another line."""

    def idle_output(self) -> bytes:
        """Returns what rc files and background jobs have printed since it was last shown."""

    def unfinished_jobs(self) -> str:
        """Returns "stopped" or "running" if the shell would warn of such jobs at `exit`."""

    def close(self) -> None: ...


def directory_gone_message(path: str) -> str:
    return f"The directory {path} is gone. Use cd to move to another."


def check_directory_exists(command: str, state: ShellState) -> RunResult | None:
    """Returns None if the command may run, or its result if `state.cwd` is gone.

    Only a lone `cd` may run then, from the nearest folder left. Any other command would change its
    meaning there.
    """
    nearest = state.nearest_directory()
    if os.path.normpath(state.cwd) == nearest:
        return None
    if not _LONE_CD.fullmatch(command.strip()):
        return RunResult(1, notice=f"Nothing was run. {directory_gone_message(state.cwd)}")
    state.cwd = nearest
    return RunResult(0) if command.split()[1:] == [".."] else None
