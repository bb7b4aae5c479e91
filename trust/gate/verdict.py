"""Defines what goes into the gate, a policy and a context, and the verdict that comes out."""

from collections.abc import Mapping
from enum import Enum, IntEnum, StrEnum, auto

from msgspec import Struct

PRODUCTION = ("prod", "production", "prd", "live")
UNKNOWN_NAME = "unknown"


class Level(IntEnum):
    """How much approval a command needs."""

    AUTO = 0
    ASK = 1
    CRITICAL = 2


class Mode(StrEnum):
    """Who approves a command that is not known to be safe."""

    READ_ONLY = "read-only"
    ASK = "ask"
    AI = "ai"
    YOLO = "yolo"


class Action(Enum):
    """What to do with a command, given its verdict and the mode."""

    RUN = auto()
    ASK = auto()
    REFUSE = auto()


class GatePolicy(Struct, frozen=True):
    """The user's settings for the gate."""

    enabled: bool = True
    mode: Mode = Mode.ASK
    allowlist: tuple[str, ...] | None = None  # replaces the built-in reads
    denylist: tuple[str, ...] = ()  # adds to the built-in critical rules
    never: tuple[str, ...] = ()  # refused to everyone, even if the gate is not enabled
    also_allow: tuple[str, ...] = ()  # adds to either, except on production or an unknown target
    production: tuple[str, ...] = PRODUCTION  # a word of a target's name, a wildcard or a regex
    protected: tuple[str, ...] = ()  # Shello's own files and folders
    notes: tuple[str, ...] = ()  # folders in those whose files may be read and run


class Target(Struct, frozen=True):
    """A cluster, account, stack, database or host that a command acts on."""

    kind: str
    name: str
    production: bool = False
    unknown: bool = False  # in whole or in part, and its name says so

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class CommandContext(Struct, frozen=True):
    """Where a command would run: its folder, environment and shell."""

    cwd: str = ""
    env: Mapping[str, str] = {}
    shell: str = "bash"
    known_hosts: frozenset[str] | None = None  # None outside a conversation
    functions: frozenset[str] = frozenset()  # names that the shell itself defines
    allowed_logins: frozenset[str] = frozenset()  # where a read over ssh needs no approval
    machine: tuple[Target, ...] = ()  # the host or pod that it runs on, if not on this machine
    lacks_bash: bool = False  # so that plain sh will read the line


class Verdict(Struct, frozen=True):
    """What the gate has found out about a command line."""

    level: Level
    reason: str
    part: str = ""  # the simple command or redirect that set the level
    rule: str = ""
    changes: bool = False  # may change something, whatever the user allows
    follows: bool = False  # never ends by itself
    reads_credentials: bool = False
    forbidden: bool = False  # touches Shello's own files, or is on the never list
    never: bool = False  # is on that list, which binds the user too
    sends: bool = False  # could carry data to a host, in a request that looks like a read
    harmful: bool = False  # a read that blocks, bills or disturbs what it reads
    hosts: tuple[str, ...] = ()
    logins: tuple[str, ...] = ()  # each ssh destination, with the options that could redirect it
    is_remote: bool = False  # the whole line runs on the context's `machine`
    targets: tuple[Target, ...] = ()
    production: bool = False  # would change a production target
    unknown_target: bool = False  # would change a target that cannot be known
    allow_pattern: str = ""  # for "allow this kind"; empty when no pattern is safe
