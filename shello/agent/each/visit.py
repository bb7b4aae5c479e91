"""The command on one target. It runs in a worker thread, and is on record like any other."""

import time

from msgspec.structs import replace

from shello.agent.each.clearing import Cleared
from shello.agent.recording import QuietRecording
from shello.agent.workspace import Workspace
from shello.conversation import Log
from shello.conversation.events import Actor
from shello.errors import ShelloError
from shello.fleet import Remote, kubernetes, ssh
from shello.shell import Execution
from truncation.many import Member, Profiler
from trust import Target

_TRICKLE = 60_000  # bytes: nearly the smallest pipe
_PAUSE = 0.01
_ENDING = 4096


class Visit:
    def __init__(self, remote: Remote, cleared: Cleared):
        self.member = Member(remote.name, "not started")
        self.size = 0
        self.seconds = 0.0
        self.problem = ""
        self.heard_at: float | None = None  # while it runs
        self._remote = remote
        self._request, self._verdict = cleared.request, cleared.verdict
        self._why_stopped = ""
        self._ending = b""

    def stop(self, why: str) -> None:
        """One that has not begun never will."""
        self._why_stopped = self._why_stopped or why

    def run(self, workspace: Workspace, log: Log, by: Actor, deadline: float | None) -> None:
        if self._why_stopped or workspace.interrupt.requested:
            return
        name, began = self._remote.name, time.monotonic()
        verdict = replace(self._verdict, targets=self._own_targets())
        printed_by = self._request.command or self._remote.line
        recording = QuietRecording(
            workspace, log, self._remote.line, printed_by, by=by, verdict=verdict
        )
        profiler = Profiler(name)
        try:
            execution = Execution(self._remote.argv, workspace.state, deadline=deadline)
        except ShelloError as error:
            recording.finish(error.exit_code, 0, note=str(error))
            self.member = Member(name, str(error).rstrip("."), True)
            return
        with execution:
            self._listen(execution, recording, profiler)
        profile = profiler.finish()
        recording.finish(execution.exit_code, profile.lines, stopped=execution.stopped)
        ending, answered = self._outcome(execution, deadline)
        failed = not answered or (bool(execution.exit_code) and not execution.stopped)
        failed |= bool(execution.stopped) and not self._verdict.follows
        last_line = profile.lines - self._ending[len(self._ending.rstrip()) :].count(b"\n")
        last_line = max(0, last_line + self._ending.endswith(b"\n")) if self._ending.strip() else 0
        self.problem, self.seconds = recording.problem, time.monotonic() - began
        self.member = Member(
            name, ending, failed, recording.cache_id, profile if answered else None, last_line
        )

    def _own_targets(self) -> tuple[Target, ...]:
        kinds, name = ("ssh", "pod"), self._remote.name
        return tuple(t for t in self._verdict.targets if t.kind not in kinds or t.name == name)

    def _listen(self, execution: Execution, recording: QuietRecording, profiler: Profiler) -> None:
        self.heard_at = time.monotonic()
        for chunk in execution:
            if chunk:
                recording.write(chunk)
                profiler.feed(chunk)
                self.size += len(chunk)
                self._ending = (self._ending + chunk[-_ENDING:])[-_ENDING:]
                self.heard_at = time.monotonic()
            if self._why_stopped:
                execution.stop()
            elif 0 < len(chunk) < _TRICKLE:
                time.sleep(_PAUSE)  # kubectl writes line by line, and each read costs the same
        self.heard_at = None

    def _outcome(self, execution: Execution, deadline: float | None) -> tuple[str, bool]:
        """How it ended, and whether its output is the target's answer."""
        code, verdict = execution.exit_code or 0, self._verdict
        if execution.stopped:
            why = self._why_stopped if execution.stopped == "interrupt" else f"after {deadline:g} s"
            if verdict.changes:
                return f"stopped {why}, outcome unknown", False
            return f"stopped {why}", verdict.follows
        if self._request.hosts:
            program, lost = "ssh", ssh.did_not_connect(code)
        else:
            program, lost = "kubectl", kubernetes.did_not_connect(self._request, code, self._ending)
        if lost:
            return f"{program} failed{', outcome unknown' * verdict.changes}", False
        return f"exit code {code}", True
