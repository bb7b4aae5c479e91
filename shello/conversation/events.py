"""The events of a conversation.

These are the stored format: a class's name is its tag in the store. Add fields only with defaults,
and rename nothing without a migration in `database.py`. A `cwd` on another host is `HOST:PATH`.
"""

import re
import time
from typing import Any, Literal

from msgspec import Struct, field

from shello.messages import AssistantMessage, Usage

Actor = Literal["user", "model", "pipe"]
ApprovalOutcome = Literal["unasked", "approved", "edited", "denied", "refused", "unattended"]
Ending = Literal["answered", "limit", "failed", "interrupted"]

VERIFY_CALL_ID = "verify"  # of a command that /verify ran
RUNBOOK_CALL_ID = "runbook"
_NOT_FAILURES = (130, 141, 146, 148)  # SIGINT, SIGPIPE, and SIGTSTP on macOS and on Linux
_ONLY_A_TITLE = r"(\[(cmd_\d+: )?(exit code|partial).*\])?\s*"


def is_tool_call(call_id: str) -> bool:
    """Returns whether a model made the call and got its result.

    The commands that /execute, /verify and runbooks run have a `call_id` too.
    """
    return call_id not in ("", VERIFY_CALL_ID, RUNBOOK_CALL_ID) and not is_plan_call(call_id)


def is_plan_call(call_id: str) -> bool:
    """Returns whether /execute ran the command, as a step of a plan or as its check."""
    return bool(re.fullmatch(r"(step|check) \d+", call_id))


class Evidence(Struct, frozen=True):
    """A part of a cached output, already masked, as a model reads it."""

    cache_id: str
    text: str
    shown: tuple[tuple[int, int], ...] = ()
    parts: tuple["Evidence", ...] = ()  # the lines of other outputs that `text` shows


class Citation(Struct, frozen=True):
    """A range of lines that an answer cites."""

    cache_id: str
    first: int
    last: int
    lines: tuple[str, ...] = ()
    doubt: str = ""  # why it is unverified

    def __str__(self) -> str:
        span = self.first if self.first == self.last else f"{self.first}-{self.last}"
        return f"[{self.cache_id}:{span}]"


class StoredSeries(Struct, frozen=True):
    """What a finding is about, in equal steps of time. A step with no sample is None."""

    label: str
    unit: str
    start: float
    end: float
    values: tuple[float | None, ...]


class StoredFinding(Struct, frozen=True, omit_defaults=True):
    """A finding of an output's digest, and the line that shows it."""

    text: str
    line: int
    strength: float = 0.0  # 3 is an outage's first sign; 0 if it was not stored
    began: float | None = None
    ended: float | None = None  # set only if the output shows that it is over
    series: StoredSeries | None = None


class StoredChange(Struct, frozen=True, omit_defaults=True):
    """A change to the system that a triage found, such as a rollout."""

    at: float
    name: str
    text: str
    citations: tuple[Citation, ...] = ()


class StoredSuspect(Struct, frozen=True, omit_defaults=True):
    """What a triage suspects, and the lines that it quotes."""

    name: str
    kind: str
    reason: str
    citations: tuple[Citation, ...] = ()
    since: float | None = None
    effects: tuple[str, ...] = ()  # those whose trouble it explains
    change: StoredChange | None = None  # that came just before its trouble


class PlanStep(Struct, frozen=True):
    purpose: str
    command: str
    check: str
    undo: str


class Timetable(Struct, frozen=True):
    """When a schedule runs: at `first`, then `every` so many seconds or by `cron`, if at all."""

    words: str  # as the user gave it
    first: float
    every: float = 0
    cron: str = ""
    zone: str = ""  # that `cron` is read in; by default the machine's
    until: float | None = None


class HostAddress(Struct, frozen=True):
    """An ssh destination, or a pod."""

    name: str
    is_pod: bool = False
    context: str = ""
    namespace: str = ""
    container: str = ""

    def __str__(self) -> str:
        parts = ("pod", self.name, self.container) if self.is_pod else (self.name,)
        return "/".join(filter(None, parts))


class Event(Struct, frozen=True, kw_only=True, tag=True, omit_defaults=True):
    """The base of all that is stored in a conversation."""

    at: float = field(default_factory=time.time)
    branch: str = ""  # the sub-agent or fleet run that it belongs to; empty in the main dialogue


class Asked(Event, frozen=True):
    """A question for the model. `attached` names the outputs whose digests go with it."""

    text: str
    cwd: str
    attached: tuple[str, ...] = ()
    is_pasted: bool = False  # it came as an argument, and its words may be an alert's
    mid_turn: bool = False  # typed while the model worked on an earlier question
    images: tuple[str, ...] = ()  # their paths; the images themselves are not stored
    login: str = ""  # user@host, of the machine that Shello runs on
    targets: tuple[str, ...] = ()  # the clusters and accounts that the prompt showed


class Told(Event, frozen=True):
    """A message from Shello itself to the model."""

    text: str
    evidence: Evidence | None = None
    job: str = ""  # the background job that it is news of


class Replied(Event, frozen=True):
    """A model's reply: an answer, or tool calls."""

    message: AssistantMessage
    provider: str
    model: str
    usage: Usage | None = None


