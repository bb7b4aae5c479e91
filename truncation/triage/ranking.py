"""Turns problems into suspects, with causes before their effects and leftovers last."""

from collections import defaultdict

from msgspec import Struct, field

from truncation.triage.observations import ODD, Change, Observations, Problem, Subject

_CAUSE_BONUS, _CHANGE_BONUS, _EFFECT_BONUS = 0.6, 0.5, 0.1
_MAX_EFFECTS_COUNTED = 5
_LEFTOVER_SECONDS, _LEFTOVER_DISCOUNT = 15 * 60, 2.5
_CHANGE_LEAD_SECONDS, _CLOCK_SLACK_SECONDS = 15 * 60, 60


class Suspect(Struct):
    subject: Subject
    problems: list[Problem]  # the strongest first
    score: float
    change: Change | None = None  # that came just before its trouble
    effects: list[Subject] = field(default_factory=list)  # whose symptoms it explains


def rank_suspects(seen: Observations) -> list[Suspect]:
    """Returns the suspects, the likeliest culprit first. One that another explains is left out."""
    by_subject = defaultdict(list)
    for problem in sorted(seen.problems, key=lambda one: -_weight(one, seen)):
        by_subject[problem.subject].append(problem)
    suspects = {
        subject: _suspect(subject, problems, seen)
        for subject, problems in by_subject.items()
        if _weight(problems[0], seen) >= ODD
    }
    explained = set()
    for subject in suspects:
        if (root := _root_of(subject, suspects, seen)) != subject:
            suspects[root].effects.append(subject)
            explained.add(subject)
    for suspect in suspects.values():
        strongest = max([suspect.score, *(suspects[one].score for one in suspect.effects)])
        suspect.score = strongest + _EFFECT_BONUS * min(len(suspect.effects), _MAX_EFFECTS_COUNTED)
    causes = (suspect for subject, suspect in suspects.items() if subject not in explained)
    return sorted(causes, key=lambda suspect: (-suspect.score, suspect.subject))


def _weight(problem: Problem, seen: Observations) -> float:
    age = seen.now - problem.last_seen if seen.now and problem.last_seen else 0
    bonus = _CAUSE_BONUS * problem.is_cause
    return problem.strength + bonus - _LEFTOVER_DISCOUNT * (age > _LEFTOVER_SECONDS)


def _suspect(subject: Subject, problems: list[Problem], seen: Observations) -> Suspect:
    since = problems[0].since
    just_before = (
        change
        for change in seen.changes
        if change.subject == subject and since is not None
        if -_CLOCK_SLACK_SECONDS <= since - change.time <= _CHANGE_LEAD_SECONDS
    )
    change = max(just_before, key=lambda one: one.time, default=None)
    score = _weight(problems[0], seen) + _CHANGE_BONUS * bool(change)
    return Suspect(subject, problems, score, change)


def _root_of(subject: Subject, suspects: dict[Subject, Suspect], seen: Observations) -> Subject:
    """Follows symptoms to what explains them. Those that blame each other each stay a suspect."""
    path = [subject]
    while not (problem := suspects[path[-1]].problems[0]).is_cause:
        needed = (other for one, other in seen.dependencies if one == path[-1])
        troubled = [
            one for one in ([problem.blames] if problem.blames else needed) if one in suspects
        ]
        if not (troubled := [one for one in troubled if one != path[-1]]):
            break
        following = max(troubled, key=lambda one: (suspects[one].score, one))
        if following in path:
            return following
        path.append(following)
    return path[-1]
