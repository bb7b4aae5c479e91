"""What a person is told before they approve something, in the terminal or in an MCP client."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from shello.agent.approval import Proposal
from shello.text import clip
from trust import Level

MAX_FACT_CHARS = 400

Emphasis = Literal["none", "warning", "danger"]


class ApprovalFact(NamedTuple):
    """A label and its text, in pieces that each have an emphasis. The text is not yet escaped."""

    label: str
    pieces: list[tuple[str, Emphasis]]


class ApprovalWarning(NamedTuple):
    kind: Literal["CRITICAL", "PRODUCTION", "UNSAFE"]
    text: str


def approval_facts(proposal: Proposal, mask: Callable[[str], str] = str) -> Iterator[ApprovalFact]:
    """Yields where the action runs, why it needs approval, what it will hit, and lessons."""
    verdict = proposal.verdict
    yield ApprovalFact("Directory", [(mask(proposal.cwd), "none")])
    if proposal.deadline:
        yield ApprovalFact("Timeout", [(f"stopped after {proposal.deadline:g} s", "none")])
    if verdict.part and verdict.part != proposal.action.strip():
        yield ApprovalFact("Part", [(clip(mask(verdict.part), MAX_FACT_CHARS), "warning")])
    yield ApprovalFact("Why", [(clip(mask(verdict.reason), MAX_FACT_CHARS), "none")])
    for kind, group in groupby(verdict.targets, key=lambda target: target.kind):
        targets = list(group)
        pieces: list[tuple[str, Emphasis]] = []
        for target in targets:
            pieces.append((", " if pieces else f"{kind} ", "none"))
            pieces.append((mask(target.name), "danger" if target.production else "none"))
        yield ApprovalFact(f"{len(targets):,} targets" if targets[1:] else "Target", pieces)
    for lesson in proposal.lessons:
        yield ApprovalFact("Lesson", [(mask(lesson), "warning")])


def approval_warnings(proposal: Proposal) -> Iterator[ApprovalWarning]:
    """Yields the reasons for more care than usual, the most serious first."""
    if proposal.verdict.level is Level.CRITICAL:
        yield ApprovalWarning("CRITICAL", "This command is in DENYLIST!")
    if proposal.verdict.production:
        yield ApprovalWarning("PRODUCTION", "This changes production.")
    if proposal.is_safe is False:
        yield ApprovalWarning("UNSAFE", "The model flags this command as unsafe.")


def is_high_risk(proposal: Proposal) -> bool:
    """Whether it is critical or changes production, and so is never allowed for good."""
    return proposal.verdict.level is Level.CRITICAL or proposal.verdict.production
