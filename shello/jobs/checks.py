"""Finds and runs checks: commands whose exit code says whether something works."""

import re
import shlex
import time
from collections.abc import Generator
from pathlib import Path

from shello.agent.execute import MAX_SECONDS, deadline_for, execute
from shello.agent.progress import Progress
from shello.agent.workspace import Workspace
from shello.conversation import CommandRecord, Log, commands_in
from shello.conversation.events import Checked, CommandFinished
from shello.errors import UsageError
from trust import Verdict, holds_mask

MIN_SECONDS_BETWEEN_RESULTS = 30
# A file that marks a project, what it must hold, and how such a project runs its tests.
TEST_COMMANDS = (
    ("Makefile", r"(?m)^test\s*:", "make test"),
    ("package.json", r'"test"\s*:', "npm test"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pom.xml", "", "mvn test"),
    ("gradlew", "", "./gradlew test"),
    ("pytest.ini", "", "pytest"),
    ("pyproject.toml", "pytest", "pytest"),
)


class ResultLog:
    """Logs a watch's first result, each that differs, its last, and ever fewer in between."""

    def __init__(self, log: Log, command: str) -> None:
        self._log, self._command, self._began = log, command, time.time()
        self._logged: Checked | None = None
        self._waiting: Checked | None = None

    def add(self, *, passed: bool) -> None:
        self._waiting = result = Checked(self._command, passed, "watch")
        pause = max(MIN_SECONDS_BETWEEN_RESULTS, (result.at - self._began) / 30)
        if not (last := self._logged) or last.passed != passed or result.at - last.at >= pause:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            self._logged, self._waiting = self._log.append(self._waiting), None


def last_failure(log: Log) -> CommandRecord | None:
    """Returns the last command that failed.

    The user's own comes first, since the model's are mostly probes that found nothing.
    """
    commands = reversed(commands_in(log.events).values())
    failed = [command for command in commands if command.finished and command.finished.failed]
    return min(failed, key=lambda command: command.started.by != "user", default=None)


def project_test_command(cwd: str) -> str:
    """Returns the command that runs the tests of the nearest project."""
    for folder in (Path(cwd), *Path(cwd).parents):
        for name, marker, command in TEST_COMMANDS:
            file = folder / name
            if file.is_file() and re.search(marker, file.read_text("utf-8", "replace")):
                return in_directory(str(folder), command, cwd)
        if (folder / ".git").exists():
            break
    raise UsageError("Nothing has failed, and no tests were found here. Name a command.")


def in_directory(directory: str, command: str, cwd: str) -> str:
    """Returns the command, in a subshell that enters `directory` if that is not `cwd`."""
    return command if directory == cwd else f"(cd {shlex.quote(directory)} && {{ {command}\n}})"


def reject_masks(command: str) -> None:
    """Raises UsageError for a command with a mask in it, which would not run as it was meant."""
    if holds_mask(command):
        raise UsageError("That command holds a secret, which is not stored. Use a variable for it.")


def authorize_job_command(command: str, workspace: Workspace) -> Verdict:
    """Authorizes the command that the user gave a job, as if they had typed it."""
    reject_masks(command)
    return workspace.authorize_user_command(command)


def run_check(
    command: str, verdict: Verdict, workspace: Workspace
) -> Generator[Progress, None, CommandFinished]:
    """Runs a check that the user has named and that is authorized."""
    wanted = None if verdict.follows or verdict.changes else MAX_SECONDS
    deadline = deadline_for(verdict, wanted, attended=workspace.guard.attended)
    return (yield from execute(command, verdict, workspace, deadline=deadline, by="user"))
