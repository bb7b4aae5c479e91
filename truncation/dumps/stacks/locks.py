"""Works out who waits for whom: each contended lock's holder, and cycles among them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from truncation.dumps.stacks.runtimes import NEVER
from truncation.dumps.stacks.threads import Lock, Thread, Threads


class Contention(NamedTuple):
    """A lock that threads wait for, and whose holder the dump names."""

    lock: Lock
    holder: Thread
    waiters: list[Thread]


Contentions = dict[int, Contention]  # by the line of each waiter


def find_contentions(dump: Threads, text: str) -> Contentions:
    waiters: defaultdict[tuple[int, str], list[Thread]] = defaultdict(list)
    holders = {(one.dump, lock.id): one for one in dump.threads for lock in one.holds}
    for thread in dump.threads:
        if thread.waits:
            waiters[thread.dump, thread.waits.id].append(thread)
    if dump.runtime.owner != NEVER and ' by "' in text:
        holders = _stated_holders(dump, text) | holders
    found: Contentions = {}
    for key, threads in waiters.items():
        if (holder := holders.get(key)) and (lock := threads[0].waits):
            found |= dict.fromkeys((one.line for one in threads), Contention(lock, holder, threads))
    return found


def _stated_holders(dump: Threads, text: str) -> dict[tuple[int, str], Thread]:
    """Returns the holders that are named apart from their stacks, as in a deadlock report."""
    holders, named = {}, {(one.dump, one.name): one for one in dump.threads}
    threads, line, position, current = iter(dump.threads), 1, 0, 0
    thread = next(threads, None)
    for found in re.finditer(dump.runtime.owner, text):
        line, position = line + text.count("\n", position, found.start()), found.start()
        while thread and thread.line <= line:
            current, thread = thread.dump, next(threads, None)
        if holder := named.get((current, found["name"])):
            holders[current, found["lock"]] = holder
    return holders


def each_once(contentions: Contentions) -> list[Contention]:
    return [one for line, one in contentions.items() if one.waiters[0].line == line]


def deadlocks(contentions: Contentions) -> Iterator[list[Thread]]:
    """Yields each cycle of threads, in which each waits for the next."""
    seen: set[int] = set()
    for contention in contentions.values():
        path: list[Thread] = []
        thread = contention.holder
        while thread.line not in seen and thread.line in contentions:
            seen.add(thread.line)
            path.append(thread)
            thread = contentions[thread.line].holder
        lines = [one.line for one in path]
        if thread.line in lines:
            cycle = path[lines.index(thread.line) :]
            first = min(range(len(cycle)), key=lambda index: cycle[index].line)
            yield cycle[first:] + cycle[:first]


def last_holder(thread: Thread, contentions: Contentions) -> Thread:
    """Follows who waits for whom from this thread, to one that waits for nobody or in a cycle."""
    seen = set()
    while thread.line in contentions and thread.line not in seen:
        seen.add(thread.line)
        thread = contentions[thread.line].holder
    return thread
