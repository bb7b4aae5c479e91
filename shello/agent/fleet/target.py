"""Runs and records the command on one target, in a worker thread."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from shello.agent.fleet.authorize import AuthorizedRun
from shello.agent.recording import RawRecording
from shello.agent.workspace import Workspace
from shello.conversation.events import Actor
from shello.errors import ShelloError
from shello.fleet import FleetConnection, Remote, kubernetes, ssh_log
from shello.shell import Execution, ShellState
from truncation.fleet import Member, PeerReader
from trust import Target

_SMALL_READ_BYTES = 60_000  # nearly the smallest pipe
_PAUSE_SECONDS = 0.01
_TAIL_BYTES = 4096


class TargetRun:
    """The command on one target, over all its attempts.

    Each attempt is a command of its own in the log. `member` is the outcome of the last.
    """

    def __init__(self, remote: Remote, authorized: AuthorizedRun, by_container: bool):
        part = remote.container if by_container else ""
        self.member = Member(remote.label, "not started", target=remote.name, part=part)
        self.attempts = 0  # that have ended
        self.refused = False
        self.cut_off = False
        self.size = 0
        self.seconds = 0.0
        self.problem = ""
        self.last_output_at: float | None = None  # while it runs
        self._remote, self._peers = remote, len(authorized.remotes)
        self._request, self._verdict = authorized.request, authorized.verdict
        self._why_stopped = ""
        self._tail = b""

    def stop(self, why: str) -> None:
        """Stops the command, or keeps it from starting."""
        self._why_stopped = self._why_stopped or why

    def run(self, workspace: Workspace, by: Actor, deadline: float | None) -> None:
        """Makes one attempt."""
        if self._why_stopped or workspace.interrupt.requested:
            return
        began, self.size, self._tail = time.monotonic(), 0, b""
        verdict = replace(self._verdict, targets=self._own_targets())
        printed_by = self._request.command or self._remote.line
        reader = PeerReader(self._remote.name, self._peers)
        with RawRecording(
            workspace, self._remote.line, by=by, verdict=verdict, printed_by=printed_by
        ) as recording:
            try:
                execution, connection = self._execute(workspace.state, deadline, recording, reader)
            except ShelloError as error:
                recording.finish(error.exit_code, note=str(error))
                self.member = replace(self.member, ending=str(error).rstrip("."), failed=True)
                self.attempts, self.refused = self.attempts + 1, False
                return
            printed = reader.finish()
            recording.finish(execution.exit_code, stopped=execution.stopped, lines=printed.lines)
        self.cut_off = bool(execution.stopped)
        self.refused = connection is FleetConnection.REFUSED and not self.cut_off
        self.attempts += 1
        if self.cut_off:
            ending, answered = self._describe_stop(execution, deadline)
        else:
            ending = self._describe_end(execution.exit_code or 0, connection)
            answered = connection is FleetConnection.ANSWERED
        self.problem, self.seconds = recording.problem, time.monotonic() - began
        self.member = replace(
            self.member,
            ending=ending,
            failed=not answered or (bool(execution.exit_code) and not self.cut_off),
            cache_id=recording.cache_id,
            output=printed if answered else None,
            last_line=self._last_line(printed.lines, answered),
        )

    def _own_targets(self) -> tuple[Target, ...]:
        kinds, name = ("ssh", "pod"), self._remote.name
        targets = self._verdict.targets  # an ssh alias may have its host after it, in brackets
        return tuple(t for t in targets if t.kind not in kinds or t.name.split(" (")[0] == name)

    def _execute(
        self,
        state: ShellState,
        deadline: float | None,
        recording: RawRecording,
        reader: PeerReader,
    ) -> tuple[Execution, FleetConnection]:
        def take(chunk: bytes) -> None:
            recording.write(chunk)
            is_early = self._request.hosts and self.size < _TAIL_BYTES
            reader.feed(ssh_log.without_noise(chunk) if is_early else chunk)
            self.size += len(chunk)
            self._tail = (self._tail + chunk[-_TAIL_BYTES:])[-_TAIL_BYTES:]

        if not self._request.hosts:
            with Execution(self._remote.argv, state, deadline=deadline) as kubectl:
                self._read_output(kubectl, take)
            code = kubectl.exit_code or 0
            return kubectl, kubernetes.connection_of(self._request, code, self._tail)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "ssh.log")
            argv = ssh_log.with_log(self._remote.argv, path)
            with Execution(argv, state, deadline=deadline) as ssh:
                self._read_output(ssh, take)
            log = path.read_text("utf-8", "replace") if path.exists() else None
        output = self._tail.decode(errors="replace")
        if messages := ssh_log.messages_in(log or ""):
            take((messages if output[-1:] in ("", "\n") else f"\n{messages}").encode())
        return ssh, ssh_log.connection_of(ssh.exit_code or 0, log, output)

    def _read_output(self, execution: Execution, take: Callable[[bytes], None]) -> None:
        self.last_output_at = time.monotonic()
        for chunk in execution:
            if chunk:
                take(chunk)
                self.last_output_at = time.monotonic()
            if self._why_stopped:
                execution.stop()
            elif 0 < len(chunk) < _SMALL_READ_BYTES:
                time.sleep(
                    _PAUSE_SECONDS
                )  # kubectl writes line by line, and each read costs the same
        self.last_output_at = None

    def _last_line(self, lines: int, answered: bool) -> int:
        """Returns the number of the last line that says something, or 0."""
        meaningful = self._tail.rstrip() if answered else ssh_log.up_to_cause(self._tail)
        after = self._tail[len(meaningful) :].removesuffix(b"\n").count(b"\n")
        return max(0, lines - after) if meaningful else 0

    def _describe_stop(self, execution: Execution, deadline: float | None) -> tuple[str, bool]:
        """Returns why it was stopped, and whether its output is still the target's answer."""
        why = self._why_stopped if execution.stopped == "interrupt" else f"after {deadline:g} s"
        if self._verdict.changes:
            return f"stopped {why}, outcome unknown", False
        return f"stopped {why}", self._verdict.follows

    def _describe_end(self, exit_code: int, connection: FleetConnection) -> str:
        if connection is FleetConnection.ANSWERED:
            return self._remote.problem or f"exit code {exit_code}"
        facts = [self._remote.problem or f"{self._remote.argv[0]} failed"]
        if connection is FleetConnection.LOST:
            facts = ["killed by a signal, or the connection was lost"]
        if connection is FleetConnection.REFUSED and self.attempts > 1:
            facts.append(f"refused {self.attempts} times before key exchange")
        if self._verdict.changes:
            never_ran = connection in (FleetConnection.REFUSED, FleetConnection.FAILED)
            facts.append("not run" if never_ran else "outcome unknown")
        return ", ".join(facts)
