"""Progress events, which are shown once and not stored. They come between the log's events."""

from msgspec import Struct

from shello.conversation.events import CommandFinished, Event
from shello.providers import Notice, Retrying, TextDelta
from truncation import Digest


class Thinking(Struct, frozen=True):
    """A request is on its way to a model."""

    model: str
    purpose: str = ""


class Printed(Struct, frozen=True):
    """A command's output as it arrives; empty while the command is silent."""

    data: bytes


class Charted(Struct, frozen=True):
    """A model's query gave numbers over time. These are the lines of their chart."""

    lines: list[str]


class LookingUp(Struct, frozen=True):
    """A model is reading a cached output, which the user may have asked to see."""

    cache_id: str
    query: dict[str, str]
    is_for_user: bool = False


class Digested(Struct, frozen=True):
    """A command's end, with the figures of its digest."""

    finished: CommandFinished
    digest: Digest


class Announcement(Struct, frozen=True):
    """A stage of a job, with any lines of output that it is about."""

    text: str
    lines: dict[int, str] = {}


class SubagentUpdate(Struct, frozen=True):
    """One line on what a sub-agent is doing."""

    branch: str
    text: str


class CouncilStatement(Struct, frozen=True):
    """A whole statement by one member of a council."""

    speaker: str
    text: str


class FleetProgress(Struct, frozen=True):
    """How far a command on many targets has come."""

    done: int
    total: int
    failed: int
    size: int  # of all their outputs
    running: tuple[str, ...]
    next_step: str = "comparing"


class FleetFinished(Struct, frozen=True):
    """A command on many targets has ended, and their outputs are compared."""

    finished: CommandFinished


class TriageFinished(Struct, frozen=True):
    """A triage has ended. `data` is its result for `--format json`."""

    finished: CommandFinished
    data: dict[str, object]


Progress = (
    Event
    | Thinking
    | TextDelta
    | Retrying
    | Notice
    | Printed
    | LookingUp
    | Charted
    | Digested
    | Announcement
    | SubagentUpdate
    | CouncilStatement
    | FleetProgress
    | FleetFinished
    | TriageFinished
)
