"""Adds what the user's sources know to a live triage: alerts, metrics, stored logs and traces."""

import re
import time
from collections.abc import Generator, Iterator
from typing import Self

from shello.agent.progress import FleetProgress, Progress
from shello.agent.recording import RawRecording
from shello.agent.triage.gatherer import Gatherer
from shello.agent.triage.probe_run import NOT_EVIDENCE, STOPPED, ProbeResult, ProbeTask
from shello.agent.triage.source_fetch import ALERTS, SourceAnswer, SourceFetch
from shello.sources.registry import SOURCE_TYPES
from shello.text import one_line
from shello.triage.misses import Miss
from shello.triage.other_clusters import ClusterFilter
from shello.triage.probes import Probe
from shello.triage.source_probes import SourceScope, SourceTask
from truncation.triage.bundle import masked_text
from truncation.triage.evidence import EvidenceFile
from trust import Level, Target, Verdict

_POLL_SECONDS = 0.02
_GRACE_SECONDS = 1.0  # in which a query that is billed as it runs can be stopped
_MAX_REASON_CHARS = 200
_NOTHING = "nothing matches"
_FOREIGN = "its pods are not this cluster's; if they are, set its contexts"
_EMPTY = re.compile(rb'(?s).{0,9999}?"result":\[\]\}\}\n|\{"(?:data|resourceSpans)":\[\s*\]\}\n|')


class SourceGatherer:
    """Asks the sources from the start of its block, while other probes run. With no scope, none."""

    def __init__(self, scope: SourceScope | None, gatherer: Gatherer) -> None:
        self._scope = scope or SourceScope()
        self._gatherer, self._workspace = gatherer, gatherer.workspace
        settings, env = self._workspace.settings, self._workspace.state.env
        names = scope.sources(settings) if scope else ()
        self._fetches = [SourceFetch(name, self._scope, settings, env) for name in names]

    def __enter__(self) -> Self:
        types = [SOURCE_TYPES[one.config.type] for one in self._fetches]
        has_alerts = any(kind.holds == "alerts" for kind in types)
        for fetch, kind in zip(self._fetches, types, strict=True):
            if self._workspace.interrupt.requested:
                fetch.give_up()
            # Prometheus knows no silences, so its alerts are only the second choice.
            fetch.start(kind.holds == "alerts" if has_alerts else kind.language == "PromQL")
        return self

    def __exit__(self, *_: object) -> None:
        for fetch in self._fetches:
            fetch.give_up()
        billed = [one for one in self._fetches if one.config.type == "cloudwatch_logs"]
        end = time.monotonic() + _GRACE_SECONDS
        while any(fetch.pending for fetch in billed) and time.monotonic() < end:
            time.sleep(_POLL_SECONDS)

    def collect(self) -> Generator[Progress, None, list[EvidenceFile]]:
        """Waits for the answers, records them, and returns those that are evidence."""
        interrupt = self._workspace.interrupt
        while not interrupt.requested and (pending := self._pending()):
            total = sum(len(fetch.answers) for fetch in self._fetches)
            running = tuple(dict.fromkeys(task.request.name for task in pending))
            yield FleetProgress(total - len(pending), total, 0, 0, running, "analysing")
            time.sleep(_POLL_SECONDS)
        return [file for fetch in self._fetches for file in self._evidence_of(fetch)]

    def _pending(self) -> list[SourceTask]:
        return [task for fetch in self._fetches if not fetch.is_overdue for task in fetch.pending]

    def _evidence_of(self, fetch: SourceFetch) -> Iterator[EvidenceFile]:
        late = f"no answer in {fetch.config.timeout} s" if fetch.is_overdue else STOPPED
        answers = list(self._of_this_cluster(fetch, fetch.results(late)))
        found = [one for one in answers if not (one.failure or _is_empty(one))]
        read = {(one.task.probe, one.task.origin) for one in found}
        failed = {(one.task.probe, one.task.origin) for one in answers if one.failure}
        for answer in answers:
            task, reason = answer.task, answer.failure or answer.reply.partial
            if not reason and (task.probe, task.origin) not in read | failed:
                reason = _NOTHING
            if reason:
                place = fetch.name + (task.origin and f" for {task.origin}")
                reason = one_line(reason, _MAX_REASON_CHARS)
                self._gatherer.misses.append(Miss(task.probe, place, reason))
            file = self._record(answer)
            if not (answer.failure or _is_empty(answer)):
                yield file
        if names := dict.fromkeys(one.task.probe for one in found):
            self._gatherer.looked_at.append(f"in {fetch.name}: {', '.join(names)}")
        elif not answers:
            self._gatherer.misses.append(Miss(f"the source {fetch.name}", "", "no probe applies"))

    def _of_this_cluster(
        self, fetch: SourceFetch, answers: list[SourceAnswer]
    ) -> Iterator[SourceAnswer]:
        pods = [pod.metadata.name for pod in self._scope.pods]
        # An alert may well be about a pod that is gone, so it tells nothing of the cluster.
        stored = (one.reply.data for one in answers if one.task.probe != ALERTS)
        own = ClusterFilter(pods, stored if pods else ())
        for answer in answers:
            if own.is_all_foreign and not fetch.config.contexts:
                yield answer._replace(failure=answer.failure or _FOREIGN)
            else:
                data = own.keep_own(answer.reply.data)
                yield answer._replace(reply=answer.reply._replace(data=data))

    def _record(self, answer: SourceAnswer) -> EvidenceFile:
        (task, reply, failure), workspace = answer, self._workspace
        line, mask = task.request.line(), workspace.masker
        line = "shello alerts" if task.probe == ALERTS else line
        target = Target("host", task.origin) if task.origin else None
        verdict = Verdict(Level.AUTO, "a source only reads", targets=(target,) if target else ())
        note = f"Not examined: {failure}." if failure else NOT_EVIDENCE if task.request.list else ""
        with RawRecording(
            workspace, line, by=self._gatherer.caller.by, verdict=verdict, printed_by=line
        ) as recording:
            recording.write(reply.data)
            recording.finish(int(bool(failure)), note=note, partial=reply.partial)
        recording.store_masks()
        data = masked_text([reply.data], mask.stream(line, workspace.state.cwd))
        file = EvidenceFile(recording.cache_id, data, mask.mask(line), task.origin)
        probe = Probe(f"{task.probe} in {task.request.name}", line)
        # Its misses are named above, where alternatives are taken together.
        listed = ProbeTask(probe, line, target, is_evidence=False)
        self._gatherer.results.append(
            ProbeResult(listed, file, one_line(failure, _MAX_REASON_CHARS))
        )
        return file


def _is_empty(answer: SourceAnswer) -> bool:
    """No alerts is an answer, but no series or lines leaves that side unseen."""
    if answer.task.probe == ALERTS:
        return False
    return bool(answer.task.request.list or _EMPTY.fullmatch(answer.reply.data))
