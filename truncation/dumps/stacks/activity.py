"""Says what a thread is doing, from its state and its innermost frames."""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import takewhile

from truncation.dumps.stacks.frames import NATIVE, Origin, StackFrame


class Activity(StrEnum):
    BLOCKED = "blocked"  # on a lock, or on a pool that is used up
    RUNNING = "running"
    WAITING = "waiting"  # in the middle of its work
    IDLE = "idle"  # it has no work
    UNKNOWN = "busy or waiting"  # the dump gives no state, and the frames do not tell


_MAX_TOP_FRAMES = 14
_MAX_LOOP_FRAMES = 3  # a worker's loop is this near the start of its thread
_MAX_EVENT_LOOP_FRAMES = 8
_MAX_POOL_SIZE = 500  # more threads than this in one unnamed wait are a leak

_RUNNING_STATE = re.compile(r"(?i)runn|active|R$|GC assist|copystack|preempted")
_BLOCKED_STATE = re.compile(r"(?i)blocked|waiting for monitor|sync\.(?:RW)?Mutex|D$")
_IDLE_STATE = re.compile(r"(?i).*idle|I$")
_STALLED_STATE = re.compile(r"chan send|.*nil chan|.*no cases")

# These are searched for in the names of functions.
_TAKES_LOCK = re.compile(
    r"(?i)mutex(?:Impl)?\W*_?(?:r?lock|acquire)|EnterCritical"
    r"|lock_wait|mutexwait|rwlock_\w+lock|rwsem_down|lock_contended"
    r"|(?:lock|sync)\.(?:try)?lock|(?:lock\.|^)acquire$|monitor\.(?:reliable)?enter|[#:]synchronize$"
    r"|semaphore\w*\W+(?:try)?(?:acquire|wait)"
)
_TAKES_FROM_POOL = re.compile(
    r"(?i)borrow(?:Object|Connection)?$|DB\)\.conn$|^_do_get$|^_get_conn$|(?<!thread)pool"
    r"(?:.*(?:get|lease|acquire|wait)(?:conn|entry|resource|turn)|\W+(?:acquire|checkout|lease))"
)
_POLLS = re.compile(  # as an event loop does
    r"(?i)(?<!\d)\.accept0?$|^_*(?:libc_)?accept4?$|Selector\w*\.select|epoll_?p?wait|kevent"
    r"|waitFor(?:Events|Reference|Signal)|signal_recv"
)
_READS_NEXT_REQUEST = re.compile(r"(?:read|parse)Request(?:Line)?$|readFrameHeader$")
_WAITS_FOR_WORK = re.compile(
    r"(?i)(?:wait|get)_?(?:for_?|next_?)?(?:work|job|task|event)s?$|idle|_run_once|loop/\d$"
    r"|ReferenceQueue\.remove|TimerThread\.mainLoop|workqueue.*\.Get$|worker_thread$"
)
_WAITS_FOR_EVENT = re.compile(
    r"(?i)(?:\b|_)(?:a?wait(?:0|One|Nanos)?|timedwait|park|gopark|pollWait|take|p?poll|p?select(?:go)?|join"
    r"|pop|delay|receive|chanrecv\d?|yield|pause|schedule)$|sleep|cond_?wait|cvwait|futex|mach_msg|@GLIBC"
)
_WAITS_FOR_PEER = re.compile(
    r"(?i)(?:\b|_|socket)(?:read|recv|write|send|connect)(?:0|v|from|msg|_?into|Bytes|line|all)?$"
    r"|getaddrinfo|lookupAllHostAddr|future\w*\.(?:get|join)$|^result$|chansend|Latch"
    r"|\.put$|roundTrip"
)


def activity_of(state: str, frames: Sequence[StackFrame], count: int) -> Activity:
    """Returns what `count` threads with this state and stack are doing."""
    frames = [frame for frame in frames if not frame.text.startswith("created by ")]
    if not frames:
        return Activity.BLOCKED if _BLOCKED_STATE.match(state) else Activity.IDLE
    call = frames[: _runtime_depth(frames) + 1]  # the runtime's frames, and their caller
    for_peer = bool(_has(_WAITS_FOR_PEER, call[:-1] or call) or _STALLED_STATE.match(state))
    for_event = _has(_WAITS_FOR_EVENT, call) or state in ("select", "chan receive", "sleep")
    # The JVM calls a thread runnable while it waits in a system call, and Go as it wakes.
    is_waking = state == "runnable" and _has(_WAITS_FOR_EVENT, call[:1])
    is_in_call = frames[0].place == NATIVE and (for_peer or for_event or _has(_POLLS, call))
    if _RUNNING_STATE.match(state) and not (is_waking or is_in_call):
        return Activity.RUNNING
    takes_from_pool = not for_peer and _has(_TAKES_FROM_POOL, frames[:_MAX_TOP_FRAMES])
    if _BLOCKED_STATE.match(state) or _has(_TAKES_LOCK, call) or takes_from_pool:
        return Activity.BLOCKED
    if _IDLE_STATE.match(state) or _waits_for_work(frames, call, for_peer):
        return Activity.IDLE
    own = [frame.origin for frame in frames if frame.origin > Origin.RUNTIME]
    is_loop = len(own) <= _MAX_LOOP_FRAMES or Origin.APPLICATION not in own
    is_resting = (for_event and not for_peer and is_loop) or not own
    if is_resting and count <= _MAX_POOL_SIZE and not _STALLED_STATE.match(state):
        return Activity.IDLE
    return Activity.WAITING if state or for_peer or for_event else Activity.UNKNOWN


def _waits_for_work(
    frames: Sequence[StackFrame], call: Sequence[StackFrame], for_peer: bool
) -> bool:
    """Whether it names a wait for work, with few of the application's frames round it."""
    depth = sum(frame.origin == Origin.APPLICATION for frame in frames)
    if depth > _MAX_EVENT_LOOP_FRAMES:
        return False
    if for_peer:
        return _has(_READS_NEXT_REQUEST, frames)
    return _has(_POLLS, call) or _has(_WAITS_FOR_WORK, frames[:_MAX_TOP_FRAMES])


def site_of(frames: Sequence[StackFrame]) -> int:
    """Returns the index of the innermost frame of the code that tells most."""
    calls = [frame for frame in frames if not frame.text.startswith("created by ")] or frames
    return max(range(len(calls)), key=lambda index: calls[index].origin)


def call_of(frames: Sequence[StackFrame]) -> int:
    """Returns the index of the runtime's function that other code called, such as `lock`."""
    depth = _runtime_depth(frames)
    return max(0, depth - 1) if depth < len(frames) else 0


def _runtime_depth(frames: Sequence[StackFrame]) -> int:
    return len(list(takewhile(lambda frame: frame.origin == Origin.RUNTIME, frames)))


def _has(pattern: re.Pattern[str], frames: Sequence[StackFrame]) -> bool:
    return any(pattern.search(frame.function) for frame in frames)
