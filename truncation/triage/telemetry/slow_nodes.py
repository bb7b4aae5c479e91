"""Finds a node on which most workloads have slowed down, each by itself."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from truncation.triage.observations import DEGRADED, Problem, Subject

_MIN_SLOW, _MIN_INDEPENDENT = 3, 2  # workloads; those among them that call no slow one
_MIN_SLOW_SHARE, _MIN_TIMES_ELSEWHERE = 0.6, 2.0


def slow_nodes(
    problems: Sequence[Problem], serving: set[Subject], needs: set[tuple[Subject, Subject]]
) -> Iterator[Problem]:
    """`serving` are the workloads whose latency is measured, and `needs` includes their nodes."""
    grave = [one for one in problems if one.strength >= DEGRADED and one.subject in serving]
    slow = {one.subject: one for one in grave}
    explained = {one for one, needed in needs if needed in slow}
    explained |= {one.subject for one in grave if one.is_cause}
    hosted = defaultdict(set)
    for one, needed in needs:
        if needed.kind == "node" and one in serving:
            hosted[needed].add(one)
    for node, own in sorted(hosted.items()):
        here, others = sorted(own & slow.keys()), serving - own
        share, elsewhere = len(here) / len(own), len(others & slow.keys()) / (len(others) or 1)
        is_many = len(here) >= _MIN_SLOW and len(set(here) - explained) >= _MIN_INDEPENDENT
        stands_out = share >= max(_MIN_SLOW_SHARE, _MIN_TIMES_ELSEWHERE * elsewhere)
        holds_every_source = slow.keys() - explained <= own
        if others and is_many and (stands_out or holds_every_source):
            worst = max((slow[one] for one in here), key=lambda one: one.strength)
            yield Problem(
                node,
                f"{len(here)} of its {len(own)} serving workloads have slowed down, against"
                f" {len(others & slow.keys())} of {len(others)} elsewhere, as a delay in its"
                f" network or a lack of CPU would cause. For {worst.subject.name}, {worst.reason}",
                worst.evidence,
                worst.strength,
                f"kubectl describe node {node.name}",
                since=worst.since,
                is_cause=True,
            )
