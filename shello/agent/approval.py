"""Decides whether an action may run, asks the user if need be, and logs the decision."""

import shlex
from collections.abc import Callable, Generator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from shello.conversation import Log
from shello.conversation.events import ApprovalOutcome, Asked, CommandStarted, JobSet, Judged, Moved
from shello.errors import ShelloError
from shello.settings.write.editing import remember_allowed
from trust import Action, Gate, GatePolicy, Level, Mode, Verdict, hosts_named_in


class NotApproved(ShelloError):
    """A command of the user's own needed an approval that it did not get."""

    exit_code = 3


class Proposal(Struct, frozen=True):
    """Something that a model, or the user, wants done."""

    action: str
    cwd: str
    verdict: Verdict
    call_id: str = ""
    is_safe: bool | None = None
    editable: bool = False
    preview: str = ""  # such as the diff of an edit
    deadline: float | None = None  # seconds after which it will be stopped
    lessons: tuple[str, ...] = ()  # what saved lessons say of it


class Decision(Struct, frozen=True):
    """The user's answer to a proposal. `text` is the reason for a denial, or the edit."""

    choice: Literal["approve", "deny", "edit", "always"]
    text: str = ""


Approver = Callable[[Proposal], Decision]


class Authorization(Struct, frozen=True):
    """Whether an action may go ahead, and in which form.

    `refusal` is what to tell the model, and is empty when the action may go ahead.
    """

    refusal: str = ""
    edited: str = ""


class Guard:
    """Decides whether a tool call may run, asking the user if need be.

    With no approver, whatever needs a person is refused. `attended` is whether that person also
    sees what runs and can stop it, as they cannot with a background job. `lessons` finds what that
    person is reminded of.
    """

    def __init__(
        self,
        policy: GatePolicy,
        approver: Approver | None,
        mode: Mode | None = None,
        *,
        attended: bool = True,
        lessons: Callable[[Proposal], tuple[str, ...]] = lambda _: (),
    ):
        self._lessons = lessons
        self.approver = approver
        self.attended = attended and approver is not None
        # Given whether a change would run unasked, this may return a reason to refuse it.
        self.objection: Callable[[bool], str] | None = None
        self._chosen_mode = mode
        self.configure(policy)

    def read_only(self) -> "Guard":
        """Returns a guard that refuses every change, and asks nobody."""
        return Guard(self.policy, None, Mode.READ_ONLY)

    def with_approver(self, approver: Approver | None) -> "Guard":
        """Returns a guard with the same rules that asks someone else."""
        return Guard(self.policy, approver, self._chosen_mode, lessons=self._lessons)

    def configure(self, policy: GatePolicy) -> None:
        """Applies a new policy. A mode that the user chose for this run outlasts it."""
        if self._chosen_mode:
            enabled = policy.enabled or self._chosen_mode is not Mode.YOLO
            policy = replace(policy, mode=self._chosen_mode, enabled=enabled)
        self.gate = Gate(policy)
        self.policy = policy

    def set_mode(self, mode: Mode) -> None:
        self._chosen_mode = mode
        self.configure(self.policy)

    def authorize(self, proposal: Proposal, log: Log) -> Generator[Judged, None, Authorization]:
        """Decides on a model's proposal by the mode, asking the user if need be."""
        action = self.gate.decide(proposal.verdict, proposal.is_safe)
        if (
            proposal.verdict.changes
            and self.objection
            and (why := self.objection(action is Action.RUN))
        ):
            yield log.append(replace(_judged(proposal, "refused"), reason=why, rule="steering"))
            return Authorization(f"Refused: {why}. It was not run.")
        try:
            outcome, authorization = self._resolve(action, proposal)
        except KeyboardInterrupt:
            log.append(_judged(proposal, "denied"))
            raise
        yield log.append(_judged(proposal, outcome))
        return authorization

    def authorize_user(self, proposal: Proposal, log: Log | None) -> None:
        """Approves the user's own command, and asks only if it is critical. Raises NotApproved."""
        verdict = proposal.verdict
        if verdict.never and log:
            log.append(_judged(proposal, "refused"))
        refuse_if_never(verdict)
        is_critical = self.policy.enabled and verdict.level >= Level.CRITICAL
        if is_critical and not self.confirm(proposal, log):
            raise NotApproved(f"Not run. It is CRITICAL, and needs approval: {verdict.reason}")

    def confirm(self, proposal: Proposal, log: Log | None) -> bool:
        """Asks the user, whatever the mode, and returns whether they approved."""
        outcome, authorization = self._resolve(Action.ASK, proposal)
        if log:
            log.append(_judged(proposal, outcome))
        return not authorization.refusal

    def _resolve(self, action: Action, proposal: Proposal) -> tuple[ApprovalOutcome, Authorization]:
        verdict = proposal.verdict
        if action is Action.RUN:
            return "unasked", Authorization()
        if action is Action.REFUSE:
            rule = (
                "never allowed" if verdict.forbidden else f"not allowed in {self.policy.mode} mode"
            )
            return "refused", Authorization(f"Refused, {rule}: {verdict.reason}. It was not run.")
        if self.approver is None:
            return "unattended", Authorization(
                f"Refused: this needs a person's approval ({verdict.reason}), and nobody is at a "
                "terminal. It was not run. Go on with reads, and say what the user should run."
            )
        decision = self.approver(replace(proposal, lessons=self._lessons(proposal)))
        return self._apply_decision(decision, verdict)

    def _apply_decision(
        self, decision: Decision, verdict: Verdict
    ) -> tuple[ApprovalOutcome, Authorization]:
        if decision.choice == "deny":
            reason = f" Their reason: {decision.text}" if decision.text else ""
            return "denied", Authorization(f"The user denied this, and it was not run.{reason}")
        if decision.choice == "edit":
            return "edited", Authorization(edited=decision.text)
        if decision.choice == "always":
            remember_allowed(verdict.allow_pattern)
            allowed = (*self.policy.also_allow, verdict.allow_pattern)
            self.configure(replace(self.policy, also_allow=allowed))
        return "approved", Authorization()


