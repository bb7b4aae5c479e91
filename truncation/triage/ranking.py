"""Turns problems into suspects, with causes before their effects and leftovers last."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct, field

from truncation.triage.observations import (
    DEGRADED,
    ODD,
    Change,
    Observations,
    Problem,
    Subject,
)

_CAUSE_BONUS, _CHANGE_BONUS, _EFFECT_BONUS = 0.6, 0.5, 0.1
_MAX_EFFECTS_COUNTED = 5
_LEFTOVER_SECONDS, _LEFTOVER_DISCOUNT = 15 * 60, 2.5
# What has lasted for these seconds loses this much, as it is not what has just broken.
_CHRONIC_DISCOUNTS = (24 * 3600, 1.7), (3600, 0.2)
_CHANGE_LEAD_SECONDS, _CLOCK_SLACK_SECONDS = 15 * 60, 60
_MAX_CHAIN = 20  # of suspects that explain one another


class Suspect(Struct):
    subject: Subject
    problems: list[Problem]  # the strongest first
    score: float
    change: Change | None = None  # that came just before its trouble
    effects: list[Subject] = field(default_factory=list)  # whose symptoms it explains


def rank_suspects(seen: Observations) -> list[Suspect]:
    """Returns the suspects, the likeliest culprit first. One that another explains is left out."""
    problems, changes, needs = defaultdict(list), defaultdict(list), defaultdict(list)
    for problem in sorted(seen.problems, key=lambda one: -_weight(one, seen.now)):
        problems[problem.subject].append(problem)
    for change in seen.changes:
        changes[change.subject].append(change)
    for subject, needed in seen.dependencies:
        needs[subject].append(needed)
    suspects = {
        subject: _suspect(own, changes[subject], seen.now)
        for subject, own in problems.items()
        if _weight(own[0], seen.now) >= ODD
    }
    explainers = {
        subject: explainer
        for subject, suspect in suspects.items()
        if (explainer := _explainer(suspect, needs[subject], suspects))
    }
    roots = {subject: _root_of(subject, explainers) for subject in suspects}
    for subject, root in roots.items():
        if root != subject:
            suspects[root].effects.append(subject)
    causes = [suspect for subject, suspect in suspects.items() if roots[subject] == subject]
    for suspect in causes:
        strongest = max([suspect.score, *(suspects[one].score for one in suspect.effects)])
        suspect.score = strongest + _EFFECT_BONUS * min(len(suspect.effects), _MAX_EFFECTS_COUNTED)
    return sorted(causes, key=lambda suspect: (-suspect.score, suspect.subject))


def _age(moment: float | None, now: float | None) -> float:
    return now - moment if now and moment else 0


def _weight(problem: Problem, now: float | None) -> float:
    weight = problem.strength + (_CAUSE_BONUS if problem.is_cause else 0)
    is_leftover = _age(problem.last_seen, now) > _LEFTOVER_SECONDS
    return weight - _LEFTOVER_DISCOUNT if is_leftover else weight


def _suspect(problems: list[Problem], changes: Iterable[Change], now: float | None) -> Suspect:
    since = next((one.since for one in problems if one.since is not None), None)
    just_before = (
        change
        for change in changes
        if since is not None
        and -_CLOCK_SLACK_SECONDS <= since - change.time <= _CHANGE_LEAD_SECONDS
    )
    change = max(just_before, key=lambda one: one.time, default=None)
    lasted = _age(problems[0].since, now)
    discount = next((amount for seconds, amount in _CHRONIC_DISCOUNTS if lasted > seconds), 0)
    score = _weight(problems[0], now) - discount + (_CHANGE_BONUS if change else 0)
    return Suspect(problems[0].subject, problems, score, change)


def _explainer(
    suspect: Suspect, needed: list[Subject], suspects: dict[Subject, Suspect]
) -> Subject | None:
    """Returns the suspect that explains this one: one that it blames, or else one it needs."""
    first = suspect.problems[0]
    if first.is_cause:
        return None
    blamed = [one.blames for one in suspect.problems if one.blames]
    # What is merely odd, or has long been so, explains no outage, unless it is named.
    least = min(first.strength, DEGRADED)
    for subjects, min_score in (blamed, float("-inf")), (needed, least):
        others = [suspects[one] for one in subjects if one in suspects and one != suspect.subject]
        if strong := [one for one in others if one.score >= min_score]:
            return max(strong, key=lambda one: (one.score, one.subject)).subject
    return None


def _root_of(subject: Subject, explainers: dict[Subject, Subject]) -> Subject:
    """Follows symptoms to what explains them. Those that blame each other each stay a suspect."""
    path = [subject]
    while following := explainers.get(path[-1]):
        if following in path:
            return following
        if len(path) > _MAX_CHAIN:
            return subject
        path.append(following)
    return path[-1]
