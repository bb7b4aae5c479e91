"""Causes come before their effects, and leftovers last."""

from truncation.triage.observations import DEGRADED, DOWN, ODD, Observations, Problem, Subject
from truncation.triage.ranking import rank_suspects

NOW = 1_800_000_000
A, B, C = (Subject("workload", name) for name in "abc")


def ranked(*problems, needs=()):
    seen = Observations(list(problems), dependencies=set(needs), now=NOW)
    return [(one.subject, one.effects) for one in rank_suspects(seen)]


def problem(subject, strength=DOWN, **more):
    return Problem(subject, "fails", [], strength, **more)


def test_a_chain_of_symptoms_ends_at_its_cause():
    found = ranked(problem(A), problem(B), problem(C, DEGRADED), needs=[(A, B), (B, C)])
    assert found == [(C, [A, B])]


def test_a_cause_is_not_explained_away():
    assert ranked(problem(A, is_cause=True), problem(B), needs=[(A, B)]) == [(A, []), (B, [])]


def test_what_is_merely_odd_explains_an_outage_only_if_it_is_blamed():
    assert ranked(problem(A), problem(B, ODD), needs=[(A, B)]) == [(A, []), (B, [])]
    assert ranked(problem(A), problem(A, ODD, blames=B), problem(B, ODD)) == [(B, [A])]


def test_those_that_blame_each_other_both_stay():
    assert ranked(problem(A, blames=B), problem(B, blames=A)) == [(A, []), (B, [])]


def test_what_is_old_ranks_below_what_is_new():
    chronic = problem(A, is_cause=True, since=NOW - 3 * 86400)
    over = problem(C, last_seen=NOW - 3600)
    assert ranked(chronic, problem(B, DEGRADED), over) == [(B, []), (A, [])]
