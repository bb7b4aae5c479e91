"""Runs typed commands in fish, PowerShell, cmd or sh, with a new shell for each command."""

import contextlib
import os
import subprocess
import threading
from typing import TYPE_CHECKING

from shello.errors import ShelloError
from shello.processes import stop_tree
from shello.shell import syntax
from shello.shell.aliases import Alias, expand
from shello.shell.detect import ShellProgram
from shello.shell.one_shot import OneShotScript
from shello.shell.scripts import SCRIPTS
from shello.shell.state import ShellState, changes_between
from shello.shell.terminal.foreground import run_in_foreground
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
    from shello.shell.completion.fish import FishCompleter

_POLL_SECONDS = 0.02
_RC_SECONDS = 2  # that a Tab waits for the rc files
_MAX_LISTING_SECONDS = 30
_WORD_LIST_SCRIPTS = {"fish": "words.fish", "pwsh": "words.ps1", "powershell": "words.ps1"}
_CMD_WORDS = (
    "assoc call cd chdir cls color copy date del dir echo erase exit for ftype if md mkdir mklink"
    " move path pause popd prompt pushd rd ren rename rmdir set start time title type ver vol"
)


class SpawnedShell:
    """A `UserShell` that carries the directory and variables from one shell to the next."""

    def __init__(self, program: ShellProgram, state: ShellState, *, interactive: bool) -> None:
        self.name = program.name
        self.dialect = program.dialect
        self._program = program
        self._state = state
        self._interactive = interactive
        self._pinned: set[str] = set()
        self._history: list[str] = []
        self._words = frozenset((_CMD_WORDS if self.name == "cmd" else POSIX_WORDS).split())
        self._aliases: dict[str, Alias] = {}
        self._preferences = ShellPreferences()
        self._completer: FishCompleter | None = None
        self._closing = False
        self._word_lister = threading.Thread(target=self._list_words, daemon=True)
        self._word_lister.start()

    def run(
        self, command: str, sink: OutputSink, options: RunOptions = DEFAULT_OPTIONS
    ) -> RunResult:
        self._word_lister.join(1)  # two new fish race each other to make their folders
        state = self._state
        if answer := check_directory_exists(command, state):
            return answer
        start = ShellState(state.cwd, state.env.copy())
        with OneShotScript(
            self._program,
            command,
            start,
            pinned=self._pinned,
            history=self._history if "history" in command else (),
            interactive=self._interactive,
            rc_files=True,
        ) as one_shot:
            try:
                result = run_in_foreground(
                    one_shot.argv,
                    ShellState(start.cwd, start.env | one_shot.env),
                    sink,
                    self._interactive,
                )
            except (FileNotFoundError, PermissionError) as error:
                raise ShelloError(
                    f"Cannot start {self._program.path}: {error.strerror}."
                ) from error
            end = one_shot.report()
        self._history.append(options.history_entry or command)
        if end:
            changes = changes_between(start.env, end.env)
            self._pinned.update(changes)
            state.apply(changes)
            state.cwd = end.cwd
            self._prepare_completer()
        return (
            result
            if os.path.isdir(state.cwd)
            else result._replace(notice=directory_gone_message(state.cwd))
        )

    def vocabulary(self, wait: float = 0) -> frozenset[str]:
        self._word_lister.join(wait)
        return self._words

    def preferences(self, wait: float = 0) -> ShellPreferences:
        self._word_lister.join(wait)
        return self._preferences

    def complete(self, line: str) -> list[TabCandidate] | None:
        if self.name == "fish":
            self._word_lister.join(_RC_SECONDS)
        return self._completer.complete(line) if self._completer else None

    def expand_aliases(self, command: str) -> str:
        return expand(command, self._aliases)

    def is_complete(self, text: str) -> bool:
        return syntax.is_complete(text, self._program)

    def idle_output(self) -> bytes:
        return b""

    def unfinished_jobs(self) -> str:
        return ""

    def close(self) -> None:
        self._closing = True
        self._word_lister.join()
        completer, self._completer = self._completer, None
        if completer:
            completer.close()

    def _prepare_completer(self) -> None:
        if self._completer:
            with contextlib.suppress(OSError):
                self._completer.start()

    def _list_words(self) -> None:
        if self.name not in _WORD_LIST_SCRIPTS:
            return
        with contextlib.suppress(OSError, ShelloError):
            listing = self._output_of((SCRIPTS / _WORD_LIST_SCRIPTS[self.name]).read_text())
            # Before the heading stands whatever the rc files printed.
            listing, _, settings = listing.partition("<words>")[2].partition("<settings>\n")
            rows = [row.partition("\t") for row in listing.splitlines()]
            self._aliases = {word: Alias(value) for word, _, value in rows if value}
            words = {word for word, _, _ in rows if word[:1] not in "_"}
            if self.dialect == "powershell":
                words |= {word.lower() for word in words}
            self._words = frozenset(words) or self._words
            if settings:
                self._follow_fish(*settings.split("\n")[:2])

    def _follow_fish(self, history_file: str, key_bindings: str) -> None:
        from shello.shell.completion.fish import FishCompleter

        is_vi = "_vi_" in key_bindings or "hybrid" in key_bindings
        self._preferences = ShellPreferences(history_file, is_vi, autocd=False)
        if self._interactive:
            self._completer = FishCompleter(self._program.path, self._state)
            self._prepare_completer()

    def _output_of(self, script: str) -> str:
        start = ShellState(self._state.nearest_directory(), self._state.env.copy())
        answer = b""
        with (
            OneShotScript(self._program, script, start, rc_files=True) as one_shot,
            subprocess.Popen(
                one_shot.argv,
                cwd=start.cwd,
                env=start.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as child,
        ):
            for _ in range(round(_MAX_LISTING_SECONDS / _POLL_SECONDS)):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    answer = child.communicate(timeout=_POLL_SECONDS)[0]
                if self._closing or child.returncode is not None:
                    break
            if child.returncode is None:
                stop_tree(child, grace=0)
        return os.fsdecode(answer)
