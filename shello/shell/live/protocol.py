"""Builds the lines that Shello sends to a live bash or zsh, and parses its reports. No I/O.

Each is one line for the shell's own top level. Inside a `while read` loop, a signal from the
keyboard or the user's own `break` would end the loop too.
"""

import os
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from shello.shell.state import EnvChanges
from shello.shell.user_shell import ShellPreferences

RC_LOADED = 1  # the serial of the second mark; the first says that the hooks are installed

_QUIET = ">/dev/null 2>&1"
_MAY_SWALLOW_A_LINE = re.compile(r"(?:\||&&|\\)\s*+(?:#.*+\s*+)*+\Z")
_CHANGES_PARSING = re.compile(r"(?:\b(?:alias|shopt|source)|(?<!\S)\.) .*\n")
_UNSAFE = re.compile(rb"[^\w ./,:=+-]")
_NAME = re.compile(r"(?!__shello_)[A-Za-z_]\w*", re.ASCII)


class ShellReport(NamedTuple):
    """The shell's state, as it reports it after each line."""

    version: str
    cwd: str
    words: str  # a line each
    aliases: str  # as the `alias` builtin lists them
    running_jobs: str  # their process ids, if the shell is set to warn of them at `exit`
    env: dict[str, str]
    preferences: ShellPreferences = ShellPreferences()
    word_breaks: str = ""  # bash's COMP_WORDBREAKS


class ShellProtocol(ABC):
    """Builds the lines for one kind of shell. They call the functions in `scripts/hooks.*`.

    `keyboard` is the path that commands read, and `screen` the one that marks go to, whatever `exec
    >` has done. What hooks print on `hook_screen` is shown and never kept.
    """

    options: tuple[str, ...]
    rc_files: tuple[str, ...]
    _REPORT = ""  # what ends a line with a report, if the shell's prompt hook does not

    def __init__(self, nonce: str, keyboard: str, screen: str, hook_screen: str) -> None:
        self.nonce = nonce
        self._keyboard = keyboard
        # With no terminal, stdout is for the commands' own output.
        aside = f" >>{hook_screen} 2>&1" if keyboard == os.devnull else ""
        self._for_hooks = f"<>{keyboard}{aside}"
        self._variables = {"nonce": nonce, "screen": screen, "hook_screen": hook_screen}

    def install(self, hooks: str, history_file: str) -> str:
        """Returns the first line, which defines the hook functions. `history_file` is inherited."""
        self._variables["history_file"] = history_file
        settings = " ".join(f"__shello_{k}={quote(v)}" for k, v in self._variables.items())
        return f" {settings}; eval {quote(hooks)}; {self._end()}\n"

    def load(self, rc_files: bool) -> str:
        """Returns the second line, which sources the rc files if they are wanted."""
        paths = self.rc_files if rc_files else ()
        return self._line(f"__shello_enter {RC_LOADED} {quote('')}", self._source(paths))

    def move(self, serial: int, cwd: str, changes: EnvChanges) -> str:
        """Returns a line that changes the directory, and so runs the hooks that follow a `cd`."""
        entry = quote(f"cd {shlex.quote(cwd)}")
        move = f"__shello_move {serial} {entry} {quote(cwd)} {self._for_hooks}"
        return self._line(f"{_exports(changes)}{move}", "__shello_=")

    def run(self, serial: int, command: str, entry: str, changes: EnvChanges, version: str) -> str:
        """Returns a line that applies `changes` and runs the command.

        `entry` stands for the command in the history and in hooks.
        """
        begin = f"{_exports(changes)}__shello_begin {serial} {quote(entry)} {self._for_hooks}"
        return self._line(begin, self._evaluate(command, version))

    def call(self, serial: int, function: str, arguments: Sequence[str]) -> str:
        """Returns a line that calls one of Shello's functions unseen, and runs no hook."""
        words = " ".join([f"__shello_{function}", *map(quote, arguments)])
        return f" {{ {words} </dev/null; __shello_serial={serial}{self._REPORT}; }} {_QUIET}\n"

    @abstractmethod
    def ping(self, serial: int) -> str:
        """Returns a line that only reports."""

    @abstractmethod
    def _line(self, begin: str, body: str) -> str:
        """Returns a whole line, in braces, so that an interrupted one cannot run in part."""

    @abstractmethod
    def _end(self) -> str:
        """Returns the code that marks the end, runs the user's prompt hooks, and reports."""

    @abstractmethod
    def _source(self, paths: Sequence[str]) -> str: ...

    @abstractmethod
    def _evaluate(self, command: str, version: str) -> str:
        """Returns an `eval` of the command that takes up the last one's $?, and saves its own."""

    def last_report(self, received: bytes) -> tuple[ShellReport | None, bytes]:
        """Returns the newest whole report, and the bytes after it. Ctrl-C can cut one short."""
        before, end, rest = received.rpartition(f"\0{self.nonce}>\0".encode())
        if not end:
            return None, received
        body = before.rpartition(f"\0{self.nonce}<\0".encode())[2]
        version, cwd, words, aliases, jobs, *fields = os.fsdecode(body).split("\0")
        history_file, keymap, autocd, word_breaks, *variables = fields
        preferences = ShellPreferences(history_file, "vi" in keymap, autocd == "on")
        env = {name: value for name, _, value in (item.partition("=") for item in variables)}
        return ShellReport(version, cwd, words, aliases, jobs, env, preferences, word_breaks), rest


