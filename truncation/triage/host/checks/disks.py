"""Finds full disks, and the deleted files that fill them."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator

from truncation.text.units import format_bytes
from truncation.text.wording import percent
from truncation.triage.evidence import shortened
from truncation.triage.host.facts import DeletedFile, Disk
from truncation.triage.host.host import Host
from truncation.triage.observations import DEGRADED, DOWN, MINOR, ODD, Problem

_FULL_SHARE, _NEARLY_FULL_SHARE = 0.995, 0.95
_FULL_BYTES, _PLENTY_BYTES = 1e9, 100e9  # that are free
_EXPLAINING_SHARE = 0.1  # of what is used
_NOTABLE_BYTES, _LARGE_BYTES = 50e6, 1e9
_LARGE_SHARE = 0.25  # of a disk
_MAX_PATH_CHARS = 120
_IMAGES = re.compile(r"squashfs|iso9660|udf|erofs|cramfs|composefs|efivarfs|devfs|snapfuse")
_IMAGE_MOUNTS = re.compile(r"(?:/var/lib/snapd)?/snap/|/tmp/\.mount_|/sys/|/proc/")


def check_disks(host: Host) -> Iterator[Problem]:
    """Each filesystem is told of once, however often it is mounted or listed."""
    told = set[tuple[object, ...]]()
    for disk in sorted(_writable(host), key=lambda one: (-_share(one), len(one.mount))):
        name = disk.device if disk.device.startswith("/") else disk.mount
        keys = {(disk.counts_inodes, name), (disk.counts_inodes, disk.size, disk.used)}
        is_copy = (disk.counts_inodes, name) in told or (disk.device == "overlay" and keys & told)
        told |= keys
        if (strength := _fullness(disk)) and not is_copy:
            options = ["--inodes"] if disk.counts_inodes else ["-h"]
            command = shlex.join(["du", "-x", *options, "-d", "2", disk.mount])
            yield Problem(host.subject, _described(disk), [disk.line], strength, command)


def check_deleted_files(host: Host) -> Iterator[Problem]:
    disks = {one.mount: one for one in _writable(host) if not one.counts_inodes}
    held = defaultdict[tuple[str, str], dict[str, DeletedFile]](dict)
    for one in host.all(DeletedFile):
        held[one.name or host.name_of(one.pid), _mount_of(one.path, disks)].setdefault(
            one.inode, one
        )
    for (name, mount), files in held.items():
        size, disk = sum(one.size for one in files.values()), disks.get(mount)
        largest = max(files.values(), key=lambda one: one.size)
        path = shortened(largest.path, _MAX_PATH_CHARS)
        what = "a deleted file" if len(files) == 1 else f"{len(files):,} deleted files"
        reason = f"keeps {what} of {format_bytes(size)} open (pid {largest.pid}, {path})"
        evidence = list(dict.fromkeys([largest.line, largest.size_line]))
        is_much = size >= _EXPLAINING_SHARE * disk.used if disk else True
        if disk and (fullness := _fullness(disk)) and size and (is_much or size >= _LARGE_BYTES):
            reason += f", {'so' if is_much else 'and'} {_described(disk)}"
            strength = max(fullness, DEGRADED) if is_much else ODD
            evidence.append(disk.line)
        elif size >= _NOTABLE_BYTES or (disk and size > _LARGE_SHARE * disk.size > 0):
            is_large = size >= _LARGE_BYTES or (disk and size > _LARGE_SHARE * disk.size)
            strength = ODD if is_much and is_large else MINOR
        else:
            continue
        command = f"ls -l /proc/{largest.pid}/fd"
        yield Problem(host.process(name), reason, evidence, strength, command, is_cause=is_much)


def _mount_of(path: str, disks: dict[str, Disk]) -> str:
    while path and path not in disks:
        path = path.rpartition("/")[0]
    return path or "/"


def _writable(host: Host) -> list[Disk]:
    read_only = {(one.device, one.mount) for one in host.read_only_mounts}
    disks = (one for one in host.all(Disk) if (one.device, one.mount) not in read_only)
    return [one for one in disks if not _is_image(one)]


def _is_image(disk: Disk) -> bool:
    """An image is exactly full, whereas a writable filesystem keeps some blocks back."""
    is_exactly_full = disk.used == disk.size and not disk.type
    return bool(
        _IMAGES.search(disk.type or disk.device)
        or _IMAGE_MOUNTS.match(disk.mount)
        or (is_exactly_full and disk.device.startswith(("/dev/loop", "/dev/sr")))
    )


def _share(disk: Disk) -> float:
    return disk.used / (disk.used + disk.free) if disk.used and disk.size else 0


def _fullness(disk: Disk) -> float:
    """Returns the strength of the problem, or 0 if there is room."""
    free_bytes = 0 if disk.counts_inodes else disk.free
    if _share(disk) >= _FULL_SHARE and free_bytes < _FULL_BYTES:
        return DOWN
    return ODD if _share(disk) >= _NEARLY_FULL_SHARE and free_bytes < _PLENTY_BYTES else 0


def _described(disk: Disk) -> str:
    mount, share = shortened(disk.mount, _MAX_PATH_CHARS), percent(_share(disk))
    nearly = "" if _fullness(disk) == DOWN else "nearly "
    if disk.counts_inodes:
        return f"{mount} is {nearly}out of inodes: {share} of {disk.size:,.0f} used"
    size, free = format_bytes(int(disk.size)), format_bytes(int(disk.free))
    return f"the disk {mount} is {nearly}full: {share} of {size} used, {free} free"
