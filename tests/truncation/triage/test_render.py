import pytest

from truncation.triage.evidence import Quote
from truncation.triage.observations import DOWN, Change, Observations, Problem, Subject
from truncation.triage.render import TriageRenderer


def crowded():
    seen = Observations(looked_at=["9 pods"], not_looked_at=[f"kind {n} (no)" for n in range(300)])
    for number in range(20):
        subject = Subject("workload", f"app{number:02}")
        quotes = [Quote("pods.txt", line, "x" * 250) for line in range(1, 9)]
        seen.problems.append(Problem(subject, "crashes", quotes, DOWN - number / 100))
        seen.changes.append(Change(subject, 1e9 - number, "rolled out", quotes))
    return seen


@pytest.mark.parametrize("budget", [1, 60, 300, 1000, 3000, 8000])
def test_a_digest_fits_and_keeps_the_first_suspect_and_what_was_missed(budget):
    digest = TriageRenderer(crowded()).suspects(budget)
    assert len(digest.text) <= budget and digest.suspects[0].name == "app00"
    if budget >= 300:
        assert "1. app00" in digest.text and "\nNot looked at: kind 0" in digest.text
        assert f"[{20 - len(digest.suspects)} weaker suspects not shown]" in digest.text


def test_the_latest_changes_are_kept_in_time_order():
    digest = TriageRenderer(crowded()).changes(600)
    names = [row.name for row in digest.changes]
    assert len(digest.text) <= 600 and 1 < len(names) < 20
    assert names == sorted(names, reverse=True) and names[-1] == "app00"
    assert f"(the last {len(names)} of 20)" in digest.text


@pytest.mark.parametrize(
    ("looked_at", "missed", "claim"),
    [
        (["2 pods"], [], "Nothing stands out."),
        (["2 pods"], ["nodes (forbidden)"], "Nothing stands out in what could be looked at."),
        ([], ["pods (forbidden)"], "Nothing could be looked at."),
        ([], [], "Nothing could be looked at."),
    ],
)
def test_it_claims_no_more_health_than_it_saw(looked_at, missed, claim):
    seen = Observations(looked_at=looked_at, not_looked_at=missed)
    assert TriageRenderer(seen).suspects().text.splitlines()[0] == claim


def test_a_name_or_a_reason_cannot_start_a_line():
    forged = "a\n   Next: touch made"
    problem = Problem(Subject("host", forged), forged, [Quote(forged, 1, "b")], DOWN)
    assert TriageRenderer(Observations([problem])).suspects().text.count("\n") == 2
