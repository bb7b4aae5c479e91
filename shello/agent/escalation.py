"""Moves a turn to the stronger model (the leader) when it goes badly, or off one that is down.

It goes by what was observed, never by what a model claims.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

from shello.agent.approval import Proposal
from shello.agent.progress import Progress
from shello.agent.workspace import Workspace
from shello.conversation.events import Cited, CommandFinished, Event, Routed, ToolReturned
from shello.messages import ToolCall
from shello.providers import Notice
from shello.settings import Endpoint
from trust import Level, Verdict

Moved = Generator[Progress, None, bool]


class Thresholds(NamedTuple):
    """How much must go wrong before a turn moves to the leader."""

    failed_calls: int  # in a row
    unverified_citations: int
    repeats: int
    steps: int
    every_change: bool  # or only one that is critical or hits production


THRESHOLDS = {
    "efficient": Thresholds(4, 2, 2, 16, every_change=False),
    "balanced": Thresholds(2, 1, 1, 8, every_change=True),
    "max": Thresholds(1, 1, 1, 1, every_change=True),  # the turn starts on the leader anyway
}


class TurnModel:
    """Tracks which model a turn is on. A `pinned` one, as for a sub-agent, never moves.

    Each public method returns whether the turn has moved.
    """

    def __init__(self, workspace: Workspace, pinned: Endpoint | None = None):
        models = workspace.models
        self.endpoint = pinned or models.current()
        self._workspace = workspace
        self._thresholds = THRESHOLDS[models.effort]
        self._roles = {} if pinned else models.roles()
        self._leader = self._roles.get("leader")
        self._down: set[Endpoint] = set()
        self._failed_calls = 0

    def begin(self) -> Moved:
        """Starts on the leader if the effort is max."""
        if self._workspace.models.effort != "max" or not self._can_escalate:
            return False
        settings = self._workspace.settings
        if settings.effort != "max" or settings.users_effort == "max":  # not a project's wish
            self._workspace.models.may_leave_machine = True  # the user asked for the leader
        return (yield from self._escalate("the effort is max"))

    def before(self, calls: Sequence[ToolCall]) -> Moved:
        """Escalates if a call is a risky change, so that the leader decides before the user."""
        if not self._can_escalate or not any(map(self._is_risky, calls)):
            return False
        return (yield from self._escalate("a risky change was proposed"))

    def after(self, step: Sequence[Event], *, steps: int, repeats: int) -> Moved:
        """Escalates if a step passes a threshold.

        `step` is a reply with its results, or an answer with its citations.
        """
        unverified, answered = 0, True
        for event in step:
            if isinstance(event, CommandFinished | ToolReturned):
                self._failed_calls = self._failed_calls + 1 if event.failed else 0
                answered = False
            elif isinstance(event, Cited):
                unverified = sum(bool(citation.doubt) for citation in event.citations)
        thresholds = self._thresholds
        if unverified >= thresholds.unverified_citations:
            return (yield from self._escalate("the answer has unverified citations"))
        if answered:
            return False
        if self._failed_calls >= thresholds.failed_calls:
            return (yield from self._escalate(f"{self._failed_calls} tool calls failed in a row"))
        if repeats >= thresholds.repeats or steps >= thresholds.steps:
            return (yield from self._escalate(f"no progress after {steps} steps"))
        return False

    def fall_back(self) -> Moved:
        """Moves to another role's model, when this one's provider is down."""
        down = self.endpoint
        self._down.add(down)
        others = [*self._roles.values(), self._workspace.models.current()] if self._roles else []
        for endpoint in sorted(dict.fromkeys(others), key=lambda e: e.provider == down.provider):
            why = f"{down.provider} ({down.model}) is down"
            if endpoint not in self._down and (yield from self._move(endpoint, why)):
                return True
        return False

    @property
    def _can_escalate(self) -> bool:
        return self._leader not in (None, self.endpoint, *self._down)

    def _escalate(self, why: str) -> Moved:
        if not (self._leader and self._can_escalate):
            return False
        leader, self._leader = self._leader, None
        return (yield from self._move(leader, why))

    def _move(self, endpoint: Endpoint, why: str) -> Moved:
        if not may_send_to(endpoint, self._workspace):
            yield Notice(
                f"Not moving to {endpoint.model}, which is off this machine, though {why}."
            )
            return False
        self.endpoint = endpoint
        yield self._workspace.log.append(Routed(endpoint.provider, endpoint.model, why))
        return True

    def _is_risky(self, call: ToolCall) -> bool:
        gate, context = self._workspace.guard.gate, self._workspace.command_context()
        if isinstance(command := call.arguments.get("command"), str):
            verdict = gate.judge(command, context)
        elif call.name == "edit_file":
            verdict = gate.judge_path(str(call.arguments.get("path")), context, write=True)
        else:
            return False
        is_severe = verdict.level is Level.CRITICAL or verdict.production
        needs_approval = verdict.changes and verdict.level is Level.ASK
        return is_severe or (self._thresholds.every_change and needs_approval)


def may_send_to(endpoint: Endpoint, workspace: Workspace) -> bool:
    """Returns whether the conversation may go to this model, asking the user if need be.

    One that runs on a local model leaves the machine only with their approval.
    """
    models, guard = workspace.models, workspace.guard
    if models.may_leave_machine or not models.would_leave_machine(endpoint):
        return True
    if guard.approver:
        action = f"Send this conversation to {endpoint.model} at {endpoint.provider}"
        verdict = Verdict(Level.ASK, "so far it has stayed on this machine")
        proposal = Proposal(action, workspace.state.cwd, verdict)
        models.may_leave_machine = guard.confirm(proposal, workspace.log)
    return models.may_leave_machine