class BashProtocol(ShellProtocol):
    options = ("--norc", "--noediting", "-i")
    rc_files = ("/etc/bash.bashrc", "/etc/bash/bashrc", "~/.bashrc")

    _SAVE = f'{{ __shello_state=("$?" "$_" "${{PIPESTATUS[@]}}"); }} {_QUIET}'
    _REPORT = "; __shello_report && __shello_="
    _OPTIONS_OFF = '__shello_flags+=("$-"); __shello_= \\builtin set +aeuvxET'
    # A function cannot see the trap. A write to /dev/full tells whether one is set, with no fork.
    _LIST_TRAP = "__shello_= \\builtin trap -p DEBUG"
    _IF_TRAPPED = f"{_LIST_TRAP} >/dev/full ||" if os.path.exists("/dev/full") else ""
    _PAUSE = f'{{ {_OPTIONS_OFF}; {_IF_TRAPPED} __shello_guard "$({_LIST_TRAP})"; }} {_QUIET}'

    def install(self, hooks: str, history_file: str) -> str:
        self._variables["pause"] = self._PAUSE
        return super().install(hooks, history_file)

    def ping(self, serial: int) -> str:
        ping = f'__shello_ping {serial} "$__shello_status" && __shello_='
        return f" {{ __shello_status=$?; {self._PAUSE}; {ping}; }} {_QUIET}\n"

    def _line(self, begin: str, body: str) -> str:
        return f" {{ {{ {self._OPTIONS_OFF}; }} {_QUIET}; {begin}; {body}; {self._end()}; }}\n"

    def _end(self) -> str:
        hooks = f'\\builtin eval "$__shello_hook_code" {self._for_hooks}'
        report = f"{{ __shello_report && __shello_=; }} {_QUIET}"
        return f"{self._PAUSE}; __shello_stop; {hooks}; {report}"

    def _source(self, paths: Sequence[str]) -> str:
        source = f"\\builtin . {{}} <>{self._keyboard}"
        steps = [
            f"if [[ -r {path} && __shello_ ]]; then __shello_= {source.format(path)} ||"
            f" {{ __shello_=; }} {_QUIET}; {self._PAUSE}; fi"
            for path in paths
        ]
        return "; ".join([*steps, "__shello_loaded"])

    def _evaluate(self, command: str, version: str) -> str:
        # bash reads a compound command whole, so `set -v` cannot echo the line that saves. Two
        # kinds are nested, so that a stray `}` or `;;` is still an error.
        before, after = "case __shello_ in *) { ", f"\n\n}} ;; esac; {self._SAVE}"
        if _CHANGES_PARSING.search(command) and not _is_open(command):
            before, after = "", f"\n{self._SAVE}"
        text = f'{quote(before)}"$__shello_resume"{quote(f" {_QUIET}; {command}{after}")}'
        # Behind `builtin`, `||` does not turn `set -e` and the ERR trap off inside.
        code = f"\\builtin eval {text} <>{self._keyboard} || {self._SAVE}"
        if version.startswith("3."):
            return f"for __shello_once in 1; do {code}; done"  # or Ctrl-C in `a; b` goes on to b
        return code


