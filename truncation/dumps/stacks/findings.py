"""Finds what stands out in a dump: a crash, a deadlock, a contended lock, a pile-up, a spin."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from truncation.dumps.stacks.activity import Activity, call_of, site_of
from truncation.dumps.stacks.dump import Dump, lock_name
from truncation.dumps.stacks.frames import Origin, StackFrame
from truncation.dumps.stacks.groups import Group
from truncation.dumps.stacks.locks import deadlocks, each_once, last_holder
from truncation.dumps.stacks.threads import Thread
from truncation.text.finding import Finding
from truncation.text.wording import percent, quoted, span_of, the_other

_MIN_BLOCKED = 5
_MIN_BLOCKED_TASKS = 3  # in the kernel
_MIN_PILE = 10
_MIN_PILE_SHARE = 0.25  # of all threads
_MIN_BUSY_SHARE = 0.5  # of those that are not idle
_MIN_CORE_SHARE = 0.8
_MIN_CPU_SECONDS = 1.0
_MIN_BACKLOG = 200
_MAX_OF_A_KIND = 3
_MAX_NAMED = 4  # threads of a deadlock


def find_in_dump(dump: Dump) -> list[Finding]:
    """Returns the findings. Of one that holds in several dumps, the strongest stands."""
    findings = list(_crash(dump))
    for detector in _deadlocks, _contended_locks, _pile_ups, _spinning, _backlogs:
        alike: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in sorted(detector(dump), key=lambda one: (-one.strength, -one.line)):
            alike[finding.subject].append(finding)
        for best, *others in list(alike.values())[:_MAX_OF_A_KIND]:
            persists = others and len(others) + 1 == dump.dumps
            also = f", and in {the_other(len(others))} too" if persists else ""
            findings.append(replace(best, text=best.text + also))
    return findings


def _finding(dump: Dump, text: str, thread: Thread, strength: float, subject: str = "") -> Finding:
    which = f", in dump {thread.dump + 1} of {dump.dumps}" if dump.dumps > 1 else ""
    subject = subject or dump.label(thread)
    return Finding(text + which, thread.line, None, strength, subject, is_change=False)


def _where(thread: Thread) -> str:
    """Returns the function that a thread waits in, and the application's frame that called it."""
    if not (frames := thread.stack.frames):
        return "no frame"
    call, site = call_of(frames), site_of(frames)
    return str(frames[site]) if call >= site else f"{frames[call].function} from {frames[site]}"


def _crash(dump: Dump) -> Iterator[Finding]:
    if dump.crash:
        line, text = dump.crash
        thread = dump.crashed
        frames = thread.stack.frames if thread else ()
        has_site = frames and frames[site_of(frames)].origin > Origin.RUNTIME
        place = f" in {frames[site_of(frames)]}" if has_site else ""
        yield Finding(f"crashed{place}: {quoted(text, 200)}", line, strength=4)


def _deadlocks(dump: Dump) -> Iterator[Finding]:
    behind: defaultdict[int, int] = defaultdict(int)
    for contention in each_once(dump.contentions):
        behind[last_holder(contention.holder, dump.contentions).line] += len(contention.waiters)
    for cycle in deadlocks(dump.contentions):
        names = [dump.label(thread) for thread in cycle]
        chain = [*names[1:_MAX_NAMED], *(["…"] if len(cycle) > _MAX_NAMED else []), names[0]]
        text = f"deadlock: {names[0]} waits for {', which waits for '.join(chain)}"
        text += f", at {_where(cycle[0])}"
        if more := sum(behind[thread.line] for thread in cycle) - len(cycle):
            text += f"; {more:,} more blocked behind them"
        yield _finding(dump, text, cycle[0], 3.5)


def _contended_locks(dump: Dump) -> Iterator[Finding]:
    for lock, holder, waiters in each_once(dump.contentions):
        if len(waiters) < _MIN_BLOCKED:
            continue
        total, last = dump.totals[holder.dump], last_holder(holder, dump.contentions)
        text = f"{len(waiters):,} of {dump.counted(total)} are blocked"
        if frames := waiters[0].stack.frames:
            is_shared = all(frames[site_of(frames)] in one.stack.frames for one in waiters)
            text += f" in {frames[site_of(frames)].function}" * is_shared
        text += f" on {lock_name(lock)}, held by {dump.label(holder)}"
        if last is not holder:
            text += f", which waits for {dump.label(last)}"
        text += f", which is in {_where(last)}"
        yield _finding(dump, text, holder, 2.5 + len(waiters) / total / 2, lock.id)


