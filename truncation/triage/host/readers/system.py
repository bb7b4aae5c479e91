"""Reads a host's name, clock, load, pressure and memory, and the kernel's limits."""

import re
from collections.abc import Iterator

from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.facts import Fact, Label, Memory, Reading
from truncation.triage.host.readers.values import COUNT, DATE, NUMBER, SIZE, matches, read_size

# As `grep -H` and `sysctl` name them. These files hold bare numbers, which only a path explains.
KERNEL_VALUE = (
    r"(?:loadavg|uptime|pressure/(?:cpu|memory|io)|file-nr|pid_max|threads-max"
    r"|ip_local_port_range|nf_conntrack_(?:count|max))"
)
_NAMED_VALUE = rf"(?:/?proc/(?:sys/[\w/]+/)?|[a-z]+\.[\w.]*\b)({KERNEL_VALUE})(?::| = )(?!full)(.*)"
_DATE = rf"(?: *Local time: )?({DATE})$"
_MAX_CLOCK_LINES = 30  # in a longer output, a date alone on its line may be of anything


def read_labels(file: EvidenceFile) -> Iterator[Fact]:
    if file.data.count(b"\n") > _MAX_CLOCK_LINES:
        return
    patterns = {
        "name": r"(?:Linux|Darwin|FreeBSD) ([\w.-]+) \d+\.\d",
        "zone": r"(?:/\S*/zoneinfo/| *Time zone: )([\w/+-]+)",
        "date": _DATE,
    }
    for kind, pattern in patterns.items():
        yield from (Label(file.quote(n), kind, found[1]) for n, found in matches(file, pattern))


def read_kernel_values(file: EvidenceFile) -> Iterator[Fact]:
    for number, found in matches(file, _NAMED_VALUE):
        if numbers := _numbers(found[2]):
            yield Reading(file.quote(number), found[1], numbers)


def read_proc_file(file: EvidenceFile) -> Iterator[Fact]:
    """Reads a copy of a file of /proc, or what `cat` has printed of one."""
    path = re.search(rf"\bproc/(?:[\w/]+/)?({KERNEL_VALUE})$", file.command or file.name)
    if path and re.match(rb"\d|some avg10", file.data) and (numbers := _numbers(file.lines[0])):
        yield Reading(file.quote(1), path[1], numbers)


def read_load(file: EvidenceFile) -> Iterator[Fact]:
    """Reads the first line of `uptime`, `w` and `top`."""
    averages = rf"[Ll]oad averages?: ({NUMBER}),? ({NUMBER}),? ({NUMBER})"
    for number, found in matches(
        file, rf"(?:(?:top -)? *[\d:]{{4,8}} +up (.{{1,60}}?))?{averages}"
    ):
        line = file.quote(number)
        yield Reading(line, "loadavg", [float(one.replace(",", ".")) for one in found.groups()[1:]])
        if up := re.match(r" *(?:(\d{1,5}) days?, +)?(?:(\d\d?):)?(\d\d?)\b", found[1] or ""):
            days, hours, minutes = (int(one or 0) for one in up.groups())
            yield Reading(line, "uptime", [((days * 24 + hours) * 60 + minutes + 1) * 60])


def read_cores(file: EvidenceFile) -> Iterator[Fact]:
    """Reads /proc/stat, /proc/cpuinfo and `lscpu`."""
    if cores := {
        found[1]: n for n, found in matches(file, r"(?:cpu|processor\s+: )(\d+)(?: \d|$)")
    }:
        yield Reading(file.quote(max(cores.values())), "cores", [len(cores)])
    for number, found in matches(file, r"CPU\(s\): +([1-9]\d{0,4})$"):
        yield Reading(file.quote(number), "cores", [int(found[1])])


def read_meminfo(file: EvidenceFile) -> Iterator[Fact]:
    rows = {
        found[1]: (n, int(found[2]) * 1024) for n, found in matches(file, rf"(\w+): +({COUNT}) kB")
    }
    if "MemTotal" in rows and "MemAvailable" in rows:
        names = "MemTotal", "MemAvailable", "SwapTotal", "SwapFree"
        sizes = (rows[name][1] if name in rows else 0 for name in names)
        yield Memory(file.quote(rows["MemAvailable"][0]), *sizes)


def read_free(file: EvidenceFile) -> Iterator[Fact]:
    """Reads `free`. It does not print its unit, which is told from how large the total is."""
    for number, found in matches(file, rf"Mem:((?: +{SIZE}){{6}}) *$"):
        if "available" not in file.lines[number - 2]:
            continue
        cells = found[1].split()
        bare = read_size(cells[0]) or 0
        unit = 1024 ** sum(bare < limit for limit in (4e9, 4e5, 200))
        swap = re.match(rf"Swap: +({SIZE}) +{SIZE} +({SIZE})", "".join(file.lines[number:][:1]))
        sizes = cells[0], cells[5], *(swap.groups() if swap else "00")
        yield Memory(file.quote(number), *(read_size(one, unit) or 0 for one in sizes))


def _numbers(text: str) -> list[float]:
    return list(map(float, re.findall(r"(?<![\w.])[0-9]{1,20}(?:\.[0-9]+)?", text[:200])))
