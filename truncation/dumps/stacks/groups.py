"""Folds threads that have the same state and stack into groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from truncation.dumps.stacks.activity import Activity, activity_of, site_of
from truncation.dumps.stacks.frames import Origin, StackFrame
from truncation.dumps.stacks.locks import Contention, Contentions, each_once
from truncation.dumps.stacks.threads import Thread
from truncation.text.wording import clipped

_MAX_EXACT_GROUPS = 15  # the smaller ones are folded by their innermost frames alone
_MAX_NAME_PATTERNS = 3
_MAX_NAME_CHARS = 60
_NUMBER = re.compile(r"([\da-f]{8}[\da-f-]*|\d+)")
_LAMBDA_NUMBER = re.compile(r"(?<=\$\$Lambda)[$/][\w/]+")


@dataclass(eq=False)
class Group:
    """Threads that do the same. The first stands for them all."""

    threads: list[Thread]
    activity: Activity
    stacks: int = 1  # above 1, they share only their innermost frames
    held: list[Contention] = field(default_factory=list)  # by its one thread
    may_hold: "Group | None" = None  # the lock that this other group waits for
    has_crashed: bool = False
    counts: Counter[int] = field(init=False)  # by dump

    def __post_init__(self) -> None:
        self.counts = Counter()
        for thread in self.threads:
            self.counts[thread.dump] += thread.count

    @property
    def first(self) -> Thread:
        return self.threads[0]

    @property
    def frames(self) -> tuple[StackFrame, ...]:
        return self.first.stack.frames

    @property
    def size(self) -> int:
        """Its most threads in any one dump."""
        return max(self.counts.values())

    @property
    def site(self) -> StackFrame:
        return self.frames[site_of(self.frames)]

    @property
    def is_special(self) -> bool:
        return bool(self.held or self.may_hold or self.has_crashed)


def fold(threads: list[Thread], contentions: Contentions, crashed: Thread | None) -> list[Group]:
    """Returns the groups, largest first. A thread that others wait for is in one of its own."""
    held: defaultdict[int, list[Contention]] = defaultdict(list)
    for one in each_once(contentions):
        held[one.holder.line].append(one)
    members: defaultdict[Hashable, list[Thread]] = defaultdict(list)
    stack_ids: dict[int, int] = {}
    distinct: dict[Hashable, int] = {}
    for thread in threads:
        if id(thread.stack) not in stack_ids:
            calls = tuple(
                (_LAMBDA_NUMBER.sub("", f.function), f.place) for f in thread.stack.frames
            )
            stack_ids[id(thread.stack)] = distinct.setdefault(calls, len(distinct))
        contention = contentions.get(thread.line)
        members[
            stack_ids[id(thread.stack)],
            thread.state if thread.stack.frames else "",
            (thread.name, thread.id) if thread.line in held or thread is crashed else None,
            contention and contention.holder.name,
        ].append(thread)
    groups = [_new_group(alike, held, contentions, crashed) for alike in members.values()]
    groups.sort(key=lambda group: -group.size)
    _guess_holders(groups, contentions)
    return sorted(_fold_small_groups(groups), key=lambda group: -group.size)


def _new_group(
    threads: list[Thread],
    held: dict[int, list[Contention]],
    contentions: Contentions,
    crashed: Thread | None,
) -> Group:
    group = Group(threads, Activity.BLOCKED)
    group.held, group.has_crashed = held.get(group.first.line, []), group.first is crashed
    if group.first.line not in contentions:
        group.activity = activity_of(group.first.state, group.frames, group.size)
    if group.activity == Activity.IDLE and group.is_special:
        group.activity = Activity.WAITING
    return group


def _guess_holders(groups: list[Group], contentions: Contentions) -> None:
    """Where a dump names no holder, marks a lone thread that is in the waiters' own code."""
    lone = [one for one in groups if one.size == 1 and one.activity != Activity.BLOCKED]
    for group in groups[:_MAX_EXACT_GROUPS]:
        is_stuck = group.activity in (Activity.BLOCKED, Activity.UNKNOWN) and group.size > 1
        if not is_stuck or not group.frames or group.first.line in contentions:
            continue
        function = group.site.function
        receiver = function.rpartition(").")[0]  # Go's methods share their type's mutex
        inside = [one for one in lone if any(f.function == function for f in one.frames)] or [
            one
            for one in lone
            if receiver and any(f.function.startswith(f"{receiver}).") for f in one.frames)
        ]
        if len({(one.first.name, one.first.id) for one in inside}) == 1:
            inside[0].may_hold = group
            if inside[0].activity == Activity.IDLE:
                inside[0].activity = Activity.WAITING


def _fold_small_groups(groups: list[Group]) -> Iterable[Group]:
    alike: defaultdict[Hashable, list[Group]] = defaultdict(list)
    for rank, group in enumerate(groups):
        if rank < _MAX_EXACT_GROUPS or group.is_special or not group.frames:
            yield group
        else:
            alike[group.activity, group.first.state, innermost(group.frames)].append(group)
    for same in alike.values():
        threads = [thread for group in same for thread in group.threads]
        yield Group(threads, same[0].activity, len(same))


def innermost(frames: tuple[StackFrame, ...]) -> tuple[StackFrame, ...]:
    """Returns the frames down to the application's first, or all if it has none."""
    site = site_of(frames)
    return frames[: site + 1] if frames[site].origin == Origin.APPLICATION else frames


def name_patterns(threads: Iterable[Thread]) -> str:
    """Returns the commonest names, with * for the numbers that differ: "http-8080-exec-*"."""
    names: defaultdict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for name in dict.fromkeys(thread.name for thread in threads if thread.name):
        parts = _NUMBER.split(name)
        names[tuple(parts[::2])].append(parts)
    patterns = [
        "".join(column[0] if len(set(column)) == 1 else "*" for column in zip(*alike, strict=True))
        for alike in sorted(names.values(), key=len, reverse=True)[:_MAX_NAME_PATTERNS]
    ]
    shown = ", ".join(map(quoted_name, patterns))
    return shown + (" and others" if len(names) > len(patterns) else "")


def quoted_name(name: str) -> str:
    return f'"{clipped(name, _MAX_NAME_CHARS)}"'
