"""Takes traces, and finds the slow callee, the deepest error, and calls that stopped."""

import re
from collections import Counter
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import takewhile
from typing import Self

from truncation.compare.significance import Share
from truncation.dumps import hints
from truncation.dumps.traces.analysis import failures, fold_names, grouped, label, one_line
from truncation.dumps.traces.formats import read_spans
from truncation.dumps.traces.spans import Operation, Span, Trace, link
from truncation.text.units import counted, format_duration
from truncation.triage.evidence import EvidenceFile, Quote
from truncation.triage.observations import DEGRADED, ODD, Observations, Problem
from truncation.triage.telemetry.error_wording import UNREACHABLE, peer_named, said
from truncation.triage.telemetry.subjects import SubjectNames
from truncation.triage.telemetry.trace_delays import by_culprit, discount_waiting, find_delays

_HEAD_BYTES = 1 << 16
_MIN_FAILING_SHARE, _MIN_RISE = 0.05, 4.0  # of an operation's spans; times the baseline's share
_MIN_SHARE_OF_TIME, _MIN_GRAVE_MS = 0.1, 500.0  # a delay below both is merely odd
_MIN_FAILURES = 3  # unless they are most of an operation's spans
_MIN_HABIT, _MIN_RUN = 0.95, 10  # the share of spans that made a call; those in a row that do not


class _Traces:
    """The spans of some files, linked across them."""

    def __init__(self, files: list[tuple[EvidenceFile, list[Span]]]) -> None:
        self._file_of = {_unlinked(span): file for file, spans in files for span in spans}
        fold_names(list(self._file_of))
        self.traces: list[Trace] = link(self._file_of)
        self.spans = [span for trace in self.traces for span in trace.spans]
        self.sizes = Counter(span.operation for span in self.spans)
        self.calls = {
            (span.parent.service, span.service)
            for span in self.spans
            if span.parent and span.parent.service != span.service and not span.is_async
        }

    @cached_property
    def whole(self) -> list[Span]:
        """Where spans were lost, a parent's time and calls cannot be judged."""
        whole = [span for one in self.traces if not one.orphans for span in one.spans]
        discount_waiting(whole or self.spans)
        return whole or self.spans

    def quote(self, span: Span) -> Quote:
        return self._file_of[span].quote_around(span.line, f'"{span.id.partition("/")[0]}"')


class TraceAnalyser:
    def __init__(self) -> None:
        self._files: list[tuple[EvidenceFile, list[Span]]] = []

    def read(self, file: EvidenceFile) -> bool:
        if not re.search(hints.TRACES, file.data[:_HEAD_BYTES]):
            return False
        spans, others = read_spans(file.data)
        if is_traces := len(spans) > len(others):  # a log may hold a few
            self._files.append((file, spans))
        return is_traces

    def observe(self, seen: Observations, baseline: Self | None) -> None:
        if not self._files:
            return
        now, usual = _Traces(self._files), _Traces(baseline._files if baseline else [])
        subjects = SubjectNames(seen)
        for caller, callee in now.calls | usual.calls:
            seen.dependencies.add((subjects.workload(caller), subjects.workload(callee)))
        for find in _delays, _errors, _missing_calls:
            strongest = grouped(find(now, usual, subjects), lambda one: one.subject)
            seen.problems += (own[0] for own in strongest.values())
        spans = counted(len(now.spans), "span")
        seen.looked_at.append(f"{counted(len(now.traces), 'trace')} ({spans})")


def _unlinked(span: Span) -> Span:
    """Linking changes a span, and the files may be observed again."""
    fresh = copy(span)
    fresh.children = []
    return fresh


def _delays(now: _Traces, usual: _Traces, subjects: SubjectNames) -> Iterator[Problem]:
    all_time = sum(trace.root.duration for trace in now.traces)
    for service, delay in by_culprit(find_delays(now.whole, usual.whole), now.calls):
        callee, operation, caller = delay.site
        some = f"{len(delay.slow):,} of {delay.total:,}"
        time = format_duration(delay.typical)
        share = sum(span.self_time for span in delay.slow) / (all_time or 1)
        is_grave = share >= _MIN_SHARE_OF_TIME or delay.typical >= _MIN_GRAVE_MS
        if not caller:
            reason = f"{some} spans of {one_line(operation)} take {time} of their own"
        else:
            way = f"from {caller} to it" if service == callee else f"from it to {callee}"
            reason = f"{some} calls {way} lose {time} in the network or a queue"
        yield Problem(
            subjects.workload(service),
            f"{reason}, where the usual latency is {format_duration(delay.usual)}",
            [now.quote(delay.slow[0]), now.quote(delay.slow[-1])],
            (DEGRADED if is_grave else ODD) + min(share, 1) / 4,
            since=delay.slow[0].start / 1000,
            is_cause=is_grave,
        )


def _errors(now: _Traces, usual: _Traces, subjects: SubjectNames) -> Iterator[Problem]:
    known = Counter(span.operation for group in failures(usual.traces) for _, span in group)
    for group in failures(now.traces):
        trace, span = group[0]
        own = Share(len(group), now.sizes[span.operation])
        before = Share(known[span.operation], usual.sizes[span.operation])
        is_blip = own.rate < _MIN_FAILING_SHARE or (own.events < _MIN_FAILURES and own.rate < 0.5)
        is_handled = trace.root.error is None
        if is_blip or (not own.exceeds(before, _MIN_RISE) if before.events else False):
            continue
        if is_handled and not before.size:
            continue
        subject, message = subjects.workload(span.service), span.error or ""
        is_cut_off = UNREACHABLE.search(message)
        reason = (
            f"errors begin in its {one_line(span.name)}, in {len(group):,} of {own.size:,} spans"
        )
        yield Problem(
            subject,
            f"{reason}: {said(message)}" if message else reason,
            [now.quote(span)],
            DEGRADED + own.rate / 4,
            since=min(one.start for _, one in group) / 1000,
            is_cause=not (is_cut_off or is_handled),
            blames=peer_named(message, subject, subjects) if is_cut_off else None,
        )


def _missing_calls(now: _Traces, usual: _Traces, subjects: SubjectNames) -> Iterator[Problem]:
    """An operation that has stopped calling what it always called returns early, or has failed."""
    healthy = grouped(usual.whole, lambda span: span.operation)
    for operation, spans in grouped(now.whole, lambda span: span.operation).items():
        before = healthy.get(operation, [])
        if min(len(before), len(spans)) < _MIN_RUN:
            continue
        spans.sort(key=lambda span: -span.start)
        habits = Counter(callee for span in before for callee in _callees(span))
        for callee, count in sorted(habits.items()):
            if count >= _MIN_HABIT * len(before) and (run := _run_without(callee, spans)):
                yield Problem(
                    subjects.workload(operation[0]),
                    f"its last {len(run):,} spans of {one_line(operation[1])} do not call"
                    f" {label(callee)}, as {count:,} of {len(before):,} do in the baseline",
                    [now.quote(run[-1])],
                    ODD + 0.5,
                    since=run[-1].start / 1000,
                )


def _run_without(callee: Operation, latest_first: list[Span]) -> list[Span]:
    run = list(takewhile(lambda span: callee not in _callees(span), latest_first))
    return run if len(run) >= _MIN_RUN else []


def _callees(span: Span) -> set[Operation]:
    """Returns what it calls, itself or through a client's span."""
    further = (
        one for child in span.children for one in child.children if one.service != span.service
    )
    own = (one for one in further if one.parent and one.parent.service == span.service)
    return {one.operation for one in (*span.children, *own)}
