"""Runs typed commands in one long-lived shell on a host, and connects again after a loss."""

import re
import shlex

from shello.errors import ShelloError
from shello.remote.execution import UNREACHABLE
from shello.remote.host import RemoteHost
from shello.remote.process import RemoteProcess
from shello.remote.scripts import exports
from shello.shell import model_shell, syntax
from shello.shell.aliases import expand, parse_aliases
from shello.shell.live.protocol import shareable
from shello.shell.live.shell import EDITING_MODE
from shello.shell.state import changes_between
from shello.shell.terminal import real_terminal
from shello.shell.terminal.stream import keys_as_text
from shello.shell.terminal.transcript import INTERRUPTED
from shello.shell.user_shell import (
    DEFAULT_OPTIONS,
    OutputSink,
    RunOptions,
    RunResult,
    ShellPreferences,
    TabCandidate,
)
from shello.text import last_line

CUT_OFF = "the connection ended before the command did"

_PASSWORD_PROMPT = re.compile(rb"(?i)pass(word|phrase)[^\n]*: *\Z")
_OF_ONE_LOGIN = re.compile(r"SSH_\w+|XDG_SESSION_\w+|GPG_TTY|HOSTNAME")
_INTERRUPT_CODE = 130


class RemoteShell:
    """A `UserShell` on a host. It keeps the `RemoteHost` in step with what that shell reports."""

    name = "bash"
    dialect = "bash"

    def __init__(self, host: RemoteHost, *, interactive: bool) -> None:
        self.host = host
        self._interactive = interactive
        self._process: RemoteProcess | None = None
        self._rc_files = "interactive" if host.address.is_pod else "login"  # as each would
        self._login_env: dict[str, str] = {}
        self._aliases = ""

    @property
    def is_connected(self) -> bool:
        return bool(self._process and self._process.exit_code is None)

    @property
    def has_dropped(self) -> bool:
        """Whether the connection has ended, and nobody has been told."""
        process = self._process
        return bool(process and process.exit_code is not None)

    def connect(self) -> str:
        """Logs in, and restores the user's variables. Returns a notice, or raises ShelloError."""
        self.close()
        host, notice = self.host, ""
        process = self._log_in()
        if not process:
            self._rc_files = ""
            notice = f"The start-up files on {host.name} did not finish, so they are left out."
            process = self._log_in()
        if not process:
            raise ShelloError(f"The shell on {host.name} does not start.")
        changes = shareable(changes_between(self._login_env, host.env))
        self._login_env = _variables_in(process.report)
        if kept := {k: v for k, v in changes.items() if not _OF_ONE_LOGIN.fullmatch(k)}:
            with process.attached():
                process.run(exports(kept), "", None)
        self._apply_report(process.report, host.cwd)
        return notice

    def check_connection(self) -> str:
        """Returns a notice, once, if the connection has ended since the last command."""
        if not self.has_dropped:
            return ""
        self.close()
        return f"The connection to {self.host.name} was lost. {self._what_next}"

    def run(
        self, command: str, sink: OutputSink, options: RunOptions = DEFAULT_OPTIONS
    ) -> RunResult:
        if EDITING_MODE.fullmatch(command):  # bash crashes if `eval` turns line editing on
            return RunResult(0, notice="Lines are edited on your own machine. Set that there.")
        try:
            return self._run(command, sink, options)
        except BaseException:  # the command is still running, and no one is left to relay it
            self.close()
            raise

    def vocabulary(self, wait: float = 0) -> frozenset[str]:
        return self.host.programs

    def preferences(self, wait: float = 0) -> ShellPreferences:
        return ShellPreferences()

    def complete(self, line: str) -> list[TabCandidate] | None:
        return None

    def expand_aliases(self, command: str) -> str:
        return expand(command, parse_aliases(self._aliases))

    def is_complete(self, text: str) -> bool:
        return syntax.is_complete(text, model_shell(self.host.local))

    def idle_output(self) -> bytes:
        return self._process.idle_output() if self._process and self.is_connected else b""

    def unfinished_jobs(self) -> str:
        return ""

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    @property
    def _what_next(self) -> str:
        return "The next command connects again; /on alone comes back to this machine."

    def _log_in(self) -> RemoteProcess | None:
        """Returns a shell that is ready, or None if its start-up files kept it from that."""
        name = self.host.name
        try:
            process = RemoteProcess(
                self.host, interactive=self._interactive, rc_files=self._rc_files
            )
        except OSError as error:
            raise ShelloError(f"Cannot run {error.filename}: {error.strerror}.") from error
        self._process, is_ready = process, False
        try:
            with process.attached():
                is_ready = process.log_in()
                if process.relay.last_line.is_open:
                    real_terminal.show(b"\r\n")
        finally:
            if not is_ready:
                self.close()
        if not process.has_begun:
            why = "" if self._interactive else last_line(process.aside)  # or it is on the screen
            raise ShelloError(f"Cannot reach {name}. {why}".strip())
        return self._process

    def _run(self, command: str, sink: OutputSink, options: RunOptions) -> RunResult:
        process, host = self._process, self.host
        if not process:
            return RunResult(UNREACHABLE, notice=f"Nothing was run: {host.name} is not connected.")
        asked_for_password = False

        def watch(output: bytes) -> None:
            nonlocal asked_for_password
            asked_for_password |= bool(_PASSWORD_PROMPT.search(output[-200:]))
            sink(output)

        code, keys_before = command, process.relay.last_key_at
        if host.cwd != process.report.get("cwd"):  # the model has moved, or this shell is new
            code = f"\\cd -- {shlex.quote(host.cwd)} && \\eval {shlex.quote(command)}"
        with process.attached():
            real_terminal.show(process.idle_output())
            has_ended = process.run(code, options.history_entry or command, watch)
            relay, status = process.relay, process.status
            result = RunResult(status, line_open=relay.last_line.is_open)
            if not has_ended:
                return self._cut_off(process, result)
            unread = process.take_unread_keys() if relay.last_key_at > keys_before else ""
        self._apply_report(process.report)
        typeahead = keys_as_text(unread.encode(errors="replace"))
        partial = INTERRUPTED if status == _INTERRUPT_CODE else ""
        return result._replace(
            typeahead="" if asked_for_password else typeahead,
            partial=relay.transcript.why_partial(status) or partial,
            asked_for_password=asked_for_password,
            was_interactive=relay.transcript.was_interactive("") and not typeahead,
        )

    def _cut_off(self, process: RemoteProcess, result: RunResult) -> RunResult:
        code = UNREACHABLE if process.exit_code is None else process.exit_code
        self.close()
        what = f"The shell on {self.host.name} ended, or its connection was lost."
        if code == UNREACHABLE:
            what = f"The connection to {self.host.name} was lost: the outcome is unknown."
        return result._replace(exit_code=code, partial=CUT_OFF, notice=f"{what} {self._what_next}")

    def _apply_report(self, report: dict[str, str], cwd: str = "") -> None:
        host = self.host
        host.cwd = cwd or report.get("cwd", host.cwd)
        host.env = _variables_in(report)
        host.unset = frozenset(shareable(dict.fromkeys(self._login_env.keys() - host.env.keys())))
        host.system = " ".join(re.findall(r"[\w.-]{1,20}", report.get("system", ""))[:3])
        host.programs = frozenset(report.get("programs", "").split("\n"))
        host.files = frozenset(report.get("files", "").split("\n"))
        self._aliases = re.sub(r"(?m)^(?=[^\s=]+=)", "alias ", report.get("aliases", ""))


def _variables_in(report: dict[str, str]) -> dict[str, str]:
    pairs = (item.partition("=") for item in report.get("variables", "").split("\0"))
    return {name: value for name, _, value in pairs if name and not name.startswith("__shello_")}
