"""Takes the outputs of a host, and runs every check on them."""

from collections import defaultdict
from typing import Self

from truncation.text.units import counted
from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.checks.units import check_units
from truncation.triage.host.readers.systemd import Unit, read_units
from truncation.triage.observations import Observations, Subject


class HostAnalyser:
    def __init__(self) -> None:
        self._files: list[tuple[str, str, list[Unit]]] = []

    def read(self, file: EvidenceFile) -> bool:
        if (units := read_units(file)) is not None:
            self._files.append((file.name, file.origin, units))
        return units is not None

    def observe(self, seen: Observations, baseline: Self | None) -> None:
        hosts = defaultdict[Subject, list[Unit]](list)
        for name, origin, units in self._files:
            known = filter(None, map(seen.names.get, [origin, *name.split("/")]))
            node = next((one for one in known if one.kind == "node"), None)
            hosts[node or Subject("host", origin or "this host")] += units
        seen.problems += check_units(hosts, seen.now)
        if hosts:
            seen.looked_at.append(f"the systemd units of {counted(len(hosts), 'host')}")
