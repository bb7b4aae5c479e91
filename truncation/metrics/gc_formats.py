"""Reads the collections in the GC logs of the JVM, Go and Node."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_BYTES_IN = {"B": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
_N = r"\d{1,15}(?:[.,]\d+)?"
_HEAP = rf"{_N}[BKMG](?:\({_N}[BKMG%]\))?->(?P<after>{_N}[BKMG])\((?P<size>{_N}[BKMG%])\)"
_DATE = r"\d{4}-\d\d-\d\dT[\d:.,]+(?:Z|[-+]\d{4})"
_REQUESTED = re.compile(r"System\.gc|Metadata GC|Heap Dump|Heap Inspection|Diagnostic|CodeCache")


class GcFormat(NamedTuple):
    name: str
    collection: str  # a regular expression, whose groups are named as `read_collections` reads them
    own_line: str  # one that any line of this log starts with
    pause_ms: float  # in one unit of a pause
    example: str


FORMATS = (
    GcFormat(
        "JVM",
        rf"GC\(\d+\) (?:[YyO]: )?"
        r"(?P<kind>(?:Pause|Garbage Collection|M..or Collection|Concurrent cleanup).*?)"
        rf"(?: {_HEAP})?(?: (?P<pause>{_N})ms| {_N}s)?$",
        r"(?!.*\[(?:warning|error) *\])(?:\[[^\]]*\])*\[(?:gc|safepoint)[\w, ]*\]",
        1,
        "[2.345s][info][gc] GC(7) Pause Young (Normal) (G1 Evacuation Pause) 39M->3M(64M) 1.500ms",
    ),
    GcFormat(
        "JVM",
        rf"\[(?P<kind>(?:Full )?GC(?: pause| remark| cleanup)?(?: ?\((?:[^()]|\(\))*\))*)"
        rf"(?:.*?(?<![:\d] )(?<![\d.,]){_HEAP}(?!\]))?.*, (?P<pause>{_N}) secs\]",
        rf"{_DATE}: |{_N}: |\s|\[(?:Full )?GC|Heap|[{{}}]"
        r"|[:,] \d|\[CMS|Desired|- age|Memory:|CommandLine|\w+ .*VM ",
        1000,
        "2.345: [GC (Allocation Failure) [PSYoungGen: 900K->90K(1000K)] 39936K->3072K(65536K),"
        " 0.0015000 secs] [Times: user=0.01 sys=0.00, real=0.00 secs]",
    ),
    GcFormat(
        "Go",
        rf"(?P<kind>gc) \d+ @(?P<uptime>{_N})s \d+%: "
        rf"(?P<pause>{_N})\+{_N}\+(?P<pause2>{_N}) ms clock"
        rf".*? \d+->\d+->(?P<after>\d{{1,15}}) MB",
        r"gc \d+ @|GC forced|scvg",
        1,
        "gc 7 @2.345s 1%: 0.5+12+1.0 ms clock, 2+1/9/3+4 ms cpu, 38->39->3 MB, 40 MB goal, 4 P",
    ),
    GcFormat(
        "Node",
        rf"\] +(?P<uptime_ms>\d{{1,15}}) ms: (?P<kind>[A-Z][\w ()-]*?) {_N} \({_N}\)"
        rf" -> (?P<after>{_N}) \({_N}\) MB,(?: pooled: {_N} MB,)? (?P<pause>{_N}) /",
        r"\[\d+:\w+(?::\d+)?\] +\d+ ms: ",
        1,
        "[77:0x39b90530]     2345 ms: Scavenge 39.0 (64.0) -> 3.0 (64.0) MB, 1.50 / 0.00 ms  task;",
    ),
)
_UPTIME = re.compile(rf"\[({_N})s\]|\[(\d{{1,11}})ms\]|(?:^|: )({_N}): (?:#\d+: )?\[")
_DETAILS = re.compile(rf"\s+\[Eden: .* Heap: {_HEAP}")  # G1 on JDK 8 gives the heap some lines on
# JDK 8 breaks a collection's line to print the ages of objects, or what another thread did.
_OPENED = re.compile(r"\[(?:Full )?GC ")
_RESUMED = re.compile(r"[:,] \d| \[PSYoungGen| \(concurrent mode| \(to-space")


class Collection(NamedTuple):
    line: int
    kind: str
    date: str
    uptime: float | None  # in seconds
    pause: float | None  # in milliseconds
    after: float | None  # bytes in use
    size: float | None  # bytes that the heap has
    heap_line: int

    @property
    def is_full(self) -> bool:
        """Whether the JVM stopped to collect everything, and not because it was asked to."""
        return "Full" in self.kind and not _REQUESTED.search(self.kind)


def format_of(lines: Sequence[str]) -> GcFormat | None:
    counts = {one: len(list(read_collections(one, lines))) for one in FORMATS}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def read_collections(form: GcFormat, lines: Sequence[str]) -> Iterator[Collection]:
    search, last, opening = re.compile(form.collection).search, None, ""
    for number, line in enumerate(lines, 1):
        if opening and _RESUMED.match(line):
            line, opening = opening + line, ""
        if last and last.after is None and (heap := _DETAILS.match(line)):
            last = last._replace(
                after=_size(heap["after"]), size=_size(heap["size"]), heap_line=number
            )
        elif (found := search(line)) and (found["pause"] or found["after"]):
            yield from [last] if last else []
            last, opening = _collection(form, number, line, found.groupdict()), ""
        elif _OPENED.search(line):
            opening = line
    yield from [last] if last else []


def _collection(form: GcFormat, number: int, line: str, parts: dict[str, str]) -> Collection:
    date, since = re.search(_DATE, line[:80]), _UPTIME.search(line, 0, 80)
    seconds = parts.get("uptime") or (since and (since[1] or since[3]))
    milliseconds = parts.get("uptime_ms") or (since and since[2])
    uptime = _number(seconds) if seconds else int(milliseconds) / 1000 if milliseconds else None
    pause = None
    if parts["pause"] and not parts["kind"].startswith("Concurrent"):
        pause = (_number(parts["pause"]) + _number(parts.get("pause2", "0"))) * form.pause_ms
    after, size = _size(parts["after"]), _size(parts.get("size"))
    return Collection(
        number, parts["kind"], date[0] if date else "", uptime, pause, after, size, number
    )


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _size(text: str | None) -> float | None:
    """A size with no unit is in MiB, and a percentage is no size."""
    if not text or text[-1] == "%":
        return None
    return _number(text.rstrip("BKMG")) * _BYTES_IN.get(text[-1], _BYTES_IN["M"])
