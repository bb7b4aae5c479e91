"""What the analysers have seen: problems, changes and dependencies. Times are Unix seconds."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct, field

from truncation.triage.evidence import Quote

# The strengths of problems
DOWN = 4.0  # the subject cannot do its job
DEGRADED = 3.0  # it is slow, restarts, or fails in part
ODD = 2.0  # it stands out, and may be harmless
MINOR = 1.0  # never a suspect by itself


class Subject(NamedTuple):
    kind: str  # workload, node, namespace, host or process
    name: str  # with no pod's suffix
    scope: str = ""  # a workload's namespace, or a process's host


class Problem(Struct, frozen=True):
    subject: Subject
    reason: str  # in plain words, without the subject's name or a full stop
    evidence: Sequence[Quote]  # the most telling first
    strength: float
    command: str = ""  # that reads more about it
    since: float | None = None
    last_seen: float | None = None  # set only if it may be over
    is_cause: bool = False  # it explains itself, as a wrong image does, and is no mere symptom
    blames: Subject | None = None  # what it says is at fault, such as a peer that it cannot reach


class Change(Struct, frozen=True):
    subject: Subject
    time: float
    text: str  # such as "rolled out revision 7: image v1 → v2"
    evidence: Sequence[Quote]


class Observations(Struct):
    problems: list[Problem] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    dependencies: set[tuple[Subject, Subject]] = field(default_factory=set)  # needs, and is needed
    names: dict[str, Subject] = field(default_factory=dict)  # of pods, services and addresses
    looked_at: list[str] = field(default_factory=list)  # such as "12 pods"
    not_looked_at: list[str] = field(default_factory=list)  # each with its reason
    now: float | None = None  # when the evidence was gathered, or the latest time in it
