"""Says what a thread is doing, from its state and its innermost frames."""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import takewhile

from truncation.dumps.stacks.frames import NATIVE, Frame, Origin


class Activity(StrEnum):
    BLOCKED = "blocked"  # on a lock, or on a pool that is used up
    RUNNING = "running"
    WAITING = "waiting"  # in the middle of its work
    IDLE = "idle"  # it has no work
    UNKNOWN = "busy or waiting"  # the dump gives no state, and the frames do not tell


_MAX_TOP_FRAMES = 14
_MAX_LOOP_FRAMES = 3  # a worker's loop is this near the start of its thread
MAX_POOL_SIZE = 500  # more threads than this in one loop of the application's are a leak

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
    r"(?i)borrow(?:Object|Connection)?$|pool.*(?:get|lease|acquire|wait)(?:conn|entry|resource|turn)"
    r"|pool\W+(?:acquire|checkout|lease)|DB\)\.conn$|^_do_get$|^_get_conn$"
)
_WAITS_FOR_WORK = re.compile(
    r"(?i)getTask|\baccept[04]?$|(?:next|waitFor)Events?$|idle|awaitWork|readRequest|_run_once"
    r"|Selector\w*\.select|epoll_?p?wait|kevent|ReferenceQueue\.remove|TimerThread\.mainLoop"
    r"|(?:read|write)Loop$|workqueue.*\.Get$|signal_recv|waitForReference|waitForSignal"
    r"|(?:wait|get)_?(?:for_?)?(?:work|job|task)|worker_thread$|loop/\d$"
)
_WAITS_FOR_EVENT = re.compile(
    r"(?i)(?:\b|_)(?:a?wait(?:0|One|Nanos)?|timedwait|park|gopark|pollWait|take|p?poll|p?select(?:go)?|join"
    r"|pop|delay|receive|chanrecv\d?|yield|pause|schedule)$|sleep|cond_?wait|cvwait|futex|mach_msg|@GLIBC"
)
_WAITS_FOR_PEER = re.compile(
    r"(?i)(?:\b|_|socket)(?:read|recv|write|send|connect)(?:0|v|from|msg|_?into|Bytes|line|all)?$"
    r"|getaddrinfo|lookupAllHostAddr|future\w*\.(?:get|join)$|^result$|chansend|\.put$|roundTrip"
)


def activity_of(state: str, frames: Sequence[Frame], count: int) -> Activity:
    """Returns what `count` threads with this state and stack are doing."""
    frames = [frame for frame in frames if not frame.text.startswith("created by ")]
    own = sum(frame.origin > Origin.RUNTIME for frame in frames)
    top = frames[:_MAX_TOP_FRAMES]
    call = [frame.function for frame in frames[: _runtime_depth(frames) + 1]]  # and its caller
    says_running = bool(_RUNNING_STATE.match(state))
    for_peer = _has(_WAITS_FOR_PEER, call[:-1] or call) or _STALLED_STATE.match(state)
    for_event = _has(_WAITS_FOR_EVENT, call)
    for_work = _has(_WAITS_FOR_WORK, _down_to_application(frames))
    if not frames or (_IDLE_STATE.match(state) and not _has(_TAKES_LOCK, call)):
        return Activity.BLOCKED if _BLOCKED_STATE.match(state) else Activity.IDLE
    # The JVM calls a thread runnable while it waits in a system call, and Go as it wakes.
    is_outside = frames[0].place == NATIVE or (
        state == "runnable" and _has(_WAITS_FOR_EVENT, call[:1])
    )
    if says_running and not (is_outside and (for_peer or for_event or for_work)):
        return Activity.RUNNING
    # A server's own pool of workers has such names too, but only in a loop.
    pools = [f.function for f in top if own > _MAX_LOOP_FRAMES or f.origin < Origin.APPLICATION]
    if _BLOCKED_STATE.match(state) or _has(_TAKES_LOCK, call):
        return Activity.BLOCKED
    if _has(_TAKES_FROM_POOL, pools) and not for_peer:
        return Activity.BLOCKED
    if for_work or not (own or _STALLED_STATE.match(state)):
        return Activity.IDLE
    if (for_event or state in ("select", "chan receive", "sleep")) and not for_peer:
        is_loop = own <= _MAX_LOOP_FRAMES or max(frame.origin for frame in frames) == Origin.LIBRARY
        return Activity.IDLE if is_loop and count <= MAX_POOL_SIZE else Activity.WAITING
    return Activity.WAITING if state or for_peer else Activity.UNKNOWN


def site_of(frames: Sequence[Frame]) -> int:
    """Returns the index of the innermost frame of the code that tells most."""
    calls = [frame for frame in frames if not frame.text.startswith("created by ")] or frames
    return max(range(len(calls)), key=lambda index: calls[index].origin)


def call_of(frames: Sequence[Frame]) -> int:
    """Returns the index of the runtime's function that other code called, such as `lock`."""
    depth = _runtime_depth(frames)
    return max(0, depth - 1) if depth < len(frames) else 0


def _runtime_depth(frames: Sequence[Frame]) -> int:
    return len(list(takewhile(lambda frame: frame.origin == Origin.RUNTIME, frames)))


def _down_to_application(frames: Sequence[Frame]) -> list[str]:
    """Returns the innermost functions. Beneath deep frames of its own, no loop is waiting."""
    own = [index for index, frame in enumerate(frames) if frame.origin == Origin.APPLICATION]
    end = own[_MAX_LOOP_FRAMES] if len(own) > _MAX_LOOP_FRAMES else len(frames)
    return [frame.function for frame in frames[: min(end, _MAX_TOP_FRAMES)]]


def _has(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    return any(map(pattern.search, names))
