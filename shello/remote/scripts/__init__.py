"""The POSIX shell code that runs on a host, and the quoting that gets it there.

`start.sh` starts the user's shell, `hooks.sh` makes that take requests and report, and `once.sh`
runs one of the model's commands. `file.sh` is such a command, which reads or writes a file.
"""

import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

_UNSAFE = re.compile(rb"[^ -~]|[\\'!]")


def script(name: str, **variables: str) -> str:
    """Returns a script without its comments, after a `__shello_NAME=value` for each variable."""
    settings = (f"__shello_{key}={shlex.quote(value)}\n" for key, value in variables.items())
    text = Path(__file__).with_name(name).read_text()
    return "".join(settings) + re.sub(r"(?m)^ *(#.*\n)?", "", text)


def escaped(code: str | bytes) -> str:
    """Returns code as one line of ASCII for `printf %b`, which no terminal or shell alters."""
    return _UNSAFE.sub(lambda byte: b"\\0%03o" % byte[0][0], os.fsencode(code)).decode()


def exports(changes: Mapping[str, str | None]) -> str:
    """Returns code that sets variables, or with None unsets them. A read-only one is left."""
    commands = (
        f"command unset {name}" if value is None else f"command export {name}={shlex.quote(value)}"
        for name, value in changes.items()
    )
    return "".join(f"{command} 2>/dev/null\n" for command in commands)
