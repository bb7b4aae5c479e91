"""`Gatherer`: puts each probe to the gate, and runs those that pass side by side."""

import shlex
import threading
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

from msgspec.structs import replace

from shello.agent.fleet.authorize import Caller, judge_remote_command, require_approval
from shello.agent.progress import FleetProgress, Progress
from shello.agent.triage.probe_run import ProbeResult, ProbeTask, not_run, run_probe
from shello.agent.workspace import Workspace
from shello.triage.misses import Miss
from shello.triage.probes import Probe
from trust import Action, Level, Verdict

MAX_PARALLEL = 32
MAX_PARALLEL_ON_ONE_HOST = 8  # sshd allows ten sessions on a connection, by default

_POLL_SECONDS = 0.1
_FIRST_WORDS = "These probes apply:"


class Gatherer:
    """Runs the probes of one triage. `results` has all of them, in order."""

    def __init__(self, workspace: Workspace, caller: Caller, *, is_remote: bool = False) -> None:
        self.workspace = workspace
        self.caller = caller
        self.results: list[ProbeResult] = []
        self.misses: list[Miss] = []
        self.looked_at: list[str] = []  # what the analysis cannot tell from the outputs
        self._is_remote = is_remote
        self._approved = Level.ASK  # until `approve` says what the caller has been allowed
        self._verdicts: dict[str, Verdict] = {}

    def judge(self, command: str) -> Verdict:
        if command not in self._verdicts:
            self._verdicts[command] = (
                judge_remote_command(command, self.caller, self.workspace)
                if self._is_remote
                else self.workspace.judge(command, self.caller.by)
            )
        return self._verdicts[command]

    def admit(self, probes: Iterable[Probe]) -> list[Probe]:
        """Returns the probes that may run once the triage is approved, and notes the others."""
        admitted = []
        for probe in probes:
            lines = filter(None, (probe.command, probe.when))
            if refusal := next(filter(None, (self._refusal(probe, one) for one in lines)), ""):
                self.misses.append(Miss(probe.name, "", refusal))
            else:
                admitted.append(probe)
        return admitted

    def approve(self, action: str, verdict: Verdict) -> Generator[Progress, None, None]:
        """Gets one approval for the whole triage, or raises. No probe asks after this."""
        yield from require_approval(action, verdict, self.caller, self.workspace)
        if self.caller.by == "model":
            self._approved = min(verdict.level, Level.ASK)

    def run(
        self, tasks: Sequence[ProbeTask], next_step: str = "analysing"
    ) -> Generator[Progress, None, list[ProbeResult]]:
        """Runs the tasks, and returns their results. However it ends, none is left running."""
        hosts = {task.origin if task.ssh else "" for task in tasks}
        slots = {task.origin: threading.Semaphore(MAX_PARALLEL_ON_ONE_HOST) for task in tasks}
        refusals = [self._refusal(task.probe, task.command) for task in tasks]
        at_once = min(MAX_PARALLEL, MAX_PARALLEL_ON_ONE_HOST * max(len(hosts), 1))
        with ThreadPoolExecutor(at_once, "triage") as pool:
            try:
                futures = [
                    pool.submit(self._run, task, refusal, slots[task.origin])
                    for task, refusal in zip(tasks, refusals, strict=True)
                ]
                while wait(futures, _POLL_SECONDS).not_done:
                    yield _progress(tasks, futures, next_step)
            except BaseException:
                self.workspace.interrupt.requested = True
                raise
        yield _progress(tasks, futures, next_step)
        results = [future.result() for future in futures]
        self.results += results
        return results

    def _run(self, task: ProbeTask, refusal: str, slot: threading.Semaphore) -> ProbeResult:
        if refusal:
            return not_run(task, refusal)
        verdict = self.judge(task.command)
        targets = dict.fromkeys([*verdict.targets, *filter(None, [task.target])])
        verdict = replace(verdict, targets=tuple(targets))
        line = shlex.join(["ssh", task.origin, task.command]) if task.ssh else task.command
        with slot:
            return run_probe(task, line, verdict, self.caller.by, self.workspace)

    def _refusal(self, probe: Probe, command: str) -> str:
        """Returns why a command may not run. That of a probe in the settings must be a read."""
        verdict, gate = self.judge(command), self.workspace.guard.gate
        may_run = verdict.level <= (Level.AUTO if probe.is_own else self._approved)
        if (may_run or not gate.policy.enabled) and gate.decide(verdict) is not Action.REFUSE:
            return ""
        return f"the gate does not run it unasked: {verdict.reason}"


def applicability_probe(probes: Iterable[Probe]) -> Probe:
    """Returns one probe that prints the names of those whose `when` holds."""
    tests = (
        f"if ( {_ended(probe.when)} ) >/dev/null 2>&1; then echo {shlex.quote(probe.name)}; fi"
        for probe in probes
        if probe.when
    )
    return Probe("which probes apply", "; ".join([f"echo {_FIRST_WORDS}", *tests]))


def _ended(test: str) -> str:
    """Ends a comment. Any other test stays on its line, as csh takes no newline in quotes."""
    return f"{test}\n" if "#" in test else test


def has_answered(result: ProbeResult) -> bool:
    """Whether the command of `applicability_probe` began to run."""
    return any(line.endswith(_FIRST_WORDS) for line in result.file.lines)


def applicable(probes: Iterable[Probe], result: ProbeResult) -> list[Probe]:
    return [probe for probe in probes if not probe.when or probe.name in result.file.lines]


def _progress(
    tasks: Sequence[ProbeTask], futures: Sequence[Future[ProbeResult]], next_step: str
) -> FleetProgress:
    ended = [future.result() for future in futures if future.done()]
    running = (task for task, future in zip(tasks, futures, strict=True) if future.running())
    return FleetProgress(
        done=len(ended),
        total=len(tasks),
        failed=sum(bool(result.failure) for result in ended),
        size=sum(len(result.file.data) for result in ended),
        running=tuple(task.probe.name for task in running),
        next_step=next_step,
    )
