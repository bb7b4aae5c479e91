"""Reads the TCP sockets of `ss` and `netstat`, and counts those that belong together."""

import re
from collections import Counter
from collections.abc import Iterator

from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.facts import Connections, Fact, Listener
from truncation.triage.host.readers.values import matches

_ENDS = r"(?P<waiting>\d{1,12}) +(?P<backlog>\d{1,12}) +(?P<local>\S+:\S+) +(?P<peer>\S+:\S+)"
_SS_ROW = rf"(?:tcp +)?(?P<state>[A-Z][A-Z12-]+) +{_ENDS}(?: +users:\(\(\"(?P<process>[^\"]+))?"
_NETSTAT_ROW = rf"tcp6? +{_ENDS} +(?P<state>[A-Z12_]+)(?: .*?\b\d+/(?P<process>[^\s:]+))?"
_MIN_COUNTED = 20

_Key = tuple[str, str, str]


def read_sockets(file: EvidenceFile) -> Iterator[Fact]:
    counts, first = Counter[_Key](), dict[_Key, tuple[int, str]]()
    owners = Counter[tuple[_Key, str]]()
    for number, _ in matches(file, r"(?:Netid|State|Proto) .*Recv-Q +Send-Q"):
        yield Fact(file.quote(number))
    for pattern in _SS_ROW, _NETSTAT_ROW:
        for number, row in matches(file, pattern):
            state, process = row["state"].replace("_", "-"), _program(row["process"] or "")
            if state == "LISTEN":
                waiting, backlog = int(row["waiting"]), int(row["backlog"])
                yield Listener(file.quote(number), row["local"], waiting, backlog, process)
                continue
            groups = {("outgoing", row["local"].rpartition(":")[0], row["peer"]): row["peer"]}
            if state == "CLOSE-WAIT":
                groups["close-wait", process, ""] = ""
            for key, address in groups.items():
                counts[key] += 1
                first.setdefault(key, (number, address))
                if process:
                    owners[key, process] += 1
    found = {
        key: Connections(file.quote(first[key][0]), key[0], first[key][1], count, Counter())
        for key, count in counts.items()
        if count >= _MIN_COUNTED
    }
    for (key, process), count in owners.items():
        if key in found:
            found[key].processes[process] = count
    yield from found.values()


def _program(name: str) -> str:
    return re.split(r"[\s:]", name)[0] if name else ""
