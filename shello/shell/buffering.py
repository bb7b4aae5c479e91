"""Makes the filters of a pipeline pass each line on as it comes.

A filter that writes to a pipe holds its output until it has several kilobytes, and loses that when
it is stopped. A write for each line is slower, so it is for commands that may never end.
"""

import contextlib
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING

from shello.processes import private_folder
from shello.shell.detect import ShellProgram

if TYPE_CHECKING:
    from trust import Verdict

SHORT_DEADLINE_SECONDS = 15  # such a command is expected to be stopped

# Programs that write through C's stdio, whose buffering `stdbuf` sets.
_STDIO_FILTERS = (
    "awk gawk nawk sed cut tr uniq head tail nl paste fold expand rev strings xxd od zgrep tcpdump"
)
# Programs with an option of their own, which works where there is no `stdbuf` too.
_LINE_BUFFER_OPTIONS = {
    **dict.fromkeys(["grep", "egrep", "fgrep", "rg"], "--line-buffered"),
    "jq": "--unbuffered",
    "perl": "'-M5;$|=1'",
    "mawk": "-W interactive",  # it holds back its input as well
}
_FILTERS = (*_STDIO_FILTERS.split(), *_LINE_BUFFER_OPTIONS)
_NAMED_FILTER = rf"(?<![\w./-])(?:/[\w./-]+/)?(?:{'|'.join(_FILTERS)})(?![\w./=-])"
_WAITS = r"\b(?:while|until|sleep)\b"
_READS_TO_THE_END = r"\|&?\s*(sort|wc|tac|column|tail(?! +(?:-n *)?\+)|uniq +-\w*c|jq +-\w*s)\b"


class LineBuffering(Enum):
    """Which filters are made to write a line at a time."""

    OFF = auto()
    NAMED = auto()  # the filters that the command's own text names
    ALL = auto()  # those in the scripts that it starts too, by way of PATH


def buffering_for(command: str, verdict: "Verdict", deadline: float | None) -> LineBuffering:
    """Chooses the line buffering by how likely the command is to be stopped.

    `ALL` is not the default because it changes PATH, which a build may record.
    """
    if verdict.follows or (deadline and deadline <= SHORT_DEADLINE_SECONDS):
        return LineBuffering.ALL
    may_run_on = verdict.changes or re.search(_WAITS, command)
    return LineBuffering.NAMED if may_run_on and "|" in command else LineBuffering.OFF


def filter_that_waits(command: str) -> str:
    """Returns a filter of the command that prints only at the end of its input, if it has one."""
    found = re.search(_READS_TO_THE_END, command)
    return found[1] if found else ""


def with_filter_functions(
    command: str, program: ShellProgram, env: Mapping[str, str], buffering: LineBuffering
) -> str:
    """Returns shell code that defines a function for each filter in the command, and runs it."""
    is_wanted = buffering is not LineBuffering.OFF and program.name == "bash"
    names = re.findall(_NAMED_FILTER, command) if is_wanted else []
    functions = "".join(
        f"{name}() {{ {_line_buffered_call(name, path, 'command')}; }}; "
        for name in dict.fromkeys(names)
        if (path := _find(name, env))
    )
    return f"{functions}eval {shlex.quote(command)}"


def portable_filter_functions(command: str, buffering: LineBuffering) -> str:
    """Returns such functions for another machine. Where it has `stdbuf`, its tools are GNU's."""
    names = re.findall(_NAMED_FILTER, command) if buffering is not LineBuffering.OFF else []
    functions = "".join(
        f'{name}() {{ stdbuf -oL {name} {_LINE_BUFFER_OPTIONS.get(name, "")} "$@"; }}; '
        for name in dict.fromkeys(names)
        if "/" not in name
    )
    return functions and f"if command -v stdbuf >/dev/null; then {functions}fi\n"


@contextlib.contextmanager
def path_with_wrappers(env: Mapping[str, str]) -> Iterator[str]:
    """Yields a PATH that starts with a script for each filter. Raises OSError on a full disk."""
    with private_folder() as folder:
        for name in _FILTERS:
            if path := _find(name, env):
                script = Path(folder, name)
                script.write_bytes(
                    os.fsencode(f"#!/bin/sh\n{_line_buffered_call(path, path, 'exec')}\n")
                )
                script.chmod(0o700)
        yield folder + os.pathsep + env.get("PATH", os.defpath)


def _find(name: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(name, path=env.get("PATH"))


def _line_buffered_call(program: str, path: str, runner: str) -> str:
    """Returns shell code that runs the program on "$@", a line at a time."""
    stdbuf = shutil.which("stdbuf")
    start = f"{runner} {shlex.join([stdbuf, '-oL', program] if stdbuf else [program])}"
    is_mawk = Path(path).resolve().name == "mawk"  # Debian's and Ubuntu's `awk`
    option = _LINE_BUFFER_OPTIONS.get("mawk" if is_mawk else Path(path).name, "")
    if is_mawk:  # its option overrides RS, which a program in a file may set too
        return f'case " $*" in *RS*|*" -f"*) {start} "$@";; *) {start} {option} "$@";; esac'
    return f'{start} {option} "$@"'
