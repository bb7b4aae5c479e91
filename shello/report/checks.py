"""Finds the checks in a record, and says from them whether the incident is over."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shello.conversation import commands_in
from shello.conversation.events import (
    CommandFinished,
    Event,
    JobEnded,
    JobNotice,
    JobSet,
    Verified,
)
from shello.report.effects import follows, is_probe
from shello.report.incident import Action, Check, Status


class CheckRun(NamedTuple):
    at: float
    command: str
    passed: bool
    event: Event  # that records it


def runs_in(events: Sequence[Event]) -> Iterator[CheckRun]:
    """Yields the results of /verify, of jobs' checks, and of probes such as `curl -f`."""
    commands = commands_in(events)
    named = {commands[e.cache_id].started.command for e in events if isinstance(e, Verified)}
    named |= {e.command for e in events if isinstance(e, JobSet) and e.kind == "goal"}
    watched = ""
    for event in events:
        match event:
            case JobSet(kind="watch" | "schedule"):
                watched = event.command
            case JobEnded():
                watched = ""
            case JobNotice() if watched and not follows(watched):
                if event.kind in ("failure", "flapping", "recovery", "result"):
                    passed = event.kind in ("recovery", "result")
                    yield CheckRun(event.at, watched, passed, event)
            case CommandFinished(branch="") if event.cache_id in commands:
                command = commands[event.cache_id].started.command
                is_named = command in named or re.fullmatch(r"verify|check \d+", event.call_id)
                has_verdict = event.passed or (event.failed and event.exit_code not in (126, 127))
                if has_verdict and command != watched and (is_named or is_probe(command)):
                    yield CheckRun(event.at, command, event.passed, event)


def checks_of(runs: Iterable[CheckRun]) -> list[Check]:
    """Returns each check as its last run left it, the latest last."""
    checks: dict[str, Check] = {}
    for at, command, passed, _ in sorted(runs, key=lambda run: run.at):
        check = checks.pop(command, Check(command, True, at))
        if check.passed and not passed:
            first = check.first_failed or at
            check = check._replace(failing_since=at, passing_since=None, first_failed=first)
        elif passed and not check.passed:
            check = check._replace(passing_since=at)
        checks[command] = check._replace(passed=passed, at=at)
    return list(checks.values())


def status_of(checks: Sequence[Check], actions: Sequence[Action]) -> Status:
    """A result counts only if nothing has been changed since."""
    changed = max((action.at for action in actions if action.is_certain), default=0)
    current = [check for check in checks if check.at >= changed]
    if any(not check.passed for check in current):
        return "failing"
    if not current or any(not check.passed for check in checks):
        return "unknown"
    return "recovered" if any(check.passing_since for check in current) else "passing"
