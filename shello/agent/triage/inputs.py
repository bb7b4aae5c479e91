"""Gathers the evidence of an input: a file, a directory, an archive or cached outputs."""

import os
import re
import shlex
from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path

from shello.agent.fleet.authorize import Caller, require_approval
from shello.agent.progress import Progress
from shello.agent.recording import RawRecording
from shello.agent.tool import authorize_reading
from shello.agent.triage.probe_run import STOPPED
from shello.agent.triage.source import Source
from shello.agent.workspace import Workspace
from shello.conversation import commands_in
from shello.errors import ShelloError
from shello.triage.inputs import bundle_evidence, outputs_evidence, path_of, secret_reader
from shello.triage.request import TriageRequest
from truncation.triage.analysers import TriageAnalysis
from truncation.triage.bundle import Bundle
from truncation.triage.evidence import EvidenceFile, Quote
from trust import Level, Verdict
from trust.masking.origins import is_credentials_file


def input_source(name: str, workspace: Workspace, caller: Caller) -> Source:
    path = Path(workspace.state.cwd, os.path.expanduser(name))
    is_cache_id = re.fullmatch(r"(?i)cmd_\d+", name) or (name.isdecimal() and not path.exists())
    if workspace.host and not is_cache_id:
        host = workspace.host.name
        raise ShelloError(f"Triage cannot open a file on {host}. `cat` it, and give its cache id.")
    if is_cache_id:
        return CachedSource(name, workspace, caller)
    return BundleSource(name, str(path), workspace, caller)


class _InputSource(Source):
    is_live = False

    def __init__(self, name: str, workspace: Workspace, caller: Caller) -> None:
        self.place = name
        self._workspace = workspace
        self._caller = caller
        self._skipped: list[str] = []
        self._cached: dict[str, str] = {}

    def not_looked_at(self) -> list[str]:
        return self._skipped

    def outputs(self) -> list[tuple[str, str]]:
        return [(cache_id, name) for name, cache_id in self._cached.items()]

    def _until_stopped(self, files: Iterable[EvidenceFile]) -> Iterator[EvidenceFile]:
        for file in files:
            if self._workspace.interrupt.requested:
                self._skipped.insert(0, f"the files from {file.name} on ({STOPPED})")
                return
            yield file


class CachedSource(_InputSource):
    """A cached output, or those that `each` or a triage has gathered under its id."""

    def authorize(self, request: TriageRequest) -> Generator[Progress, None, Verdict]:
        workspace = self._workspace
        self.place = workspace.outputs.open(self.place).id
        if self._caller.by == "model":
            yield from authorize_reading(self.place, self._caller.call_id, workspace)
        command = commands_in(workspace.conversation.record).get(self.place)
        is_secret = bool(command and command.started.reads_credentials)
        return Verdict(Level.AUTO, "it reads the cache", reads_credentials=is_secret)

    def gather(
        self, analysis: TriageAnalysis, branch: Workspace
    ) -> Generator[Progress, None, None]:
        outputs, record = branch.outputs, branch.conversation.record
        files = outputs_evidence(self.place, outputs.open, record, outputs.masker, self._skipped)
        analysis.read(self._until_stopped(files))
        yield from ()


class BundleSource(_InputSource):
    """A file, a directory or an archive. The files that are cited get cache ids."""

    def __init__(self, name: str, path: str, workspace: Workspace, caller: Caller) -> None:
        super().__init__(name, workspace, caller)
        self._path = path

    def authorize(self, request: TriageRequest) -> Generator[Progress, None, Verdict]:
        workspace, path = self._workspace, self._path
        context = workspace.command_context(self._caller.by)
        verdict = workspace.guard.gate.judge_path(path, context, write=False)

        def is_withheld(name: str) -> bool:
            """Whether a file inside needs an approval that its folder did not get."""
            inner = workspace.guard.gate.judge_path(os.path.join(path, name), context, write=False)
            is_secret = is_credentials_file(name) and not verdict.reads_credentials
            return inner.forbidden or inner.level > verdict.level or is_secret

        if self._caller.by == "model":
            action = f"Read {self.place} for: {request.line()}"
            yield from require_approval(action, verdict, self._caller, workspace)
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            raise ShelloError(f"{self.place} is not a file, a directory or an archive.")
        is_screened = self._caller.by == "model" and workspace.guard.policy.enabled
        self._bundle = Bundle(path, is_withheld if is_screened else None)
        self._skipped += self._bundle.skipped
        return verdict

    def gather(
        self, analysis: TriageAnalysis, branch: Workspace
    ) -> Generator[Progress, None, None]:
        branch.masker.learn(branch.state.env)
        analysis.read(self._until_stopped(bundle_evidence(self._bundle, branch.masker)))
        yield from ()

    def cache_cited(self, quotes: Sequence[Quote], branch: Workspace) -> dict[str, str]:
        wanted = {quote.file for quote in quotes}
        for name, chunks in self._bundle if wanted else ():
            if name in wanted and name not in self._cached:
                reader = secret_reader(self._bundle, name)
                verdict = Verdict(Level.AUTO, "it is cited", reads_credentials=bool(reader))
                title = f"cat {shlex.quote(path_of(self._bundle, name))}"
                with RawRecording(
                    branch, title, by=self._caller.by, verdict=verdict, printed_by=reader
                ) as recording:
                    for chunk in chunks:
                        recording.write(chunk)
                    recording.finish(None)
                recording.store_masks()
                self._cached[name] = recording.cache_id
        return self._cached
