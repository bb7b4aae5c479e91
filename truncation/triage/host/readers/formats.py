"""The table of the outputs that are known. One file may hold several of them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from truncation.times.prefix import is_log
from truncation.triage.evidence import EvidenceFile
from truncation.triage.host.facts import Fact
from truncation.triage.host.readers import (
    containers,
    disks,
    history,
    kernel,
    processes,
    sockets,
    system,
    systemd,
)

_HEAD_BYTES = 1 << 17
_MAX_SHORT_LINES = 30


class Format(NamedTuple):
    topic: str  # as it stands under "Looked at"
    read: Callable[[EvidenceFile], Iterable[Fact]]
    signs: tuple[bytes, ...] = (b"",)  # without one of which the reader is not tried
    is_log: bool = False
    min_share: float = 0  # of a file's lines, below which other analysers get the file too


FORMATS = (
    Format("", system.read_labels, min_share=0.25),
    Format("", system.read_cores, (b"cpu0 ", b"processor\t", b"CPU(s):")),
    Format("", system.read_proc_file),
    Format("", system.read_kernel_values, (b"/proc/", b"file-nr = ", b"_max = ", b"_range = ")),
    Format("", system.read_load, (b"oad average",)),
    Format("memory", system.read_meminfo, (b"MemTotal:",)),
    Format("memory", system.read_free, (b"\nMem: ",)),
    Format("processes", processes.read_process_table, (b"COMMAND\n", b" CMD\n", b"COMMAND ")),
    Format("descriptors", processes.read_open_files, (b" open_files=",)),
    Format(
        "deleted files",
        processes.read_deleted_files,
        (b"Deleted files", b"(deleted)", b"NODE NAME"),
    ),
    Format("disks", disks.read_df, (b"Mounted on",)),
    Format("", disks.read_mounts, (b" ro,", b" ro ", b"(ro,", b" rw,", b"(rw,")),
    Format("sockets", sockets.read_sockets, (b"Recv-Q",)),
    Format("the kernel's log", kernel.read_dmesg, is_log=True),
    Format("the kernel's log", kernel.read_system_log, is_log=True, min_share=0.9),
    Format("units", systemd.read_unit_list, (b" loaded ", b"could not be found", b"Runlevel: ")),
    Format("units", systemd.read_unit_status, (b" Loaded: ",)),
    Format("units", systemd.read_unit_properties, (b"ActiveState=",)),
    Format("containers", containers.read_container_list, (b"NAMES",)),
    Format("containers", containers.read_container_restarts, (b" restarts=",), is_log=True),
    Format(
        "packages",
        history.read_dpkg_log,
        (b" status installed ", b" upgrade ", b" install "),
        is_log=True,
    ),
    Format("packages", history.read_apt_history, (b"Start-Date: ",)),
    Format(
        "packages",
        history.read_dnf_log,
        (b" SUBDEBUG ", b" Updated: ", b" Installed: "),
        is_log=True,
    ),
    Format(
        "packages", history.read_rpm_list, (b".x86_64 ", b".aarch64 ", b".noarch "), is_log=True
    ),
    Format("the times of files", history.read_modified_files, (b" modified ",), is_log=True),
)


def read_facts(file: EvidenceFile) -> list[tuple[Format, list[Fact]]]:
    """Returns each format that the file holds, with its facts."""
    head = file.data[:_HEAD_BYTES]
    # A program's log may quote a table, which says nothing of the host now.
    only_logs = (
        head.count(b"\n") > _MAX_SHORT_LINES and is_log(head.partition(b"\n")[0]) and is_log(head)
    )
    formats = (one for one in FORMATS if one.is_log or not only_logs)
    likely = (one for one in formats if any(sign in head for sign in one.signs))
    return [(one, facts) for one in likely if (facts := list(one.read(file)))]
