"""Carries out a fleet run: authorizes it, runs the targets, and digests their outputs together."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from shello.agent.execute import deadline_for
from shello.agent.fleet.authorize import USER, AuthorizedRun, Caller, authorize
from shello.agent.fleet.pool import run_targets
from shello.agent.fleet.target import TargetRun
from shello.agent.progress import FleetFinished, Progress
from shello.agent.recording import RawRecording
from shello.agent.untrusted import result_overhead
from shello.agent.workspace import Workspace
from shello.conversation.events import CommandFinished, Evidence
from shello.fleet import FleetRequest
from shello.fleet.request import DEFAULT_PARALLEL
from shello.outputs import Outputs
from truncation import CacheError
from truncation.fleet import MaskedOutputs, Member, compare_parts, digest_parts, merge_by_time

MAX_MERGE_BYTES = 200_000_000
_MAX_PROTECTED_GROUPS = 12


def run_on_fleet(
    request: FleetRequest, workspace: Workspace, caller: Caller = USER
) -> Generator[Progress, None, CommandFinished]:
    """Runs a request, and returns its end with the one digest.

    The run is one command of the dialogue. Each target's command is logged in a branch of it.
    """
    workspace = workspace.at_home()
    authorized = yield from authorize(request, caller, workspace)
    line, verdict = authorized.request.line(), authorized.verdict
    with (
        workspace.interrupt.deferred(),
        RawRecording(
            workspace, line, by=caller.by, verdict=verdict, call_id=caller.call_id
        ) as recording,
    ):
        yield recording.started
        branch = workspace.fork(branch=recording.cache_id)
        # Like is compared with like: an app with the other apps, and not with their sidecars.
        by_container = len({remote.name for remote in authorized.remotes}) < len(authorized.remotes)
        targets = [TargetRun(remote, authorized, by_container) for remote in authorized.remotes]
        yield from _run_targets(targets, authorized, caller, branch)
        merged = _merge(targets, authorized, caller, branch) if request.merge else ""
        finished = _finish_with_digest(recording, targets, authorized, workspace, merged)
        yield FleetFinished(finished)
    return finished


def _run_targets(
    targets: Sequence[TargetRun], authorized: AuthorizedRun, caller: Caller, workspace: Workspace
) -> Iterator[Progress]:
    request, verdict = authorized.request, authorized.verdict
    attended = workspace.guard.attended or caller.by == "user"
    is_for_reads_only = caller.by == "user" and verdict.changes  # as `--timeout` is
    deadline = deadline_for(
        verdict, None if is_for_reads_only else request.timeout, attended=attended
    )
    lock, protected_at = threading.Lock(), 0

    def run(target: TargetRun) -> None:
        nonlocal protected_at
        target.run(workspace, caller.by, deadline)
        with lock:  # in the worker, so that the next targets cannot fill the cache first
            size = sum(other.size for other in targets)
            if size - protected_at > workspace.settings.cache_limit * 2 // 3:
                protected_at = size
                _protect_from_eviction(targets, workspace.outputs)

    yield from run_targets(
        targets,
        run,
        workspace.interrupt,
        parallel=request.parallel or DEFAULT_PARALLEL,
        wait_for_stragglers=verdict.changes or verdict.follows or bool(request.timeout),
    )


def _protect_from_eviction(targets: Sequence[TargetRun], outputs: Outputs) -> None:
    """Opens the outputs that the digest will need, as the cache evicts the least recently used."""
    members = [target.member for target in targets if target.member.cache_id]
    for so_far in compare_parts(members, quick=True).values():
        outliers = so_far.different[:_MAX_PROTECTED_GROUPS]
        needed = [group.members[0] for group in outliers]
        compared = (finding.usual for group in outliers for finding in group.differences[:2])
        needed += [so_far.answered[usual[0]] for usual in compared if usual]
        for member in (*so_far.alike[:1], *so_far.unanswered, *reversed(needed)):
            with suppress(CacheError):
                outputs.open(member.cache_id)


def _masked(outputs: Outputs) -> MaskedOutputs:
    return MaskedOutputs(outputs.open, outputs.masker.stream, outputs.policy, outputs.formats)


def _merge(
    targets: Sequence[TargetRun], authorized: AuthorizedRun, caller: Caller, workspace: Workspace
) -> str:
    """Merges the outputs by time, and returns a note on where that is, or why it is not."""
    logs = {
        target.member.name: target.member.cache_id for target in targets if target.member.output
    }
    if not logs or workspace.interrupt.requested:
        return ""
    if sum(target.size for target in targets) > MAX_MERGE_BYTES:
        return f"Not merged: that is over {MAX_MERGE_BYTES // 10**6} MB. Read a shorter time."
    title = f"(outputs of {workspace.log.branch}, merged by time)"
    read = replace(authorized.verdict, changes=False, targets=())
    problem = ""
    with RawRecording(workspace, title, by=caller.by, verdict=read) as recording:
        try:
            for chunk in merge_by_time(logs, _masked(workspace.outputs)):
                recording.write(chunk)
                if workspace.interrupt.requested:
                    problem = "The merge was stopped by the user."
                    break
        except (CacheError, OSError) as error:
            problem = f"Not merged: {error}"
        recording.finish(None, note=problem)
    return problem or f"Merged by time: {recording.cache_id}, {recording.line_count:,} lines."


def _finish_with_digest(
    recording: RawRecording,
    targets: Sequence[TargetRun],
    authorized: AuthorizedRun,
    workspace: Workspace,
    merged: str,
) -> CommandFinished:
    request, members = authorized.request, [target.member for target in targets]
    recording.write(_target_list(members).encode())
    stopped = "interrupt" if workspace.interrupt.requested else ""
    notes = ["Stopped by the user."] if stopped else []
    if request.command and any(target.cut_off for target in targets):
        notes.append("Where it was stopped, the command may still be running on the far side.")
    notes += authorized.note, merged, _cache_losses(targets, workspace.outputs)
    note = " ".join(
        filter(None, [*notes, f"{recording.cache_id} lists every {request.noun}'s cache id."])
    )
    policy = workspace.outputs.policy
    budget = min(policy.limit("default" if request.command else "log"), policy.safety_limit)
    digest = digest_parts(
        compare_parts(members, workspace.outputs.formats),
        _masked(workspace.outputs),
        budget=budget - result_overhead(note, recording.cache_id),
        noun=request.noun,
    )
    parts = tuple(Evidence(name, digest.quoted[name], at) for name, at in digest.shown.items())
    return recording.finish(
        int(any(member.failed or not member.output for member in members)),
        evidence=Evidence(recording.cache_id, digest.text, parts=parts),
        headline=digest.headline,
        note=note,
        stopped=stopped,
    )


def _target_list(members: Sequence[Member]) -> str:
    width = max(len(member.name) for member in members)
    return "".join(f"{m.name:{width}}  {m.cache_id or '-':7}  {m.ending}\n" for m in members)


def _cache_losses(targets: Sequence[TargetRun], outputs: Outputs) -> str:
    """Returns a note on any output that the cache could not keep."""
    if problem := next((target.problem for target in targets if target.problem), ""):
        return f"{problem}."
    with suppress(CacheError):
        gone = {target.member.cache_id for target in targets} - {"", *outputs.ids()}
        if gone:
            return f"All were compared in full, but the cache had no room to keep {len(gone):,}."
    return ""
