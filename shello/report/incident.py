"""An incident: what a conversation's record shows of it. All text is masked; times are Unix."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from shello.conversation import CommandRecord
from shello.conversation.events import (
    Alerted,
    ApprovalOutcome,
    Citation,
    Edited,
    Planned,
    StoredSeries,
    StoredSuspect,
)
from shello.report.answers import AnsweredQuestion
from shello.report.document import Phrase

# "passing" is a check that passes, and was never seen to fail.
Status = Literal["recovered", "passing", "failing", "unknown"]
EntryKind = Literal["trouble", "rollout", "recovery", "change", "work", "routine"]


class Check(NamedTuple):
    """A command whose result says whether the system works, and its latest result."""

    command: str
    passed: bool
    at: float
    is_named: bool = False  # as a check, and not merely typed
    first_failed: float | None = None
    passing_since: float | None = None  # the end of its last failure


class IncidentFinding(NamedTuple):
    text: str
    command: str
    read_at: float
    citation: Citation  # with the line, if the digest quotes it
    strength: float
    began: float | None = None
    ended: float | None = None
    series: StoredSeries | None = None


class Impact(NamedTuple):
    """When the trouble was, as far as the record shows. Each time has what it rests on."""

    began: float
    first_sign: Phrase
    ended: float | None
    last_sign: str
    findings: Sequence[IncidentFinding]  # that say how large it was
    earlier: tuple[float, Phrase] | None = None  # trouble too old to be joined, and with no end


class IncidentAction(NamedTuple):
    """A command or an edit that changed something, or may have."""

    at: float
    who: str
    what: CommandRecord | Edited
    is_certain: bool
    is_undone: bool = False
    approval: ApprovalOutcome | None = None


class TimelineEntry(NamedTuple):
    at: float
    who: str  # "system", "user", "model", a job or a sub-agent
    kind: EntryKind
    what: Phrase
    detail: Phrase = ()  # its targets, approval and result


class Incident(NamedTuple):
    conversation: str
    opened: float
    updated: float
    title: str
    status: Status
    changed: float | None  # when the last change was made
    impact: Impact | None
    cause: AnsweredQuestion | None  # the latest answer that is about the cause
    draft: AnsweredQuestion | None  # of the summary, by a model
    alerts: Sequence[Alerted]
    suspects: Sequence[StoredSuspect]  # the likeliest first
    findings: Sequence[IncidentFinding]  # the strongest first
    actions: Sequence[IncidentAction]
    checks: Sequence[Check]  # the latest last
    timeline: Sequence[TimelineEntry]  # all of it; a report leaves out what is "routine"
    questions: Sequence[AnsweredQuestion]
    plans: Sequence[Planned]
    commands: Mapping[str, CommandRecord]  # by cache id
    jobs: Sequence[str]  # the background jobs that it started
    lost_jobs: Sequence[str]  # those of them that have been deleted

    def citations(self) -> list[Citation]:
        """Returns those of the findings, the suspects and the timeline."""
        cited = [finding.citation for finding in self.findings]
        cited += (one for suspect in self.suspects for one in suspect.citations)
        cited += (one for entry in self.timeline for one in entry.what if isinstance(one, Citation))
        return list(dict.fromkeys(cited))
