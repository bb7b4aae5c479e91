"""Runs the visits, a bounded number at once."""

import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from shello.agent.each.visit import Visit
from shello.agent.progress import Advanced
from shello.interrupts import Interrupt

_TICK = 0.1
_PATIENCE_SECONDS = 10
_PATIENCE_FOLD = 4  # times as long as the slowest that has answered
_QUORUM = 8  # answers, or half of all, tell how long an answer takes


def visit_all(
    visits: Sequence[Visit],
    run: Callable[[Visit], None],
    interrupt: Interrupt,
    *,
    parallel: int,
    patient: bool,
) -> Generator[Advanced, None, None]:
    """However this ends, nothing is left running. Unless `patient`, it gives up on stragglers."""
    with ThreadPoolExecutor(parallel, "each") as pool:
        try:
            pending = {pool.submit(run, visit) for visit in visits}
            while pending:
                ended, pending = wait(pending, _TICK)
                for future in ended:
                    future.result()
                if interrupt.requested:
                    _stop(visits)
                elif not patient:
                    _give_up_on_stragglers(visits)
                running = tuple(visit.member.name for visit in visits if visit.heard_at)
                failed = sum(visit.member.failed for visit in visits)
                size = sum(visit.size for visit in visits)
                yield Advanced(len(visits) - len(pending), len(visits), failed, size, running)
        finally:
            _stop(visits)


def _stop(visits: Sequence[Visit]) -> None:
    for visit in visits:
        visit.stop("by the user")


def _give_up_on_stragglers(visits: Sequence[Visit]) -> None:
    took = [visit.seconds for visit in visits if visit.member.profile]
    if len(took) < min(_QUORUM, len(visits) / 2):
        return
    patience = max(_PATIENCE_SECONDS, _PATIENCE_FOLD * max(took))
    for visit in visits:
        if (heard_at := visit.heard_at) and time.monotonic() - heard_at > patience:
            visit.stop("when long silent after others had answered (set a timeout to wait)")
