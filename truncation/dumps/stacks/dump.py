"""A dump as it is understood: its groups of threads, who waits for whom, and its crash."""

import re
from collections import Counter

from truncation.dumps.other_lines import NumberedLine
from truncation.dumps.stacks.groups import fold, quoted_name
from truncation.dumps.stacks.locks import find_contentions
from truncation.dumps.stacks.runtimes import NEVER
from truncation.dumps.stacks.threads import Lock, Thread, Threads

_DYING_FRAME = re.compile(r"<signal handler called>|(?:__GI_)?(?:abort|raise)$")


class Dump:
    """One or more dumps of a file, folded together."""

    def __init__(self, read: Threads, text: str) -> None:
        self.threads, self.noun, self.dumps = read.threads, read.runtime.noun, read.dumps
        self.totals: Counter[int] = Counter()  # of threads, by dump
        for thread in read.threads:
            self.totals[thread.dump] += thread.count
        self._names = Counter((thread.dump, thread.name) for thread in read.threads)
        self.crash = _crash_line(read, text)
        self.crashed = _crashed_thread(read, self.crash[0]) if self.crash else None
        self.contentions = find_contentions(read, text)
        self.groups = fold(read.threads, self.contentions, self.crashed)

    def counted(self, count: int) -> str:
        return f"{count:,} {self.noun_for(count)}"

    def noun_for(self, count: int) -> str:
        return self.noun if count == 1 else self.noun + ("es" if self.noun.endswith("s") else "s")

    def label(self, thread: Thread) -> str:
        """Returns what tells a thread from the others: its name, its id or its line."""
        if thread.name and self._names[thread.dump, thread.name] == 1:
            return quoted_name(thread.name)
        name = f" {quoted_name(thread.name)}" if thread.name else ""
        if thread.id:
            return f"{self.noun} {thread.id}{name}"
        return f"the {self.noun}{name} at line {thread.line}"


def lock_name(lock: Lock) -> str:
    return f"{lock.kind.rpartition('.')[2]} {lock.id}".strip()


def _crash_line(read: Threads, text: str) -> NumberedLine | None:
    if read.runtime.crash == NEVER:
        return None
    found = re.search(f"(?m)^(?:{read.runtime.crash}).*", text)
    return (text.count("\n", 0, found.start()) + 1, found[0]) if found else None


def _crashed_thread(read: Threads, line: int) -> Thread | None:
    """Returns the thread that is marked, or that is in `abort`. Go prints it first."""
    after = [thread for thread in read.threads if thread.line >= line]
    if read.runtime.noun == "goroutine":
        return after[0] if after else None
    for thread in after:
        if thread.is_current or any(_DYING_FRAME.match(f.function) for f in thread.stack.frames):
            return thread
    # gdb numbers the thread that dumped core 1, and prints it last.
    return after[-1] if after and "terminated with" in "".join(t for _, t in read.others) else None
