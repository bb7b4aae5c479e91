"""Writes the script that runs one command in a new shell and reports its final state."""

import contextlib
import os
import re
import shlex
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from string import Template
from typing import NamedTuple, Self

from shello.errors import ShelloError
from shello.processes import private_folder
from shello.shell.batch import to_batch_file
from shello.shell.detect import ShellProgram
from shello.shell.scripts import SCRIPTS
from shello.shell.state import ShellState


class _Language(NamedTuple):
    script: str
    quote: Callable[[str], str]
    assign: str
    unset: str


class _ScriptTemplate(Template):
    delimiter = "@@"


def _fish_quote(text: str) -> str:
    return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"


def _powershell_quote(text: str) -> str:
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"  # curly quotes end a string too


_POWERSHELL = _Language(
    "once.ps1",
    _powershell_quote,
    "[Environment]::SetEnvironmentVariable({}, {})",
    "[Environment]::SetEnvironmentVariable({}, [NullString]::Value)",
)
_LANGUAGES = {
    "fish": _Language("once.fish", _fish_quote, "set -gx {} {}", "set -eg {}"),
    "sh": _Language("once.sh", shlex.quote, "command export {}={}", "command unset {}"),
    "pwsh": _POWERSHELL,
    "powershell": _POWERSHELL,
}


class OneShotScript:
    """The temporary files for one command, and the `argv` and `env` that run them.

    The files hold the command and the environment, so they are private and soon removed. `pinned`
    variables are set again after the rc files, which must not undo the user's `export`. `history`
    is the lines typed so far, for fish to list.
    """

    def __init__(
        self,
        program: ShellProgram,
        command: str,
        start: ShellState,
        *,
        pinned: Collection[str] = (),
        history: Sequence[str] = (),
        interactive: bool = False,
        rc_files: bool = False,
    ) -> None:
        self._program = program
        self._history = history
        self._cleanup = contextlib.ExitStack()
        self.argv: str | list[str]
        self.env: dict[str, str] = {}  # to be added to the shell's own
        try:
            folder = Path(self._cleanup.enter_context(private_folder()))
            self._report = folder / "report"
            if program.name == "cmd":
                self.argv = self._write_batch(folder, command, start)
            else:
                script = self._write_script(folder, command, start, pinned)
                self.argv = [program.path, *self._options(script, interactive, rc_files)]
        except OSError as error:
            self.__exit__()
            raise ShelloError(
                f"{program.name} needs a temporary file to run in: {error}"
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def report(self) -> ShellState | None:
        """Returns the shell's final state, or None if it was killed or ran `exec`."""
        try:
            raw = self._report.read_bytes()
        except OSError:
            return None
        if self._program.name == "cmd":
            records = raw.decode("utf-16-le", "replace").split("\r\n")
        else:
            records = raw.decode(errors="surrogateescape").split("\0")
        if records[-2:] != ["end", ""]:
            return None
        cwd, *variables = records[:-2]
        normalise = str.upper if os.name == "nt" else str  # as `os.environ` does
        pairs = (variable.partition("=") for variable in variables)
        env = {
            normalise(name): value
            for name, _, value in pairs
            if name and "__shello" not in name.lower()
        }
        return ShellState(cwd, env)

    def _write_script(
        self, folder: Path, command: str, start: ShellState, pinned: Collection[str]
    ) -> Path:
        language = _LANGUAGES[self._program.name]
        quote = language.quote
        assignments = (
            language.assign.format(quote(name), quote(start.env[name]))
            if name in start.env
            else language.unset.format(quote(name))
            for name in pinned
        )
        text = _ScriptTemplate((SCRIPTS / language.script).read_text()).substitute(
            settings="\n".join(assignments),
            cwd=quote(start.cwd),
            command=quote(command),
            history=" ".join(map(quote, reversed(self._history))),
            report=quote(str(self._report)),
        )
        script = folder / language.script
        script.write_bytes(text.encode(errors="surrogateescape"))
        return script

    def _options(self, script: Path, interactive: bool, rc_files: bool) -> list[str]:
        if self._program.name == "fish":  # interactive, as most of a config.fish asks for that
            prepare = f"source {_fish_quote(str(script))}"
            return ["--interactive", "--init-command", prepare, "-c", "eval $__shello_command"]
        if self._program.name == "sh":
            return [str(script)]
        # Not -File, which the execution policy may refuse. The user's own scripts still obey it.
        read = f"[IO.File]::ReadAllText({_powershell_quote(str(script))})"
        return [
            *([] if rc_files else ["-NoProfile"]),
            *([] if interactive else ["-NonInteractive"]),
            "-Command",
            f". ([ScriptBlock]::Create({read}))",
        ]

    def _write_batch(self, folder: Path, command: str, start: ShellState) -> str:
        text, self.env = to_batch_file(command, start.env)
        command_file, report_file = folder / "command.cmd", folder / "report.cmd"
        command_file.write_text(text, newline="\r\n")
        report_file.write_text((SCRIPTS / report_file.name).read_text(), newline="\r\n")
        # Two files, as a batch file that runs another (npm is one) never gets control back.
        return f'"{self._program.path}" /d /s /c ""{command_file}"&"{report_file}""'