class Judged(Event, frozen=True):
    """The gate's verdict on an action, and what came of it."""

    action: str
    level: str
    reason: str
    outcome: ApprovalOutcome
    rule: str = ""
    targets: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    call_id: str = ""
    logins: tuple[str, ...] = ()

    @property
    def went_ahead(self) -> bool:
        return self.outcome in ("unasked", "approved", "edited")


class CommandStarted(Event, frozen=True):
    """A command is about to run."""

    cache_id: str
    command: str
    cwd: str
    by: Actor
    call_id: str = ""
    changes: bool = False
    reads_credentials: bool = False
    targets: tuple[str, ...] = ()
    host: str = ""  # empty on this machine


class CommandFinished(Event, frozen=True):
    """A command has ended. For a model's command, this is also the result of the call."""

    evidence: Evidence
    exit_code: int | None
    cwd: str
    total_bytes: int
    total_lines: int
    headline: str = ""  # the one line that best explains a failure
    note: str = ""
    stopped: str = ""
    call_id: str = ""
    lessons: tuple[str, ...] = ()  # those that `note` reminds of
    findings: tuple[StoredFinding, ...] = ()  # the strongest first
    suspects: tuple[StoredSuspect, ...] = ()  # of a triage, the likeliest first
    system_changes: tuple[StoredChange, ...] = ()

    def citation_of(self, finding: StoredFinding) -> Citation:
        return Citation(self.cache_id, finding.line, finding.line)

    @property
    def cache_id(self) -> str:
        return self.evidence.cache_id

    @property
    def failed(self) -> bool:
        """Whether it failed. Being stopped or suspended is no failure, nor is `yes | head`."""
        return not self.stopped and self.exit_code not in (None, 0, *_NOT_FAILURES)

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.stopped

    @property
    def is_empty(self) -> bool:
        """Whether it printed nothing but blank lines and control sequences."""
        is_all_shown = not self.total_lines or self.evidence.shown == ((1, self.total_lines),)
        return is_all_shown and bool(re.fullmatch(_ONLY_A_TITLE, self.evidence.text))

    @property
    def status(self) -> str:
        if self.stopped:
            return "stopped, outcome unknown"
        return "read" if self.exit_code is None else f"exit {self.exit_code}"


class ToolReturned(Event, frozen=True):
    """The result of a tool call that neither ran a command nor edited a file."""

    call_id: str
    note: str = ""
    evidence: Evidence | None = None
    failed: bool = False


class Edited(Event, frozen=True):
    """A file was changed, and this is the call's result. `number` names its private backup."""

    number: int
    path: str
    diff: str  # unified, between the masked texts
    created: bool = False
    call_id: str = ""
    host: str = ""  # with which `path` then starts


class Undone(Event, frozen=True):
    """The user reversed the edit of that `number`."""

    number: int
    path: str


class Alerted(Event, frozen=True):
    """The user has started on an alert, whose whole text is the output `cache_id`."""

    cache_id: str
    name: str
    state: str
    since: float
    summary: str = ""


class Checked(Event, frozen=True):
    """The result of a command that was run as a check. A watch logs only some of its runs."""

    command: str
    passed: bool
    by: Literal["verify", "goal", "watch", "schedule"]


class Cited(Event, frozen=True):
    """The citations of an answer, after they were checked."""

    citations: tuple[Citation, ...]


class TurnEnded(Event, frozen=True):
    ending: Ending
    detail: str = ""


class Switched(Event, frozen=True):
    """The user has chosen another model."""

    provider: str
    model: str


class Moved(Event, frozen=True):
    """From now on commands run on that host, or with none, on this machine."""

    host: HostAddress | None
    cwd: str
    system: str = ""  # the host's shell and kernel


class Routed(Event, frozen=True):
    """The turn goes to a model other than the one that it started on."""

    provider: str
    model: str
    why: str


class Condensed(Event, frozen=True):
    """From now on a model reads the first `upto` events as a recap, or as `summary`."""

    upto: int
    summary: str = ""


class Spent(Event, frozen=True):
    """Tokens for work that is not part of the dialogue, such as a summary."""

    purpose: str
    provider: str
    model: str
    usage: Usage | None = None


class Planned(Event, frozen=True):
    """A plan was saved. One with no steps withdraws the plan before it."""

    steps: tuple[PlanStep, ...]


class JobSet(Event, frozen=True):
    """A job was started. `command` is a goal's check, or what is watched or scheduled."""

    kind: Literal["goal", "watch", "plan", "schedule"]
    cwd: str
    text: str = ""
    command: str = ""
    rounds: int = 0
    every: float = 0
    timetable: Timetable | None = None
    host_cwd: str = ""  # where its commands run, if that is on another host
    logins: tuple[str, ...] = ()  # that the user had allowed in the conversation that started it


class JobNotice(Event, frozen=True):
    """A job has something to tell. `lines` are the masked lines of output that show it."""

    kind: Literal["finding", "result", "answer", "failure", "recovery", "flapping"]
    text: str
    lines: tuple[str, ...] = ()

    @property
    def full_text(self) -> str:
        return "\n".join([self.text, *(f"  {line}" for line in self.lines)])


class JobWaiting(Event, frozen=True):
    """A background job needs a person. `proposal` is what the dialog shows."""

    ticket: str
    proposal: dict[str, Any]


class JobEnded(Event, frozen=True):
    state: Literal["done", "failed", "paused", "cancelled"]
    detail: str
