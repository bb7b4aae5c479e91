"""Runs the targets in a thread pool, retries those that were refused, and stops stragglers."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from shello.agent.fleet.target import TargetRun
from shello.agent.progress import FleetProgress
from shello.interrupts import Interrupt

_POLL_SECONDS = 0.1
_MIN_STRAGGLER_SECONDS = 10
_STRAGGLER_FACTOR = 4  # times as long as the slowest that has answered
_QUORUM = 8  # answers, or half of all, tell how long an answer takes
_MAX_PARALLEL_RETRIES = 8  # sshd's default MaxStartups starts to refuse at 10
_MAX_REFUSED_ROUNDS = 4
_RETRY_SECONDS = 0.25


def run_targets(
    targets: Sequence[TargetRun],
    run: Callable[[TargetRun], None],
    interrupt: Interrupt,
    *,
    parallel: int,
    wait_for_stragglers: bool,
) -> Generator[FleetProgress, None, None]:
    """Runs every target, and then again, fewer at once, those that a busy sshd has refused.

    However this ends, nothing is left running.
    """

    def one_round(due: Sequence[TargetRun], at_once: int) -> Iterator[FleetProgress]:
        with ThreadPoolExecutor(at_once, "each") as pool:
            try:
                pending = {pool.submit(run, target) for target in due}
                while pending:
                    ended, pending = wait(pending, _POLL_SECONDS)
                    for future in ended:
                        future.result()
                    if interrupt.requested:
                        _stop(targets)
                    elif not wait_for_stragglers:
                        _give_up_on_stragglers(targets)
                    yield _progress(targets)
            except BaseException:
                _stop(targets)
                raise

    yield from one_round(targets, parallel)
    refused_rounds = 0
    while (due := [target for target in targets if target.refused]) and not interrupt.requested:
        time.sleep(_RETRY_SECONDS * 2**refused_rounds)
        parallel = max(1, min(parallel // 2, _MAX_PARALLEL_RETRIES))
        yield from one_round(due, parallel)
        refused_rounds = refused_rounds + 1 if all(target.refused for target in due) else 0
        if refused_rounds == _MAX_REFUSED_ROUNDS:
            break


def _progress(targets: Sequence[TargetRun]) -> FleetProgress:
    ended = [target for target in targets if target.attempts and not target.refused]
    return FleetProgress(
        done=len(ended),
        total=len(targets),
        failed=sum(target.member.failed for target in ended),
        size=sum(target.size for target in targets),
        running=tuple(target.member.name for target in targets if target.last_output_at),
    )


def _stop(targets: Sequence[TargetRun]) -> None:
    for target in targets:
        target.stop("by the user")


def _give_up_on_stragglers(targets: Sequence[TargetRun]) -> None:
    durations = [target.seconds for target in targets if target.member.output]
    if len(durations) < min(_QUORUM, len(targets) / 2):
        return
    max_silence = max(_MIN_STRAGGLER_SECONDS, _STRAGGLER_FACTOR * max(durations))
    for target in targets:
        if (
            last_output_at := target.last_output_at
        ) and time.monotonic() - last_output_at > max_silence:
            target.stop("when long silent after others had answered (set a timeout to wait)")