class ZshProtocol(ShellProtocol):
    options = ("--no-rcs", "--no-zle", "--hist-ignore-space", "-i", "-s")
    rc_files = (
        '"${ZDOTDIR:-$HOME}"/.zshenv',
        "/etc/zshrc",
        "/etc/zsh/zshrc",
        '"${ZDOTDIR:-$HOME}"/.zshrc',
    )

    # A group would reset $_, so the trace of this is hidden by an expansion that turns it off.
    _SAVE = (
        '__shello_save "$?" "$_" "${options[xtrace]}" "${options[xtrace]::=off}" "${pipestatus[@]}"'
    )
    _PAUSE = '__shello_note_options; __shello_= \\builtin unsetopt "${__shello_paused[@]}"'

    def install(self, hooks: str, history_file: str) -> str:
        self._variables["hook_redirections"] = self._for_hooks
        return super().install(hooks, history_file)

    def ping(self, serial: int) -> str:
        """Starts with a blank line, as zsh drops one after Ctrl-C."""
        return f"\n {self._end()}; __shello_serial={serial}\n"

    def _line(self, begin: str, body: str) -> str:
        return f" {{ {begin}; {body}; }} always {{ {self._end()}; }}\n"

    def _end(self) -> str:
        ours = "hist_ignore_space no_zle no_prompt_sp no_prompt_cr no_correct no_correct_all"
        return (
            f"{{ __shello_cut=($?); {self._PAUSE}; __shello_= \\builtin setopt {ours};"
            f' __shello_stop "${{__shello_cut[@]}}"; }} {_QUIET}'
        )

    def _source(self, paths: Sequence[str]) -> str:
        # One sublist, since a DEBUG trap that the file has set would fire for the next.
        pause = f"{{ {self._PAUSE}; __shello_guard; }} {_QUIET}"
        steps = [
            f"[[ -r {path} ]] && __shello_= \\builtin . {path} <>{self._keyboard} && {pause}"
            f" || {pause}"
            for path in paths
        ]
        return "; ".join([*steps, "__shello_loaded; __shello_phase=saved"])

    def _evaluate(self, command: str, version: str) -> str:
        save = "" if _is_open(command) else f"\n{self._SAVE}"
        return f'\\builtin eval "$__shello_resume"{quote(f"; {command}{save}")} <>{self._keyboard}'


PROTOCOLS: dict[str, type[ShellProtocol]] = {"bash": BashProtocol, "zsh": ZshProtocol}


def shareable(changes: EnvChanges) -> EnvChanges:
    """Returns the changes that a shell can make. It cannot set a name such as `java.home`."""
    return {name: value for name, value in changes.items() if _NAME.fullmatch(name)}


def without_echoed_hook(output: bytes) -> bytes:
    """Removes the lines of Shello's that bash echoes after Ctrl-C, when `set -v` is on."""
    return re.sub(rb" ?\{ __shello_(?:interrupted |status=).*\n", b"", output)


def quote(text: str) -> str:
    """Quotes text as one line of ASCII, which no locale, alias or history expansion changes."""
    escaped = _UNSAFE.sub(lambda byte: b"\\x%02x" % byte[0][0], os.fsencode(text.replace("\0", "")))
    return f"$'{escaped.decode()}'"


def _exports(changes: EnvChanges) -> str:
    # One at a time, because assigning to a read-only name abandons the rest.
    commands = (
        f"builtin unset {name}" if value is None else f"builtin export {name}={quote(value)}"
        for name, value in changes.items()
    )
    return "".join(f"__shello_export {quote(command)}; " for command in commands)


def _is_open(command: str) -> bool:
    """Whether a line after the command would be read as a part of it."""
    from commandline.tokens import has_open_heredoc  # not before the first prompt

    return bool(_MAY_SWALLOW_A_LINE.search(command)) or has_open_heredoc(command)
