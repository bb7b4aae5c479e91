"""Carries out a triage: authorizes it, gathers its evidence, and records its digest."""

import time
from collections import defaultdict
from collections.abc import Generator, Iterable
from datetime import datetime

from msgspec.structs import replace

from shello.agent.fleet.authorize import USER, Caller
from shello.agent.progress import Progress, TriageFinished
from shello.agent.recording import RawRecording
from shello.agent.triage.cluster import ClusterSource
from shello.agent.triage.hosts import HostSource
from shello.agent.triage.inputs import input_source
from shello.agent.triage.source import Source
from shello.agent.untrusted import result_overhead
from shello.agent.workspace import Workspace
from shello.conversation.events import Citation, Evidence, StoredChange, StoredSuspect
from shello.triage.request import TriageRequest
from shello.triage.result import as_data, digest_of
from truncation.triage.analysers import TriageAnalysis
from truncation.triage.evidence import Quote
from truncation.triage.render import DEFAULT_BUDGET, ChangeRow, SuspectRow

_UNLIMITED = 10**9


def run_triage(
    request: TriageRequest, workspace: Workspace, caller: Caller = USER, budget: int | None = None
) -> Generator[Progress, None, None]:
    """Runs a triage as one command of the dialogue, with each probe logged in a branch of it.

    After Ctrl-C it still yields its result, from what has been gathered.
    """
    request.check()
    if request.hosts or request.is_for_cluster:
        workspace = workspace.at_home()
    source = _source_for(request, workspace, caller)
    verdict = yield from source.authorize(request)
    baseline = input_source(request.baseline, workspace, caller) if request.baseline else None
    if baseline and (yield from baseline.authorize(request)).reads_credentials:
        verdict = replace(verdict, reads_credentials=True)
    with (
        workspace.interrupt.deferred(),
        RawRecording(
            workspace, request.line(), by=caller.by, verdict=verdict, call_id=caller.call_id
        ) as recording,
    ):
        yield recording.started
        branch, mask = workspace.fork(branch=recording.cache_id), workspace.masker.mask
        analysis, healthy = TriageAnalysis(), TriageAnalysis() if baseline else None
        if baseline and healthy:
            yield from baseline.gather(healthy, branch)
        yield from source.gather(analysis, branch)
        seen = analysis.observe(healthy, time.time() if source.is_live else None)
        seen.looked_at += source.looked_at()
        missed = source.not_looked_at()
        missed += (
            f"in the baseline, {one}" for one in (baseline.not_looked_at() if baseline else ())
        )
        seen.not_looked_at = list(map(mask, missed + seen.not_looked_at))
        place = mask(source.place)
        cache_ids = source.cache_cited(digest_of(seen, request, place, _UNLIMITED).cited, branch)
        listing = "".join(f"{cache_id}  {what}\n" for cache_id, what in source.outputs())
        note = listing and f"{recording.cache_id} ends with a list of the outputs behind it."
        budget = budget or DEFAULT_BUDGET - result_overhead(note, recording.cache_id)
        digest = digest_of(seen, request, place, budget, cache_ids)
        recording.write("\n".join(filter(None, [digest.text, listing])).encode(errors="replace"))
        shown = ((1, digest.text.count("\n")),)
        finished = recording.finish(
            0,
            evidence=Evidence(recording.cache_id, digest.text, shown, _parts(digest.cited)),
            note=note,
            suspects=tuple(map(_stored_suspect, digest.suspects)),
            system_changes=tuple(map(_stored_change, digest.changes)),
            stopped="interrupt" if workspace.interrupt.requested else "",
        )
        yield TriageFinished(finished, as_data(digest))


def _source_for(request: TriageRequest, workspace: Workspace, caller: Caller) -> Source:
    if request.input:
        return input_source(request.input, workspace, caller)
    if request.is_for_cluster:
        return ClusterSource(request, workspace, caller)
    return HostSource(request.hosts, workspace, caller)


def _stored_suspect(row: SuspectRow) -> StoredSuspect:
    cited, change = _citations(row.evidence), _stored_change(row.change) if row.change else None
    return StoredSuspect(
        row.name, row.kind, row.reason, cited, row.since, tuple(row.effects), change
    )


def _stored_change(row: ChangeRow) -> StoredChange:
    at = datetime.fromisoformat(row.time).timestamp()
    return StoredChange(at, row.name, row.text, _citations(row.evidence[:1]))


def _citations(quotes: Iterable[Quote]) -> tuple[Citation, ...]:
    return tuple(Citation(cache_id, line, line, (text,)) for cache_id, line, text in quotes)


def _parts(quotes: Iterable[Quote]) -> tuple[Evidence, ...]:
    """Returns the lines that the digest shows of each output, which an answer may cite."""
    by_output = defaultdict[str, dict[int, str]](dict)
    for cache_id, line, text in quotes:
        by_output[cache_id][line] = text
    return tuple(
        Evidence(
            cache_id,
            "\n".join(f"{number}: {text}" for number, text in lines.items()),
            tuple((number, number) for number in lines),
        )
        for cache_id, lines in by_output.items()
    )
