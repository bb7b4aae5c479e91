"""Records a command, whoever ran it: logs it before it starts, and caches its output."""

import contextlib
from abc import ABC, abstractmethod
from datetime import datetime
from typing import Any, Self

from msgspec.structs import astuple

from shello.agent.progress import Digested
from shello.agent.untrusted import result_overhead
from shello.agent.workspace import Workspace
from shello.conversation import commands_in
from shello.conversation.events import (
    Actor,
    CommandFinished,
    CommandStarted,
    Evidence,
    StoredChange,
    StoredFinding,
    StoredSeries,
    StoredSuspect,
)
from shello.interrupts import defer_signals
from shello.notes.reminders import LessonMatcher
from shello.outputs import STOPPED, Baseline, Capture
from truncation import CacheError, Digest
from truncation.cache import CacheWriter
from truncation.text.finding import Finding
from trust import Verdict

HOW_TO_LOOK_UP = "More: get_cached_output"
CUT_SHORT = "Shello was stopped as this ran. Its outcome is unknown: check the state first."


def _stored(finding: Finding) -> StoredFinding:
    began = datetime.fromisoformat(finding.time).timestamp() if finding.time else None
    series = StoredSeries(*astuple(finding.plot)) if finding.plot else None
    strength = round(finding.strength, 2)
    return StoredFinding(finding.text, finding.line, strength, began, finding.ended, series)


class _BaseRecording(ABC):
    """Logs a command's start and end.

    As a context manager, it keeps what was printed even if Shello is told to end.
    """

    def __init__(
        self,
        workspace: Workspace,
        sink: Capture | CacheWriter,
        command: str,
        by: Actor,
        verdict: Verdict | None,
        call_id: str,
    ):
        self.cache_id = sink.id
        self._workspace = workspace
        self._sink = sink
        self._is_open = True
        self._host = workspace.host if verdict and verdict.is_remote else None
        started = CommandStarted(
            cache_id=sink.id,
            command=command,
            cwd=self._location,
            by=by,
            call_id=call_id,
            changes=bool(verdict and verdict.changes),
            reads_credentials=bool(verdict and verdict.reads_credentials),
            targets=tuple(map(str, verdict.targets)) if verdict else (),
            host=self._host.name if self._host else "",
        )
        self.started = workspace.log.append(started)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_open:
            self.finish(None, stopped="interrupt", note=CUT_SHORT)

    @property
    def problem(self) -> str:
        """What the cache could not keep, if anything."""
        return self._sink.problem

    @abstractmethod
    def finish(self, exit_code: int | None, *, stopped: str = "", note: str = "") -> object:
        """Closes the output, and logs the command's end."""

    @property
    def _location(self) -> str:
        return self._host.location if self._host else self._workspace.state.cwd

    def _log_end(self, **fields: Any) -> CommandFinished:
        cwd, call_id = self._location, self.started.call_id
        return self._workspace.log.append(CommandFinished(cwd=cwd, call_id=call_id, **fields))