def refuse_if_never(verdict: Verdict) -> None:
    """Raises NotApproved for a command that is on the never list."""
    if verdict.never:
        raise NotApproved(f"Not run, and no approval can allow it: it {verdict.reason}.")


def known_hosts_in(log: Log) -> frozenset[str]:
    """Returns the hosts that the user has named or approved.

    Outputs and models add none. Nor does text of several lines, which is mostly a pasted log.
    """
    hosts: set[str] = set()
    for event in log.conversation.record:
        match event:
            case (
                Asked(text=text, branch="", is_pasted=False)
                | CommandStarted(by="user", command=text)
            ):
                hosts.update(() if "\n" in text.strip() else hosts_named_in(text))
            case Judged(outcome="approved"):
                hosts.update(event.hosts)
    return frozenset(hosts)


def allowed_logins_in(log: Log) -> frozenset[str]:
    """Returns the ssh logins that the user has approved a command for, or has gone to with /on."""
    logins: set[str] = set()
    for event in log.conversation.record:
        if isinstance(event, JobSet) or (isinstance(event, Judged) and event.outcome == "approved"):
            logins.update(event.logins)
        elif isinstance(event, Moved) and event.host and not event.host.is_pod:
            logins.add(shlex.quote(event.host.name))
    return frozenset(logins)


def _judged(proposal: Proposal, outcome: ApprovalOutcome) -> Judged:
    verdict = proposal.verdict
    return Judged(
        action=proposal.action,
        level=verdict.level.name.lower(),
        reason=verdict.reason,
        outcome=outcome,
        rule=verdict.rule,
        targets=tuple(map(str, verdict.targets)),
        hosts=verdict.hosts,
        logins=verdict.logins,
        call_id=proposal.call_id,
    )
