"""Runs typed commands in one long-lived bash or zsh, and restarts it if it ends."""

import contextlib
import os
import re
import threading
from typing import TYPE_CHECKING

from shello.errors import ShelloError
from shello.shell.detect import ShellProgram
from shello.shell.live.process import ShellProcess
from shello.shell.live.protocol import ShellReport, shareable
from shello.shell.state import EnvChanges, ShellState, changes_between
from shello.shell.terminal import real_terminal
from shello.shell.terminal.pager import pager_copy
from shello.shell.terminal.stream import OutputChunk
from shello.shell.user_shell import (
    DEFAULT_OPTIONS,
    POSIX_WORDS,
    OutputSink,
    RunOptions,
    RunResult,
    ShellPreferences,
    TabCandidate,
    check_directory_exists,
    directory_gone_message,
)

if TYPE_CHECKING:
    from shello.shell.completion.live import LiveCompleter

_LOADING_RC_VARIABLE = "SHELLO_LOADING_RC"  # Shello's pid, while rc files load
EDITING_MODE = re.compile(r"\s*set +-o +(vi|emacs)\s*")
_RC_QUIET_SECONDS = 2  # that a command waits for the rc files before it says so
_MAX_RC_SECONDS = 13  # that it waits after that


class LiveShell:
    """A `UserShell` that keeps a `ShellProcess` and the shared `ShellState` in step."""

    dialect = "bash"

    def __init__(self, program: ShellProgram, state: ShellState, *, interactive: bool) -> None:
        self.name = program.name
        self._program = program
        self._state = state
        self._interactive = interactive
        self._rc_files = not _started_by_rc_file(state)
        self._restarted = False
        self._words = ("", frozenset(POSIX_WORDS.split()))
        self._process: ShellProcess | None = None
        self._completer: LiveCompleter | None = None
        self._in_use = threading.RLock()  # the process, which completions use from other threads
        self._start()
        state.run_directory_hooks = self._follow_directory

    def run(
        self, command: str, sink: OutputSink, options: RunOptions = DEFAULT_OPTIONS
    ) -> RunResult:
        if self.name == "bash" and (mode := EDITING_MODE.fullmatch(command)):
            command = f"__shello_keymap={mode[1]}"  # bash crashes if `eval` turns line editing on
        try:
            with self._in_use:
                return self._run(command, sink, options)
        except BaseException:  # the command is still running, and no one is left to relay it
            self.close()
            raise

    def vocabulary(self, wait: float = 0) -> frozenset[str]:
        self._await_rc(wait)
        listed = self._report.words
        if listed and listed != self._words[0]:
            self._words = listed, frozenset(w for w in listed.split("\n") if w[:1] not in "_")
        return self._words[1]

    def preferences(self, wait: float = 0) -> ShellPreferences:
        self._await_rc(wait)
        return self._report.preferences

    def complete(self, line: str) -> list[TabCandidate] | None:
        from shello.shell.completion.live import LiveCompleter

        self._await_rc(_RC_QUIET_SECONDS)
        with self._in_use:
            completer = self._completer = self._completer or LiveCompleter(self._call, self._state)
        if self.name == "zsh":
            return completer.in_zsh(line)
        return completer.in_bash(line, self._report.word_breaks, self.expand_aliases)

    def expand_aliases(self, command: str) -> str:
        from shello.shell.aliases import expand, parse_aliases  # not before the first prompt

        return expand(command, parse_aliases(self._report.aliases))

    def is_complete(self, text: str) -> bool:
        from shello.shell.syntax import is_complete

        return is_complete(text, self._program)

    def idle_output(self) -> bytes:
        # An rc file that is still loading may be asking something, and no prompt can answer it.
        process = self._process
        return process.idle_output() if process and process.loaded.is_set() else b""

    def unfinished_jobs(self) -> str:
        import psutil

        states = set()
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(self._process.pid).children() if self._process else ():
                if (status := child.status()) == psutil.STATUS_STOPPED:
                    return "stopped"
                if str(child.pid) in self._report.running_jobs.split():
                    states.add(status)
        return "running" if states - {psutil.STATUS_ZOMBIE} else ""

    def close(self) -> None:
        with self._in_use:
            process, self._process = self._process, None
            completer, self._completer = self._completer, None
        if completer:
            completer.close()
        if process:
            process.close()

    def _await_rc(self, seconds: float) -> None:
        # `wait` takes a lock, which a held-down Ctrl-C can leave taken for good. `is_set` does not.
        if (process := self._process) and not (process.replaced or process.loaded.is_set()):
            process.loaded.wait(seconds)

    def _call(self, function: str, *arguments: str) -> bool:
        """Has the shell run a function of Shello's, unless it is busy, loading or gone."""
        if not self._in_use.acquire(blocking=False):
            return False
        try:
            process = self._process
            if not process or not process.loaded.is_set() or process.replaced:
                return False
            process.call(function, arguments)
            return True
        finally:
            self._in_use.release()

    def _start(self) -> ShellProcess:
        cwd, env = (
            self._state.nearest_directory(),
            self._state.env | {_LOADING_RC_VARIABLE: str(os.getpid())},
        )
        self._report = ShellReport(
            version="", cwd=cwd, words="", aliases="", running_jobs="", env=env
        )
        try:
            self._process = ShellProcess(
                self._program,
                cwd,
                env,
                interactive=self._interactive,
                rc_files=self._rc_files,
                on_report=self._apply_report,
            )
        except OSError as error:
            raise ShelloError(f"Cannot start {self._program.path}: {error.strerror}.") from error
        return self._process

    def _restart(self) -> ShellProcess:
        self.close()
        self._restarted = True
        return self._start()

    def _apply_report(self, report: ShellReport) -> None:
        """Copies the shell's changes to the shared state.

        What rc files do counts only the first time: they must not undo the user's `export`.
        """
        previous, self._report = self._report, report
        after_command = bool(previous.version)
        if after_command or not self._restarted:
            self._state.apply(shareable(changes_between(previous.env, report.env)))
        if after_command and report.cwd and report.cwd != previous.cwd:
            self._state.cwd = report.cwd

    def _run(self, command: str, sink: OutputSink, options: RunOptions) -> RunResult:
        notices = []
        process = self._process
        if not process or (process.loaded.is_set() and process.exit_code is not None):
            notices.append(self._restart_notice())
            process = self._restart()
        if not process.loaded.is_set():
            interrupts = process.relay.interrupts
            if not self._wait_for_rc(process):
                notices.append(self._skip_rc_files(process))
            if process.relay.interrupts > interrupts:
                notices.append("Start-up was interrupted, and the command was not run.")
                return RunResult(
                    130, notice=" ".join(notices), line_open=process.relay.last_line.is_open
                )
        result = self._run_when_ready(command, sink, options)
        return result._replace(notice=" ".join(filter(None, [*notices, result.notice])))

    def _follow_directory(self) -> None:
        """Takes the shell to where the model has gone, so that hooks such as direnv's run."""
        process, cwd = self._process, self._state.cwd
        if not (process and process.loaded.is_set()):
            return
        with self._in_use:
            process.wait_until_idle()
            if cwd != self._report.cwd and os.path.isdir(cwd):
                process.move(cwd, self._take_env_changes({}))
                process.wait_until_idle()

    def _take_env_changes(self, extra_env: dict[str, str]) -> EnvChanges:
        """Returns what the shell must export. From now on its reports are compared with that."""
        report, env = self._report, self._state.env | extra_env
        self._report = report._replace(cwd=self._state.cwd, env=env)
        return shareable(changes_between(report.env, env))

    def _run_when_ready(self, command: str, sink: OutputSink, options: RunOptions) -> RunResult:
        assert self._process
        self._process.wait_until_idle()  # a Tab's report must not pass for this command's
        process, state, report = self._process, self._state, self._report
        if state.cwd != report.cwd:
            if result := check_directory_exists(command, state):
                return result
            wanted = state.cwd
            self._follow_directory()
            if state.cwd != wanted:
                return RunResult(
                    1, notice=f"Nothing was run: {self.name} could not enter {wanted}."
                )
        may_page = self.expand_aliases(command) if self._interactive else ""
        with (
            pager_copy(may_page, state.env, read_on=options.only_reads) as copy,
            process.attached(copy),
        ):
            changes = self._take_env_changes(copy.variables if copy else {})
            entry = options.history_entry or command
            code = process.run(command, entry, sink, changes, report.version)
            if rest := process.relay.transcript.finish_copy():
                sink(rest)
            result = process.relay.finish(code)
        notice = "" if os.path.isdir(state.cwd) else directory_gone_message(state.cwd)
        if process.exit_code is not None:
            notice = self._restart_notice()
            self._restart()
        elif code == 0 and report.version.startswith("3."):
            from shello.shell.syntax import syntax_error

            code = 2 if syntax_error(command, self._program) else 0  # `eval` in bash 3.2 may say 0
        return result._replace(exit_code=code, notice=notice)

    def _wait_for_rc(self, process: ShellProcess) -> bool:
        if process.replaced:
            return False
        with process.attached():
            if process.wait_for_rc(_RC_QUIET_SECONDS) or process.replaced:
                return process.loaded.is_set()
            if self._interactive and not process.relay.last_line.is_open:  # else it is asking
                note = f"Waiting for your {self.name} rc files. Ctrl-C skips the rest.\r\n".encode()
                process.relay.deliver(OutputChunk(note, note), None)
            return process.wait_for_rc(_MAX_RC_SECONDS)

    def _skip_rc_files(self, stuck: ShellProcess) -> str:
        cause = "exited or ran `exec`" if stuck.replaced else "did not finish in time"
        if self._rc_files:
            if self._interactive and stuck.relay.last_line.is_open:
                real_terminal.show(b"\r\n")
            self._rc_files = False
            if self._wait_for_rc(self._restart()):
                return f"Your {self.name} rc files {cause}, so this {self.name} runs without them."
        raise ShelloError(f"{self._program.path} does not start. Set SHELL to another shell.")

    def _restart_notice(self) -> str:
        return (
            f"Your {self.name} ended. A new one has the same directory and environment;"
            " jobs, and aliases and functions from this session, are gone."
        )


def _started_by_rc_file(state: ShellState) -> bool:
    """Whether an rc file started this Shello, so that loading it again would never end.

    The variable alone is no proof, since a daemon can inherit it.
    """
    if _LOADING_RC_VARIABLE not in state.env:
        return False
    import psutil

    return state.env[_LOADING_RC_VARIABLE] in {
        str(parent.pid) for parent in psutil.Process().parents()
    }
