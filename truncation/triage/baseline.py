"""Lowers the problems that a healthy time had too."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from truncation.triage.observations import MINOR, ODD, Problem, Subject


def against_baseline(problems: Iterable[Problem], usual: Iterable[Problem]) -> list[Problem]:
    known = set(map(_gist, usual))
    return [_as_leftover(one) if _gist(one) in known else one for one in problems]


def without_numbers(reason: str) -> str:
    return re.sub(r"\d+", "", reason)


def _gist(problem: Problem) -> tuple[Subject, str]:
    return problem.subject, without_numbers(problem.reason)


def _as_leftover(problem: Problem) -> Problem:
    strength = MINOR if problem.strength <= ODD else ODD
    reason = f"{problem.reason} (in the baseline too)"
    return replace(problem, reason=reason, strength=strength, is_cause=False, since=None)
