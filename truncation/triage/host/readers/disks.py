"""Reads `df`, and which filesystems are mounted read-only."""

import re
from collections.abc import Iterator

from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.facts import Disk, Fact, Mount
from truncation.triage.host.readers.values import SIZE, matches, numbered, read_size

_HEADER = re.compile(r"Filesystem +(Type +)?(?:(Inodes)|Size|(\S+)-blocks) .*Mounted on")
_AMOUNTS = re.compile(rf"(?<!\S)({SIZE}) +({SIZE}) +-?({SIZE}) +(?:\d+%|-) .*?(/.*)", re.ASCII)
_MOUNT = r"(\S+) (?:on (/.*) type|(/\S*)) \S+ \(?(r[ow])[, )]"


def read_df(file: EvidenceFile) -> Iterator[Fact]:
    header, before = None, ""
    for number, line in numbered(file):
        header = _HEADER.match(line) or header
        if header and (row := _AMOUNTS.search(line)):
            # A long device's name stands on a line of its own.
            names = f"{before * line.startswith(' ')} {line[: row.start()]}".split() or [""]
            unit = read_size(header[3] or "1") or 1
            size, used, free = (read_size(one, unit) or 0 for one in row.groups()[:3])
            kind = names[-1] if header[1] else ""
            free = 0 if line[row.start(3) - 1] == "-" else free
            yield Disk(
                file.quote(number), names[0], kind, row[4], bool(header[2]), size, used, free
            )
        before = line


def read_mounts(file: EvidenceFile) -> Iterator[Fact]:
    """Reads /proc/mounts and `mount`."""
    for number, found in matches(file, _MOUNT):
        mount = found[2] or found[3].replace("\\040", " ")
        yield Mount(file.quote(number), found[1], mount, found[4] == "ro")
