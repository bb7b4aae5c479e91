"""What the outputs of a host say, whichever program has printed them. Sizes are in bytes."""

from collections import Counter

from msgspec import Struct

from truncation.triage.evidence import Quote

When = str | float  # a line or a field that holds a time, or else seconds since boot


class Fact(Struct):
    line: Quote


class Reading(Fact):
    """A value of the kernel's, such as `nf_conntrack_max`."""

    name: str
    numbers: list[float]


class Label(Fact):
    """The host's `name`, its `zone`, or its `date` when the evidence was gathered."""

    kind: str
    text: str


class Memory(Fact):
    total: float
    available: float
    swap_total: float
    swap_free: float


class Process(Fact):
    pid: int
    name: str
    state: str
    parent: int | None
    has_terminal: bool
    cpu: float  # in cores
    resident: float
    io: float  # each second
    wakeups: float | None  # between two samples
    waits_in: str


class ProcessTable(Fact):
    processes: list[Process]
    columns: int  # how many of them were understood


class OpenFiles(Fact):
    pid: int
    count: int
    limit: int


class DeletedFile(Fact):
    pid: int
    name: str  # of the process, if the output has it
    path: str
    size: int
    inode: str
    size_line: Quote


class Disk(Fact):
    device: str
    type: str
    mount: str
    counts_inodes: bool
    size: float
    used: float
    free: float


class Mount(Fact):
    device: str
    mount: str
    is_read_only: bool


class Listener(Fact):
    address: str
    waiting: int
    backlog: int
    process: str


class Connections(Fact):
    """Sockets that have something in common. The line is that of the first."""

    kind: str  # "close-wait" of one process, or "outgoing" to one peer
    address: str
    count: int
    processes: Counter[str]


class KernelMessage(Fact):
    when: When
    text: str


class Unit(Fact):
    name: str
    state: str = ""
    detail: str = ""  # such as "dead" or "auto-restart"
    age: float | None = None  # of its state, in seconds
    changed: When | None = None  # where the age is not given
    is_enabled: bool = False
    is_job: bool = False  # it is meant to end
    is_on_demand: bool = False  # a socket starts it, or a condition holds it back
    result: str = ""  # how it ended
    restarts: int = 0
    notes: list[Quote] = []


class HostContainer(Fact):
    name: str
    engine: str
    state: str = ""  # restarting, exited, unhealthy, or "" if it runs
    exit_code: int = 0
    age: float | None = None  # since it last started or ended
    started: When | None = None  # where the age is not given
    restarts: int = 0


class PackageChange(Fact):
    when: When
    verb: str
    package: str
    source: str  # as several logs may tell of the same change


class ModifiedFile(Fact):
    when: When
    path: str
