"""Reads the kernel's messages, from `dmesg` or among the lines of a system log."""

import re
from collections.abc import Iterator

from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.facts import Fact, KernelMessage
from truncation.triage.host.readers.values import matches

_LEVEL = r"(?:<\d+>|kern +:\w+ *: )?"
_UPTIME = r"\[ *(?P<uptime>\d{1,9}\.\d{6})\]"
_DMESG = (
    rf"{_LEVEL}(?:{_UPTIME}|\[(?P<date>\w{{3}} \w{{3}} [ \d]\d [\d:]{{8}} \d{{4}})\]"
    r"|(?P<iso>\d{4}-[\d-]{5}T[\d:]{8},\d{6}[+-][\d:]{4,5})) ?(?P<text>.*)"
)
_SYSLOG = r"(?P<date>.{15,40}?) \S+ kernel: (?:\[ *[\d.]+\] )?(?P<text>.*)"
# Other programs write their dates as `dmesg -T` does.
_KERNEL_WORDS = re.compile(
    rb"[]\d] (?:Linux version|audit:|EXT4-fs|XFS \(|BTRFS|IPv6: |TCP: |nfs: |INFO: task"
    rb"|Out of memory: Kill|Memory cgroup|systemd\[1\]|nf_conntrack)|I/O error, dev"
)
_MAX_MESSAGES = 50_000  # the latest


def read_dmesg(file: EvidenceFile) -> Iterator[Fact]:
    first = re.match(rf"(?:.*\n){{0,2}}?{_DMESG}", file.data[:1_000].decode(errors="replace"))
    if first and (first["uptime"] or _KERNEL_WORDS.search(file.data)):
        for number, found in list(matches(file, _DMESG))[-_MAX_MESSAGES:]:
            when = float(found["uptime"]) if found["uptime"] else found["date"] or found["iso"]
            yield KernelMessage(file.quote(number), when, found["text"])


def read_system_log(file: EvidenceFile) -> Iterator[Fact]:
    if b" kernel: " in file.data:
        for number, found in list(matches(file, rf"(?=.* kernel: ){_SYSLOG}"))[-_MAX_MESSAGES:]:
            yield KernelMessage(file.quote(number), found["date"], found["text"])
