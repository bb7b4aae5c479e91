"""What is known of the columns that vmstat, sysstat's tools and jstat print."""

import re
from functools import cache
from math import inf
from typing import NamedTuple

# A header that holds one of these is a tool's, even if it stands once and has no times.
KNOWN_HEADER = re.compile(r"\bswpd\b|\bYGCT\b|%idle|%util|\btps\b")
# These tools' first sample is the mean since boot.
STARTS_WITH_TOTALS = re.compile(r"\bswpd\b|^avg-cpu|^Device")
# Numbers that name a thing. pidstat's CPU is where a process last ran, which is neither.
LABELS = frozenset({"CPU", "PID", "TID", "TGID", "INTR", "NODE"})


class ToolColumn(NamedTuple):
    names: str  # a regular expression
    min_change: float  # a healthy machine moves by less all the time
    is_counter: bool = False


_COLUMNS = (
    ToolColumn(
        r"S[01][CU]?|E[CU]?|CCS[CU]?|kB_(?:read|wrtn|dscd)|%[rwd]rqm|.*req-sz|avgrq-sz|UID", inf
    ),
    ToolColumn(r"[YC]GC", 1, is_counter=True),
    ToolColumn(r"FGC", 0.05, is_counter=True),
    ToolColumn(r"[YFC]?GCT", 0.05, is_counter=True),
    ToolColumn(r"wa|st|%iowait|%steal", 10),
    ToolColumn(r"us|sy|id|gu|O|M|%.*", 25),
    ToolColumn(r"r|runq-sz", 8),
    ToolColumn(r"plist-sz|proc/s|totsck|tcp.*|udpsck|file-nr|inode-nr|dentunusd", 1_000),
    ToolColumn(r"b|blocked|ldavg-\d+|aqu-sz|avgqu-sz", 4),
    ToolColumn(r".*await|svctm", 10),
    ToolColumn(r"si|so|pswp.*|majflt/s", 100),
    ToolColumn(r".*(?:err|drop|retrans).*", 5),
    ToolColumn(r"in|cs|.*cswch/s|intr/s|.*pck/s|.*flt/s|fault/s|pg.*", 20_000),
    ToolColumn(r"bi|bo|.*kB.*/s|b(?:read|wrtn)/s", 50_000),
    ToolColumn(r".*MB.*/s", 50),
    ToolColumn(r".?tps|[rwdf]/s|[rwd]rqm/s", 1_000),
    ToolColumn(r"swpd|free|buff|cache|inact|active|kb.*|RSS|VSZ|[OM][CU]", 200_000),
)


@cache
def column_named(name: str) -> ToolColumn:
    return next((one for one in _COLUMNS if re.fullmatch(one.names, name)), ToolColumn(name, 0))
