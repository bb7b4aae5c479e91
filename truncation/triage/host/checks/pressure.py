"""Finds a shortage of CPU, memory or I/O, and the process that causes it."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from truncation.text.units import format_bytes, format_number
from truncation.text.wording import percent
from truncation.triage.evidence import Quote
from truncation.triage.host.facts import Memory, Process, Reading
from truncation.triage.host.host import Host, lines_of
from truncation.triage.observations import DEGRADED, DOWN, ODD, Problem

# The percentage of the last 10 s in which some task was stalled
_STALLED = {"cpu": 40, "memory": 10, "io": 40}
_OVERLOAD, _BUSY_SHARE = 2, 0.8  # of the cores: their load, and their use
_SHORT_SHARE, _SHORT_WHILE_SWAPPED_SHARE, _PLENTY_BYTES = 0.05, 0.1, 4e9
_SWAPPED_SHARE, _THRASHING_PERCENT = 0.5, 50
_CULPRIT_SHARE, _MIN_IO_BYTES = 0.3, 1e6
_OWN_NAMES = "shello", "top", "ps"  # which are busy because they are looking


def check_cpu(host: Host) -> Iterator[Problem]:
    stall, load, cores = _stall(host, "cpu"), host.reading("loadavg", 3), host.number("cores") or 0
    used = sum(one.cpu for one in host.processes.values() if one.name not in _OWN_NAMES)
    # The load also counts those that wait for a disk, and pressure those that a quota throttles.
    waiting = sum(one.state == "D" for one in host.processes.values())
    runnable = load.numbers[0] - waiting if load else 0
    if host.reading("pressure/cpu"):
        is_short = bool(stall) and (not load or runnable >= cores or used >= _BUSY_SHARE * cores)
    else:
        is_short = bool(cores) and runnable >= _OVERLOAD * cores
    if not is_short:
        return
    facts = [_stalled(stall)] if stall else []
    facts += (
        [f"load {load.numbers[0]:g} on {cores:g} core{'s' * (cores > 1)}"] if load and cores else []
    )
    culprits, amount = _heaviest(host, lambda one: one.cpu, max(used, cores / 2))
    yield _problem(
        host,
        culprits,
        f"uses {amount:.0%} CPU",
        f"is short of CPU: {', '.join(facts)}",
        lines_of(stall, load),
        _strength(stall, "cpu") if stall else DEGRADED,
        "top -b -n 1",
    )


def check_memory(host: Host) -> Iterator[Problem]:
    stall = _stall(host, "memory")
    known = (one for one in host.all(Memory) if one.total)
    memory = min(known, key=lambda one: one.available / one.total, default=None)
    is_short = bool(memory and _is_short(memory))
    if not (stall or is_short):
        return
    facts = []
    if memory:
        share = percent(memory.available / memory.total)
        facts.append(f"{_size(memory.available)} of {_size(memory.total)} available ({share})")
        facts += [f"swap {percent(_swapped(memory))} used"] if _swapped(memory) else []
    facts += [_stalled(stall)] if stall else []
    # With memory to spare, the stalls are those of a cgroup at its limit, whoever is largest.
    total = memory.total if memory and is_short else float("inf")
    culprits, amount = _heaviest(host, lambda one: one.resident, total)
    is_thrashing = is_short and stall and stall.numbers[0] >= _THRASHING_PERCENT
    yield _problem(
        host,
        culprits,
        f"holds {_size(amount)} of memory",
        f"{'is short of' if is_short else 'has tasks that wait for'} memory: {', '.join(facts)}",
        lines_of(memory, stall),
        DOWN
        if is_thrashing
        else _strength(stall, "memory")
        if stall and not is_short
        else DEGRADED,
        "ps -eo pid,rss,vsz,comm",
    )


def check_io(host: Host) -> Iterator[Problem]:
    if stall := _stall(host, "io"):
        total = sum(one.io for one in host.processes.values())
        culprits, amount = _heaviest(host, lambda one: one.io, max(total, _MIN_IO_BYTES))
        yield _problem(
            host,
            culprits,
            f"reads and writes {_size(amount)}/s",
            f"is slowed by disk I/O: {_stalled(stall)}",
            [stall.line],
            ODD if _stall(host, "memory") else _strength(stall, "io"),  # paging is I/O too
            "vmstat 1 5",
        )


def _stall(host: Host, resource: str) -> Reading | None:
    reading = host.reading(f"pressure/{resource}", 2)
    return reading if reading and reading.numbers[0] >= _STALLED[resource] else None


def _stalled(stall: Reading) -> str:
    return f"tasks stalled {format_number(stall.numbers[0])}% of the last 10 s"


def _strength(stall: Reading, resource: str) -> float:
    """A burst that the last minute's average does not show may be over in a moment."""
    return DEGRADED if stall.numbers[1] >= _STALLED[resource] / 2 else ODD


def _is_short(memory: Memory) -> bool:
    share = _SHORT_WHILE_SWAPPED_SHARE if _swapped(memory) >= _SWAPPED_SHARE else _SHORT_SHARE
    return memory.available < min(share * memory.total, _PLENTY_BYTES)


def _swapped(memory: Memory) -> float:
    return max(1 - memory.swap_free / memory.swap_total, 0) if memory.swap_total else 0


def _size(size: float) -> str:
    return format_bytes(int(size))


def _heaviest(
    host: Host, use: Callable[[Process], float], total: float
) -> tuple[list[Process], float]:
    """Returns the like-named processes that use most, if it is much of `total`, and their use."""
    groups = defaultdict(list)
    for one in sorted(host.processes.values(), key=use, reverse=True):
        if use(one) > 0 and one.name not in _OWN_NAMES:
            groups[one.name].append(one)
    group = max(groups.values(), key=lambda some: sum(map(use, some)), default=[])
    amount = sum(map(use, group))
    return (group, amount) if amount >= _CULPRIT_SHARE * total else ([], 0)


def _problem(
    host: Host,
    culprits: list[Process],
    use: str,
    shortage: str,
    evidence: list[Quote],
    strength: float,
    command: str,
) -> Problem:
    if not culprits:
        return Problem(host.subject, shortage, evidence, strength, command)
    first = culprits[0]
    who = f"pid {first.pid}" if len(culprits) == 1 else f"{len(culprits):,} processes"
    reason = f"{use} ({who}), and the host {shortage}"
    command = f"cat /proc/{first.pid}/status /proc/{first.pid}/cgroup"
    subject, evidence = host.process(first.name), [first.line, *evidence]
    return Problem(subject, reason, evidence, strength, command, is_cause=True)
