"""Splits a text into threads, each a header and then frames, and the lines that are neither."""

import re
from bisect import bisect_right
from itertools import chain, pairwise
from typing import NamedTuple

from msgspec import Struct

from truncation.dumps.other_lines import NumberedLine, numbered_lines
from truncation.dumps.stacks.frames import (
    StackFrame,
    looks_like_frame,
    read_frame,
    unknown_frame,
    with_place,
)
from truncation.dumps.stacks.inference import MAX_HEADER_LINES, indent_of
from truncation.dumps.stacks.runtimes import NEVER, Runtime

_OUTERMOST = re.compile(r"_*(?:bootstrap|start|start_thread|main)|<module>")
_MAX_REMEMBERED = 20_000


class Stack(NamedTuple):
    frames: tuple[StackFrame, ...]  # the innermost first
    offsets: tuple[int, ...]  # of each frame's line from the header's
    state: str = ""
    length: int = 1  # in lines, with the header
    strays: tuple[int, ...] = ()  # the offsets of lines that a log wrote into it


class Lock(NamedTuple):
    id: str
    kind: str


class Thread(Struct, gc=False):
    line: int
    stack: Stack
    name: str = ""
    id: str = ""
    state: str = ""
    count: int = 1  # a profile lists equal stacks once
    dump: int = 0  # which of the file's dumps it is in
    minutes: int = 0
    backlog: int = 0  # of messages in its mailbox
    is_current: bool = False
    cpu: tuple[float, float] | None = None  # seconds used, and seconds since it started
    waits: Lock | None = None
    holds: tuple[Lock, ...] = ()


class Threads(NamedTuple):
    """All that a text holds."""

    runtime: Runtime
    threads: list[Thread]
    others: list[NumberedLine]  # with no blank ones
    dumps: int = 1


def read_threads(runtime: Runtime, text: str) -> Threads:
    reader, locks = _StackReader(runtime), _LockReader(runtime)
    starts = [found.start() for found in re.finditer(f"(?m)^(?:{runtime.start})", text)]
    matches = re.finditer(f"(?m)^(?:{runtime.header})", text)
    headers = (found for found in matches if runtime.name or not read_frame(found[0]))
    threads: list[Thread] = []
    others: list[NumberedLine] = []
    ids: set[str] = set()
    line, dump, section = 1, -1, -1
    for header, following in pairwise(chain([None], headers, [None])):
        body = text[header.end() if header else 0 : following.start() if following else len(text)]
        length = 0
        if header:
            thread = _new_thread(header.groupdict(""), line, reader.read(body))
            before, section = section, bisect_right(starts, header.start())
            if section != before or thread.id in ids:
                dump, ids = dump + 1, set()
            if thread.id not in ("", "0"):  # each of Go's system stacks is goroutine 0
                ids.add(thread.id)
            thread.dump, length = dump, thread.stack.length
            threads.append(thread)
        lines = body.count("\n")
        if header and thread.stack.strays:
            own = body.split("\n")
            others += [(line + offset, own[offset]) for offset in thread.stack.strays]
        if lines >= length and (rest := body.split("\n", length)[-1]).strip():
            others += numbered_lines(rest, line + length)
            body = body[: -len(rest)]
        if header:
            locks.read(thread, body)
        line += lines
    return Threads(runtime, threads, others, dump + 1)


def _new_thread(fields: dict[str, str], line: int, stack: Stack) -> Thread:
    get = fields.get
    thread = Thread(line, stack, get("name", ""), get("id", ""), stack.state or get("state", ""))
    thread.count = int(get("count") or 1)
    thread.minutes = int(get("minutes") or 0)
    thread.backlog = int(get("backlog") or 0)
    thread.is_current = bool(get("current"))
    if get("cpu"):
        thread.cpu = float(fields["cpu"]) / 1000, float(fields["elapsed"])
    return thread


class _StackReader:
    """Reads what follows a header. Stacks that differ only in addresses are read once."""

    def __init__(self, runtime: Runtime) -> None:
        self._is_detail = re.compile(runtime.detail).match
        self._state = re.compile(runtime.state).match
        self._address = re.compile(runtime.address)
        self._is_reversed = runtime.is_outermost_first
        self._is_inferred = not runtime.name
        self._stacks: dict[str, Stack] = {}

    def read(self, body: str) -> Stack:
        body = self._address.sub("0x0", body)
        if not (stack := self._stacks.get(body)):
            if len(self._stacks) > _MAX_REMEMBERED:
                self._stacks.clear()
            stack = self._stacks[body] = self._parse(body.split("\n"))
        return stack

    def _parse(self, lines: list[str]) -> Stack:
        frames: dict[int, StackFrame] = {}
        indented: list[int] = []
        strays: list[int] = []
        state, length = "", 1
        for offset, line in enumerate(lines):
            if not line.strip():
                continue
            if found := self._state(line):
                state = found[1]
            elif self._is_detail(line) and not read_frame(line):
                pass
            elif offset > length:  # a blank line has ended it
                break
            elif self._add_frame(frames, lines, offset):
                pass
            elif line[0].isspace():
                indented.append(offset)
            elif self._is_inferred and not frames and offset < MAX_HEADER_LINES:
                pass
            elif _goes_on(lines[offset + 1 : offset + 3]):
                strays.append(offset)
            else:
                break
            length = offset + 1
        if self._is_inferred:
            frames = self._innermost_first(frames or {n: unknown_frame(lines[n]) for n in indented})
        return Stack(tuple(frames.values()), tuple(frames), state, length, tuple(strays))

    def _add_frame(self, frames: dict[int, StackFrame], lines: list[str], offset: int) -> bool:
        """Adds the line's frame, or its place to the frame above. Returns whether it had either."""
        line, above = lines[offset], frames.get(offset - 1)
        if above and (frame := with_place(above, line)):
            frames[offset - 1] = frame
        elif frame := read_frame(line):
            frames[offset] = frame
        elif self._is_inferred and looks_like_frame(line):
            if above and indent_of(line) > indent_of(lines[offset - 1]):
                return False  # it is that frame's source
            frame = frames[offset] = unknown_frame(line)
        return bool(frame)

    def _innermost_first(self, frames: dict[int, StackFrame]) -> dict[int, StackFrame]:
        starts_outside = frames and _OUTERMOST.fullmatch(next(iter(frames.values())).function)
        return dict(reversed(frames.items())) if starts_outside or self._is_reversed else frames


def _goes_on(lines: list[str]) -> bool:
    """Whether a stack goes on in these lines, at once or after the place of its last frame."""
    first, second = [*lines, "", ""][:2]
    return bool(read_frame(first) or (first[:1].isspace() and read_frame(second)))


class _LockReader:
    def __init__(self, runtime: Runtime) -> None:
        self._waits = runtime.waits != NEVER and re.compile(runtime.waits)
        self._holds = runtime.holds != NEVER and re.compile(runtime.holds)
        self._releases = re.compile(runtime.releases)

    def read(self, thread: Thread, body: str) -> None:
        if self._waits and (found := self._waits.search(body)):
            thread.waits = _lock(found)
        if self._holds and (held := dict.fromkeys(map(_lock, self._holds.finditer(body)))):
            given_up = {*map(_lock, self._releases.finditer(body)), thread.waits}
            thread.holds = tuple(lock for lock in held if lock not in given_up)


def _lock(found: re.Match[str]) -> Lock:
    fields = found.groupdict("")
    return Lock(fields["lock"], fields["kind"] or fields.get("type", ""))