def _pile_ups(dump: Dump) -> Iterator[Finding]:
    """Yields the places where many threads are in the middle of their work."""
    places: defaultdict[tuple[int, Activity, StackFrame], list[Thread]] = defaultdict(list)
    busy: defaultdict[int, int] = defaultdict(int)
    holders = {id(group.may_hold.first): group for group in dump.groups if group.may_hold}
    for group in dump.groups:
        if group.activity != Activity.IDLE and group.frames:
            place = _meeting_place(group)
            for thread in group.threads:
                busy[thread.dump] += thread.count
                if thread.line not in dump.contentions:
                    places[thread.dump, group.activity, place].append(thread)
    for (index, activity, place), threads in places.items():
        count, total, first = sum(one.count for one in threads), dump.totals[index], threads[0]
        if not _is_pile_up(activity, first, count, total, busy[index]):
            continue
        site = first.stack.frames[site_of(first.stack.frames)]
        is_shared = all(
            site in one.stack.frames for one in {id(t.stack): t for t in threads}.values()
        )
        verb = "" if activity == Activity.UNKNOWN else f" {activity}"
        state = (
            f" ({first.state})"
            if first.state not in ("", activity) and first.state.islower()
            else ""
        )
        text = f"{count:,} of {dump.counted(total)} are{verb}{state}"
        text += f" in {_where(first) if is_shared else place}"
        if minutes := max(one.minutes for one in threads):
            text += f", for up to {span_of(minutes * 60)}"
        if holder := next(filter(None, (holders.get(id(one)) for one in threads)), None):
            text += f"; {dump.label(holder.first)}, in {holder.site}, may hold their lock"
        strength = 1.8 + count / total / 2 + (activity == Activity.BLOCKED) / 2
        yield _finding(dump, text, first, strength, place.function)


def _meeting_place(group: Group) -> StackFrame:
    """Returns the innermost frame outside the runtime, which many paths may lead to."""
    return next((frame for frame in group.frames if frame.origin > Origin.RUNTIME), group.site)


def _is_pile_up(activity: Activity, first: Thread, count: int, total: int, busy: int) -> bool:
    if activity == Activity.BLOCKED:
        return count >= (_MIN_BLOCKED_TASKS if first.state == "D" else _MIN_BLOCKED)
    is_own = any(frame.origin == Origin.APPLICATION for frame in first.stack.frames)
    return count >= _MIN_PILE and (
        count >= _MIN_PILE_SHARE * total or (is_own and count >= _MIN_BUSY_SHARE * busy)
    )


def _backlogs(dump: Dump) -> Iterator[Finding]:
    for thread in dump.threads:
        if thread.backlog >= _MIN_BACKLOG:
            text = f"{dump.label(thread)} has {thread.backlog:,} messages queued"
            strength = 3 - _MIN_BACKLOG / thread.backlog / 2
            yield _finding(dump, f"{text}, and is in {_where(thread)}", thread, strength)


def _spinning(dump: Dump) -> Iterator[Finding]:
    """Yields the threads that keep a core busy, since the dump before or since they started."""
    before: dict[str, tuple[float, float]] = {}
    running = {
        thread.line
        for group in dump.groups
        if group.activity == Activity.RUNNING
        for thread in group.threads
    }
    for thread in dump.threads:
        if not thread.cpu:
            continue
        used_before, age_before = before.get(thread.id, (0.0, 0.0))
        used, age = thread.cpu[0] - used_before, thread.cpu[1] - age_before
        before[thread.id] = thread.cpu
        if (
            thread.line in running
            and used >= max(_MIN_CPU_SECONDS, _MIN_CORE_SHARE * age)
            and age > 0
        ):
            text = f"{dump.label(thread)} used {percent(used / age)} of a core for {span_of(age)}"
            yield _finding(dump, f"{text}, and is in {_where(thread)}", thread, 2)
