"""Summarises the samples of a profiler: the functions that the time went to, and their stacks."""

import re
from collections import Counter
from functools import lru_cache

from truncation.dumps.rows import Row
from truncation.dumps.stacks.frames import Origin, StackFrame, new_frame
from truncation.dumps.stacks.render import frame_rows
from truncation.dumps.stacks.runtimes import Runtime
from truncation.dumps.stacks.threads import Stack, Thread, Threads
from truncation.text.finding import Finding
from truncation.text.rows import rows_that_fit, size_of_rows
from truncation.text.units import counted
from truncation.text.wording import percent

_MIN_SAMPLES = 20
_MIN_HOT_SHARE = 0.3
_MIN_SHOWN_SHARE = 0.01
_MAX_ALL_SHARE = 0.98  # a function under every sample, such as main, tells nothing
_MAX_FUNCTIONS = 10
_MAX_STACKS = 8
_FRAMES = 8
_IDLE = re.compile(r"(?:cpu|do|default|intel|acpi|poll|mwait)_idle|cpuidle_|\w*safe_halt")
_COLLAPSED = re.compile(r"(\S.*) (\d{1,18})")


def read_collapsed(text: str) -> Threads | None:
    """Reads the input of a flame graph, if that is the text: `main;serve;add 12` on each line."""
    first = [line for line in text[: 1 << 18].split("\n")[:-1][:50] if line]
    fitting = [line for line in first if _COLLAPSED.fullmatch(line) and re.search(r";\S", line)]
    if not first or len(fitting) < 0.7 * len(first):
        return None
    read = Threads(Runtime("collapsed", "", "", "sample"), [], [])
    for number, line in enumerate(text.split("\n"), 1):
        if found := _COLLAPSED.fullmatch(line):
            frames = tuple(map(_collapsed_frame, reversed(found[1].split(";"))))
            stack = Stack(frames, (0,) * len(frames))
            read.threads.append(Thread(number, stack, count=int(found[2])))
        elif line.strip():
            read.others.append((number, line))
    return read


@lru_cache(1 << 16)
def _collapsed_frame(text: str) -> StackFrame:
    function, _, place = text.partition(" (")
    frame = new_frame(function.replace("/", ".") if text[:4] == "java" else function, place[:-1])
    return frame._replace(origin=Origin.RUNTIME) if text.endswith("_[k]") else frame


class CpuProfile:
    """Samples, counted by stack and by function."""

    def __init__(self, samples: list[Thread]) -> None:
        self.total = sum(sample.count for sample in samples)
        self.programs: Counter[str] = Counter()
        self.stacks: Counter[tuple[str, ...]] = Counter()
        self.examples: dict[tuple[str, ...], Thread] = {}
        for sample in samples:
            functions = tuple([frame.function for frame in sample.stack.frames])
            self.stacks[functions] += sample.count
            self.examples.setdefault(functions, sample)
            self.programs[sample.name] += sample.count
        idle = [stack for stack in self.stacks if any(map(_IDLE.match, stack[:4]))]
        self.idle = sum(map(self.stacks.pop, idle))
        self.own: Counter[str] = Counter()
        self.within: Counter[str] = Counter()  # with what it calls
        self.heaviest: dict[str, Thread] = {}
        for stack, count in self.stacks.most_common():
            self.own.update(dict.fromkeys(stack[:1], count))
            for function in dict.fromkeys(stack):
                self.within[function] += count
                self.heaviest.setdefault(function, self.examples[stack])

    def share(self, count: int) -> str:
        return percent(count / self.total)

    def line_of(self, function: str) -> int:
        sample = self.heaviest[function]
        functions = [frame.function for frame in sample.stack.frames]
        return sample.line + sample.stack.offsets[functions.index(function)]

    def frame_of(self, function: str) -> StackFrame:
        return next(f for f in self.heaviest[function].stack.frames if f.function == function)


def find_in_profile(profile: CpuProfile) -> list[Finding]:
    """Returns the hot function, with the nearest caller of the application's that explains it."""
    if profile.total < _MIN_SAMPLES or not profile.own:
        return []
    function, count = profile.own.most_common(1)[0]
    if count < _MIN_HOT_SHARE * profile.total or function == "[unknown]":
        return []
    text = f"{profile.share(count)} of {counted(profile.total, 'sample')} are in"
    text += f" {profile.frame_of(function)._replace(place='')}"
    for caller in profile.heaviest[function].stack.frames[1:]:
        under = sum(
            n for s, n in profile.stacks.items() if s[:1] == (function,) and caller.function in s
        )
        if (
            caller.origin == Origin.APPLICATION
            and caller.function != function
            and under > count / 2
        ):
            text += f", {'mostly ' * (under < count)}under {caller._replace(place='')}"
            break
    strength = 1.5 + count / profile.total
    return [Finding(text, profile.line_of(function), None, strength, function, is_change=False)]


def render_profile(profile: CpuProfile, budget: int) -> list[Row]:
    facts = [counted(profile.total, "sample"), counted(len(profile.examples), "distinct stack")]
    if profile.idle:
        facts.append(f"{profile.share(profile.idle)} idle")
    programs = [f"{name} {profile.share(n)}" for name, n in profile.programs.most_common(4) if name]
    rows = [Row(f"[{', '.join(facts)}{'; by program: ' * bool(programs)}{', '.join(programs)}]")]
    leaves = dict(profile.own.most_common(_MAX_FUNCTIONS))
    callers = {
        function: count
        for function, count in profile.within.most_common()
        if function not in leaves
        and count < _MAX_ALL_SHARE * profile.total
        and profile.frame_of(function).origin > Origin.RUNTIME
    }
    for title, counts in ("samples in the function itself", leaves), ("with callees", callers):
        rows += rows_that_fit(_function_rows(profile, title, counts), budget // 4)
    shown = 0
    for stack, count in profile.stacks.most_common(_MAX_STACKS):
        sample = profile.examples[stack]
        heading = Row(f"[{counted(count, 'sample')}, {profile.share(count)}; line {sample.line}]")
        block = [heading, *frame_rows(sample.stack, sample.line, _FRAMES)]
        is_worth = len(stack) > 1 and count >= _MIN_SHOWN_SHARE * profile.total
        if is_worth and size_of_rows(rows + block) < budget - 60:
            rows, shown = rows + block, shown + count
    if shown and (rest := profile.total - profile.idle - shown):
        rows.append(Row(f"[not shown: the stacks of {counted(rest, 'sample')}]"))
    return rows


def _function_rows(profile: CpuProfile, title: str, counts: dict[str, int]) -> list[Row]:
    rows: list[Row] = []
    for function, count in list(counts.items())[:_MAX_FUNCTIONS]:
        if count >= _MIN_SHOWN_SHARE * profile.total or (not rows and function in profile.own):
            name, line = profile.frame_of(function)._replace(place=""), profile.line_of(function)
            rows.append(Row(f"{line}: {name} [{count:,}, {profile.share(count)}]", line))
    return [Row(f"[{title}]"), *rows] if rows else []
