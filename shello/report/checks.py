"""Finds the checks in a record, and says from them whether the incident is over."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from shello.conversation import commands_in
from shello.conversation.events import Checked, CommandStarted, Event, JobEnded
from shello.report.effects import is_probe
from shello.report.incident import Check, Status

_NOT_RUN = 126, 127  # the exit codes of a program that is missing


class CheckRun(NamedTuple):
    at: float
    command: str
    passed: bool
    is_named: bool  # as a check, by the user or a plan
    headline: str = ""
    started: CommandStarted | None = None  # if it was logged as a command


def runs_in(logs: Iterable[Sequence[Event]]) -> list[CheckRun]:
    """Returns the results of named checks, of probes, and of what was watched and once failed.

    A watched `kubectl get pods` exits 0 whatever the pods do, so it is no check until it fails.
    """
    logs = list(logs)
    logged = [event for log in logs for event in log if isinstance(event, Checked)]
    named = {one.command for one in logged if one.by in ("verify", "goal") or not one.passed}
    named.update(command for log in logs for command in _checks_of_goals(log))
    runs = [CheckRun(one.at, one.command, one.passed, one.command in named) for one in logged]
    runs = [run for run in runs if run.is_named or is_probe(run.command)]
    runs += (run for log in logs for run in _runs_of_commands(log, named))
    return sorted(runs, key=lambda run: run.at)


def _checks_of_goals(events: Sequence[Event]) -> Iterator[str]:
    """Yields the check of each goal that came to a verdict. 0.1.0 logged nothing else of it."""
    last = ""
    for event in events:
        if isinstance(event, CommandStarted) and not event.branch:
            last = event.command
        elif isinstance(event, JobEnded) and event.detail.startswith("The check "):
            yield last


def _runs_of_commands(events: Sequence[Event], named: set[str]) -> Iterator[CheckRun]:
    for started, end in commands_in(events).values():
        if not end or started.branch:
            continue
        is_named = started.command in named or bool(re.fullmatch(r"check \d+", end.call_id))
        has_verdict = end.passed or (end.failed and end.exit_code not in _NOT_RUN)
        if has_verdict and (is_named or is_probe(started.command)):
            # A pass on one host is no recovery of another.
            command = started.command + f" # on {started.host}" * bool(started.host)
            yield CheckRun(end.at, command, end.passed, is_named, end.headline, started)


def checks_of(runs: Iterable[CheckRun]) -> list[Check]:
    """Returns each check as its last run left it, the latest last."""
    checks: dict[str, Check] = {}
    for at, command, passed, is_named, *_ in runs:
        check = checks.pop(command, Check(command, True, at))
        if not passed:
            check = check._replace(first_failed=check.first_failed or at, passing_since=None)
        elif not check.passed:
            check = check._replace(passing_since=at)
        checks[command] = check._replace(passed=passed, at=at, is_named=is_named)
    return list(checks.values())


def status_of(checks: Sequence[Check], changed: float, troubled: float) -> Status:
    """A result counts until the next change, and a pass until the next sign of trouble."""
    current = [check for check in checks if check.at >= changed]
    if any(not check.passed for check in current):
        return "failing"
    current = [check for check in current if check.at >= troubled]
    if not current or any(check.is_named and not check.passed for check in checks):
        return "unknown"
    return "recovered" if any(check.passing_since for check in current) else "passing"
