"""The lines that Shello sends to a live bash or zsh, and the reports that come back. No I/O.

Each is one line for the shell's own top level. Inside a `while read` loop, a signal from the
keyboard or the user's own `break` would end the loop too.
"""

import os
import re
from typing import NamedTuple

from shello.shell.state import Changes

RC_LOADED = 1  # the serial of the second mark; the first says that the hooks are installed

OPTIONS = {
    "bash": ["--norc", "--noediting", "-i"],
    "zsh": ["--no-rcs", "--no-zle", "--hist-ignore-space", "-i", "-s"],
}

_SOURCE = "if [ -r {0} ]; then . {0}; fi"
_RC_FILES = {
    "bash": ["/etc/bash.bashrc", "/etc/bash/bashrc", "~/.bashrc"],
    "zsh": [
        '"${ZDOTDIR:-$HOME}"/.zshenv',
        "/etc/zshrc",
        "/etc/zsh/zshrc",
        '"${ZDOTDIR:-$HOME}"/.zshrc',
    ],
}
# zsh undoes a change to these options when a function returns, so hooks cannot make it.
_END = {
    "bash": "{ __shello_end; } 2>/dev/null",
    "zsh": "{ __shello_end; [[ -o xtrace ]] && __shello_flags=x;"
    " \\builtin unsetopt xtrace zle prompt_sp prompt_cr correct correct_all; } 2>/dev/null",
}
_RESUME = {
    "bash": "",
    "zsh": "[[ -n $__shello_flags ]] && __shello_flags= && \\builtin set -x; ",
}
_RESTORE_LAST = '__shello_resume "$__shello_word" && \\builtin : "$__shello_word"'
# In zsh a group resets $_, so there the trace is hidden by an expansion that turns it off.
_REMEMBER_LAST = {
    "bash": '{ __shello_remember "$?" "$_"; } 2>/dev/null',
    "zsh": '__shello_remember "$?" "$_" ${options[xtrace]} ${options[xtrace]::=off}',
}
_MAY_SWALLOW_A_LINE = re.compile(r"<<|(?:\||&&|\\)\s*+(?:#.*+\s*+)*+\Z")
_UNSAFE = re.compile(rb"[^\w ./,:=+-]")
_NAME = re.compile(r"(?!__shello_)[A-Za-z_]\w*", re.ASCII)


class Report(NamedTuple):
    version: str
    cwd: str
    words: str  # a line each
    aliases: str  # as the `alias` builtin lists them
    env: dict[str, str]


class Wrapper(NamedTuple):
    shell: str
    nonce: str
    keyboard: str  # the path that commands read
    screen: str  # the path that marks go to, whatever `exec >` has done

    def install(self, hooks: str) -> str:
        settings = f"__shello_nonce={self.nonce} __shello_screen={quote(self.screen)}"
        return f" {settings}; eval {quote(hooks)}; {_END[self.shell]}\n"

    def load(self, rc_files: bool) -> str:
        paths = _RC_FILES[self.shell] if rc_files else []
        sources = "".join(f"{_SOURCE.format(path)} <>{self.keyboard}; " for path in paths)
        return f" __shello_load; {sources}__shello_loaded; {_END[self.shell]}\n"

    def run(self, serial: int, command: str, changes: Changes, cwd: str, version: str) -> str:
        """`changes`, and `cwd` unless it is empty, bring the shell up to date first."""
        text = f"{{ {_RESUME[self.shell]}{_RESTORE_LAST}; }} 2>/dev/null; {command}"
        if not _MAY_SWALLOW_A_LINE.search(command):
            text += f"\n{_REMEMBER_LAST[self.shell]}"  # outside `eval`, $_ is the wrapper itself
        line = f"\\builtin eval {quote(text)} <>{self.keyboard}"
        if self.shell == "bash" and version.startswith("3."):
            line = f"for __shello_once in 1; do {line}; done"  # or Ctrl-C in `a; b` goes on to b
        if cwd:
            line = f"if \\builtin cd -- {quote(cwd)}; then {line}; else __shello_status=1; fi"
        exports = "".join(_assignment(name, value) for name, value in changes.items())
        begin = f"{{ {exports}__shello_begin {serial}; }} 2>/dev/null"
        # In braces, so that what is left of an interrupted line is an error, and cannot run.
        return f" {{ {begin} && {line}; }}; {_END[self.shell]}\n"

    def ping(self, serial: int) -> str:
        """Starts with a blank line, as zsh drops one after Ctrl-C."""
        status = "__shello_status=${__shello_status-$__shello_code}"
        return f"\n {{ __shello_serial={serial} {status}; }} 2>/dev/null; {_END[self.shell]}\n"

    def last_report(self, received: bytes) -> tuple[Report | None, bytes]:
        """The newest whole report, and what follows it. Ctrl-C can cut a report short."""
        before, end, rest = received.rpartition(f"\0{self.nonce}>\0".encode())
        if not end:
            return None, received
        body = before.rpartition(f"\0{self.nonce}<\0".encode())[2]
        version, cwd, words, aliases, *variables = os.fsdecode(body).split("\0")
        env = {name: value for name, _, value in (item.partition("=") for item in variables)}
        return Report(version, cwd, words, aliases, env), rest


def shareable(changes: Changes) -> Changes:
    """A shell passes a name such as `java.home` on to programs, but cannot list or set it."""
    return {name: value for name, value in changes.items() if _NAME.fullmatch(name)}


def quote(text: str) -> str:
    """Plain ASCII on one line, so that no locale, alias or history expansion can change it."""
    escaped = _UNSAFE.sub(lambda byte: b"\\x%02x" % byte[0][0], os.fsencode(text.replace("\0", "")))
    return f"$'{escaped.decode()}'"


def _assignment(name: str, value: str | None) -> str:
    # In an `eval`, because assigning to a read-only name abandons the rest of the line.
    change = f"unset {name}" if value is None else f"export {name}={quote(value)}"
    return f"\\builtin eval {quote(change)}; "