class Recording(_BaseRecording):
    """Records a command, and digests its output as it arrives."""

    def __init__(
        self,
        workspace: Workspace,
        command: str,
        *,
        by: Actor,
        verdict: Verdict | None = None,
        call_id: str = "",
    ):
        notes, cwd = workspace.notes, workspace.state.cwd
        workspace.masker.learn(workspace.state.env)
        host = workspace.host if verdict and verdict.is_remote else None
        self._capture = workspace.outputs.capture(command, cwd=host.cwd if host else cwd)
        self._lesson_matcher = (
            LessonMatcher(notes, cwd, workspace.outputs.formats) if notes.has_lessons(cwd) else None
        )
        super().__init__(workspace, self._capture, command, by, verdict, call_id)

    def write(self, data: bytes) -> None:
        self._capture.write(data)
        if self._lesson_matcher:
            self._lesson_matcher.feed(data)

    @defer_signals
    def finish(
        self, exit_code: int | None, *, stopped: str = "", note: str = "", partial: str = ""
    ) -> Digested:
        """Logs the command's end with its digest.

        `partial` says why the output is not whole, where `stopped` does not.
        """
        self._is_open = False
        partial = partial or (STOPPED if stopped else "")
        hint = f'{HOW_TO_LOOK_UP}(cache_id="{self.cache_id}", lines="A-B" or grep="RE")'
        reminders = self._reminders()
        note = "\n".join([note, *reminders.values()]).strip()
        reserve = result_overhead(self._workspace.masker.mask(note), self.cache_id)
        digest = self._capture.finish(
            exit_code, hint=hint, reserve=reserve, partial=partial, numbered=True
        )
        if exit_code and digest.cut and not (self.problem or partial):
            with contextlib.suppress(CacheError):  # the good run has been evicted
                digest = self._digest_against_good_run(exit_code, hint, reserve) or digest
        finished = self._log_end(
            evidence=Evidence(self.cache_id, digest.text, digest.shown),
            exit_code=exit_code,
            total_bytes=digest.total_bytes,
            total_lines=digest.total_lines,
            headline=digest.headline,
            note=note,
            stopped=stopped,
            lessons=tuple(reminders),
            findings=tuple(map(_stored, digest.findings)),
        )
        return Digested(finished, digest)

    def _reminders(self) -> dict[str, str]:
        """Returns the reminders of matching lessons, by name. Each comes once in a dialogue."""
        if not self._lesson_matcher:
            return {}
        known = {name for past in self._workspace.log.of(CommandFinished) for name in past.lessons}
        return {
            reminder.lesson.name: reminder.describe(self._workspace.masker.mask)
            for reminder in self._lesson_matcher.finish(known)
        }

    def _digest_against_good_run(self, exit_code: int, hint: str, reserve: int) -> Digest | None:
        """Digests the output again, less what the same command printed when it last passed."""
        outputs, this = self._workspace.outputs, self.started
        command = self._workspace.masker.mask(this.command)
        passes = [
            started.cache_id
            for started, finished in commands_in(self._workspace.conversation.record).values()
            if (started.command, started.cwd) == (command, this.cwd)
            and finished
            and finished.passed
        ]
        output = outputs.open(this.cache_id)
        if not passes or output.gone:
            return None
        redactor = outputs.masker.stream(output.command, this.cwd)
        good_run = outputs.open(passes[-1])
        digester = outputs.digester(this.command, redactor, baseline=Baseline(good_run.chunks()))
        for chunk in output.chunks():
            digester.feed(chunk)
        return digester.finish(
            exit_code, cache_id=this.cache_id, hint=hint, reserve=reserve, numbered=True
        )


class RawRecording(_BaseRecording):
    """Records a command with no digest of its own, for outputs that are digested together.

    `printed_by` is the command whose output it is, which tells the mask what to expect.
    """

    def __init__(
        self,
        workspace: Workspace,
        command: str,
        *,
        by: Actor,
        verdict: Verdict,
        call_id: str = "",
        printed_by: str = "",
    ):
        workspace.masker.learn(workspace.state.env)
        self._writer = workspace.outputs.writer(printed_by)
        self._size = self.line_count = 0
        super().__init__(workspace, self._writer, command, by, verdict, call_id)

    @defer_signals
    def write(self, data: bytes) -> None:
        self._writer.write(data)
        self._size += len(data)
        self.line_count += data.count(b"\n")

    def store_masks(self) -> None:
        """Stores where the finished output holds secrets that another process might not know."""
        outputs = self._workspace.outputs
        if outputs.masker.known_secrets:
            outputs.masked_lines(self.cache_id, 1, 1)  # the first look-up stores them all

    @defer_signals
    def finish(
        self,
        exit_code: int | None,
        *,
        stopped: str = "",
        note: str = "",
        lines: int | None = None,
        evidence: Evidence | None = None,
        headline: str = "",
        suspects: tuple[StoredSuspect, ...] = (),
        system_changes: tuple[StoredChange, ...] = (),
        partial: str = "",
    ) -> CommandFinished:
        """Logs the command's end. `lines` is for a caller that has a better count than newlines."""
        self._is_open = False
        self._writer.close(STOPPED if stopped else partial)
        return self._log_end(
            evidence=evidence or Evidence(self.cache_id, ""),
            exit_code=exit_code,
            total_bytes=self._size,
            total_lines=self.line_count if lines is None else lines,
            headline=headline,
            suspects=suspects,
            system_changes=system_changes,
            note=note,
            stopped=stopped,
        )
