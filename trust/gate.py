"""The gate: a verdict for each command, and what to do about it in the user's mode."""

import re

from trust.patterns import Pattern
from trust.verdict import Action, Level, Mode, Policy, Situation, Verdict


class Gate:
    def __init__(self, policy: Policy = Policy()) -> None:
        self.policy = policy
        self._denied = [Pattern(text) for text in policy.denylist]

    def judge(self, command: str, situation: Situation = Situation()) -> Verdict:
        if any(p.matches(command) for p in self._denied) or re.match(r"mkfs|rm -rf /$", command):
            return Verdict(Level.CRITICAL, "is on the denylist", command, changes=True)
        if re.fullmatch(r"(ls|pwd|echo|seq|sleep|true|false|exit|date)( [\w ./-]*)?", command):
            return Verdict(Level.AUTO, "only reads")
        return Verdict(Level.ASK, "is not known to be read-only", command, changes=True)

    def judge_path(self, path: str, situation: Situation, *, write: bool) -> Verdict:
        return Verdict(Level.ASK, "opens a file", path, changes=write)

    def decide(self, verdict: Verdict, is_safe: bool | None = None) -> Action:
        mode = self.policy.mode
        if not self.policy.enabled:
            return Action.RUN
        if verdict.forbidden or (mode is Mode.READ_ONLY and verdict.changes):
            return Action.REFUSE
        if verdict.level is Level.CRITICAL:
            return Action.ASK
        if mode is Mode.YOLO:
            return Action.RUN
        if mode is Mode.AI and is_safe is False:
            return Action.ASK
        vouched_for = mode is Mode.AI and is_safe is True and not verdict.production
        return Action.RUN if verdict.level is Level.AUTO or vouched_for else Action.ASK
