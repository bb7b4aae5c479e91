"""Lays out the groups of a dump within a budget. What tells most gets room first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from truncation.dumps.rows import Row
from truncation.dumps.stacks.activity import Activity, call_of, site_of
from truncation.dumps.stacks.dump import Dump, lock_name
from truncation.dumps.stacks.frames import Origin, StackFrame
from truncation.dumps.stacks.groups import Group, innermost, name_patterns
from truncation.dumps.stacks.threads import Stack
from truncation.text.rows import size_of_rows
from truncation.text.wording import span_of

_BRIEF, _USUAL, _FULL = 3, 8, 24  # frames
_MAX_GROUPS = 60
_MAX_IDLE_GROUPS = 10
_MAX_LISTED_DUMPS = 5
_FIRST_GROUPS = 3
_MIN_MAJOR = 3  # threads
_LEFT_OUT_CHARS = 130
_LEGEND = "equal stacks are folded, largest first, busy before idle; … marks omitted frames"


def render_dump(dump: Dump, budget: int) -> list[Row]:
    busy = [group for group in dump.groups if group.activity != Activity.IDLE]
    idle = [group for group in dump.groups if group.activity == Activity.IDLE and group.frames]
    # The runtime's own housekeeping, such as a finalizer, is only counted.
    idle = [
        one for one in idle if one is idle[0] or one.size > 1 or one.site.origin > Origin.RUNTIME
    ]
    top = [Row(_overview(dump))]
    budget -= size_of_rows(top) + _LEFT_OUT_CHARS
    shown: dict[Group, list[Row]] = {}
    headings: dict[Group, Row] = {}
    depths: Counter[Group] = Counter()
    for group, depth in _wishes(busy, idle):
        if depth > depths[group]:
            headings[group] = headings.get(group) or Row(_heading(dump, group))
            stack = _shared_stack(group)
            rows = [headings[group], *frame_rows(stack, group.first.line, depth)]
            if (more := size_of_rows(rows) - size_of_rows(shown.get(group, []))) <= budget:
                shown[group], depths[group], budget = rows, depth, budget - more
    order = sorted([*busy, *idle], key=lambda group: (not group.has_crashed, _is_minor(group)))
    rows = [row for group in order for row in shown.get(group, [])]
    return [*top, *rows, *_left_out(dump, [group for group in dump.groups if group not in shown])]


def _is_minor(group: Group) -> bool:
    """Whether it is a thread or two that wait for something, as in any healthy program."""
    return group.activity == Activity.WAITING and group.size < _MIN_MAJOR and not group.is_special


def _wishes(busy: list[Group], idle: list[Group]) -> Iterator[tuple[Group, int]]:
    """Yields each group with a number of frames, in the order in which they get room."""
    special = sorted(
        (group for group in busy if group.is_special),
        key=lambda one: (not one.has_crashed, -sum(len(held.waiters) for held in one.held)),
    )
    running = [group for group in busy if group.activity in (Activity.RUNNING, Activity.UNKNOWN)]
    major = [group for group in busy if not _is_minor(group)]
    first = [*special[:_FIRST_GROUPS], *major[:_FIRST_GROUPS]]
    others = [*special[:_MAX_GROUPS], *running[:_MAX_GROUPS], *major[:_MAX_GROUPS]]
    steps = (
        ([group for group in special if group.has_crashed], _USUAL),
        ([*special[:1], *major[:1], *running[:1], *first, *running[:_FIRST_GROUPS]], _BRIEF),
        (idle[:1], _BRIEF),
        (first, _USUAL),
        ([*idle[:_FIRST_GROUPS], *others, *idle[: 2 * _FIRST_GROUPS], *busy[:_MAX_GROUPS]], _BRIEF),
        (others, _USUAL),
        (first, _FULL),
        (idle[:_MAX_IDLE_GROUPS], _BRIEF),
        (busy[:_MAX_GROUPS], _USUAL),
    )
    return ((group, depth) for groups, depth in steps for group in groups)


def _overview(dump: Dump) -> str:
    total = dump.totals.total()
    text = dump.counted(total)
    if dump.dumps > 1:
        text = f"{dump.dumps:,} dumps, {total:,} {dump.noun} entries; in each, "
        text += _counts(dump, dump.totals)
    activities: dict[Activity, Counter[int]] = {activity: Counter() for activity in Activity}
    for group in dump.groups:
        activities[group.activity] += group.counts
    parts = [f"{_counts(dump, counts)} {name}" for name, counts in activities.items() if counts]
    return f"[{text}: {', '.join(parts)}; {_LEGEND}]"


def _counts(dump: Dump, counts: Counter[int]) -> str:
    each = [counts[index] for index in range(dump.dumps)]
    if len(set(each)) == 1:
        return f"{each[0]:,}"
    if dump.dumps > _MAX_LISTED_DUMPS:
        return f"{min(each):,} to {max(each):,}"
    return "→".join(f"{count:,}" for count in each)


def _heading(dump: Dump, group: Group) -> str:
    first = group.first
    noun = dump.noun_for(group.size)
    activity = "crashed" if group.has_crashed else group.activity
    text = f"{_counts(dump, group.counts)} {noun} {activity}"
    if first.state and first.state.lower() != activity:
        text += f" ({first.state})"
    if len({thread.id for thread in group.threads}) == 1 and first.id:
        text += f": {dump.label(first)}"
    elif names := name_patterns(group.threads):
        text += f": {names}"
    return f"[{'; '.join([text, *_notes(dump, group), f'line {first.line}'])}]"


def _notes(dump: Dump, group: Group) -> Iterator[str]:
    if minutes := max(thread.minutes for thread in group.threads):
        yield f"for {'up to ' * (group.size > 1)}{span_of(minutes * 60)}"
    if group.stacks > 1:
        yield f"by {group.stacks:,} different paths"
    if group.activity == Activity.IDLE:
        return
    contention = dump.contentions.get(group.first.line)
    locks = {thread.waits for thread in group.threads}
    if len(locks) == 1 and (lock := locks.pop()):
        holder = contention and contention.holder
        held = f", held by {dump.label(holder)} (line {holder.line})" if holder else ""
        yield f"waiting for {lock_name(lock)}{held}"
    for lock, _, waiters in group.held[:_FIRST_GROUPS]:
        yield f"holds {lock_name(lock)}, with {len(waiters):,} waiting"
    if group.may_hold:
        waiting = group.may_hold
        yield f"may hold the lock of the {waiting.size:,} at line {waiting.first.line}"
    if dump.dumps > 1 and group.first.id:
        seen = Counter(thread.id for thread in group.threads)
        if stayed := sum(count == dump.dumps for count in seen.values()):
            yield f"{stayed:,} of them " * (group.size > 1) + "here in every dump"


def _shared_stack(group: Group) -> Stack:
    stack = group.first.stack
    return stack if group.stacks == 1 else stack._replace(frames=innermost(stack.frames))


def frame_rows(stack: Stack, line: int, depth: int) -> list[Row]:
    """Returns the `depth` frames that tell most, in order. `line` is that of the header."""
    kept = sorted(_by_interest(stack.frames)[:depth])
    rows = []
    for index, following in zip(kept, [*kept[1:], len(stack.offsets)], strict=False):
        number = line + stack.offsets[index]
        gap = " …" * (following > index + 1)
        rows.append(Row(f"{number}: {stack.frames[index].text}{gap}", number))
    return rows


def _by_interest(frames: Sequence[StackFrame]) -> list[int]:
    """Orders the frames: the innermost, the application's, the calls out of it, then the rest."""
    if not frames:
        return []
    site = site_of(frames)
    once = {frame: index for index, frame in reversed(list(enumerate(frames)))}  # not a recursion
    own = sorted(index for frame, index in once.items() if frame.origin == Origin.APPLICATION)
    library = [index for index in range(site) if frames[index].origin == Origin.LIBRARY]
    calls = [call_of(frames), max(0, site - 1), *library[:1]]
    if frames[site].origin == Origin.RUNTIME:  # its outer frames say what the thread is for
        calls = [max(0, len(frames) - 3), max(0, len(frames) - 2), *range(len(frames))]
    return list(dict.fromkeys([0, site, calls[0], *own[:3], *calls, *own[-1:], *own, *library]))


def _left_out(dump: Dump, groups: list[Group]) -> list[Row]:
    counts: Counter[str] = Counter()
    for group in groups:
        counts[group.activity if group.frames else "with no frames"] += group.counts.total()
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
    return [Row(f"[not shown{', of all dumps' * (dump.dumps > 1)}: {parts}]")] if groups else []
