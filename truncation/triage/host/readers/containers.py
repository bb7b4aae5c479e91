"""Reads the containers of Docker and Podman."""

import re
from collections.abc import Iterator

from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.facts import Fact, HostContainer
from truncation.triage.host.readers.values import COUNT, matches, numbered, read_age

_NAME = r"\w[\w.-]*"
_STATUS = re.compile(r"(Up|Restarting|Exited)(?: \((\d{1,3})\))? ([^(]*)(\(unhealthy)?")


def read_container_list(file: EvidenceFile) -> Iterator[Fact]:
    """Reads `docker ps` and `podman ps`, whose cells start where their headings do."""
    starts: dict[str, int] = {}
    engine = "podman" if "podman" in file.command + file.name else "docker"
    for number, line in numbered(file):
        if re.match(r"(?:CONTAINER ID|NAMES) ", line) and "STATUS" in line and "NAMES" in line:
            starts = {one[0]: one.start() for one in re.finditer(r"\S+", line)}
            yield Fact(file.quote(number))
            continue
        cells = {heading: line[start:].split("  ")[0] for heading, start in starts.items()}
        name = re.match(_NAME, cells.get("NAMES", ""))
        if name and (status := _STATUS.match(cells.get("STATUS", ""))):
            state = "unhealthy" if status[4] else "" if status[1] == "Up" else status[1].lower()
            restarts = re.match("[0-9]{1,9}", cells.get("RESTARTS", ""))
            yield HostContainer(
                file.quote(number),
                name[0],
                engine,
                state,
                int(status[2] or 0),
                read_age(status[3]),
                restarts=int(restarts[0]) if restarts else 0,
            )


def read_container_restarts(file: EvidenceFile) -> Iterator[Fact]:
    for number, found in matches(file, rf"docker /({_NAME}) restarts=({COUNT}) started=(\S+)"):
        line = file.quote(number)
        yield HostContainer(line, found[1], "docker", started=found[3], restarts=int(found[2]))
