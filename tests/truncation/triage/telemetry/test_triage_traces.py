"""Triage of traces: the slow callee, the deepest error, and calls that have stopped."""

import pytest

from tests.support.bundles import evidence, names_of, suspects_of
from tests.support.traces import WRITERS, checkouts
from truncation.triage.analysers import TriageAnalysis


def bundle(spans, form="OTLP lines"):
    return {"spans.json": WRITERS[form](spans)}


def late(**fault):
    return checkouts(40, lambda n: fault if n > 20 else {})


def delayed_on_the_way():
    """The call to payment takes as long as a slow charge does, and the charge is quick."""
    return [one._replace(duration=20) if one.name == "charge" else one for one in late(charge=900)]


@pytest.mark.parametrize("form", WRITERS)
def test_the_slow_callee_is_named_and_not_its_caller(form):
    (suspect,) = suspects_of(bundle(late(charge=900), form))
    assert suspect.name == "payment"
    assert suspect.reason.startswith("20 of 40 spans of charge take 90")


def test_time_lost_between_a_call_and_its_answer_is_the_callees():
    (suspect,) = suspects_of(bundle(delayed_on_the_way()), bundle(checkouts(20)))
    assert suspect.name == "payment"
    assert "20 of 40 calls from web to it lose 88" in suspect.reason


def test_a_baseline_shows_what_is_slow_throughout():
    slow = bundle(checkouts(20, lambda n: {"charge": 900}))
    assert names_of(slow) == names_of(slow, slow) == []
    assert names_of(slow, bundle(checkouts(20))) == ["payment"]


def test_the_deepest_error_is_named_unless_the_baseline_has_it():
    failing = bundle(late(error="card store is locked"))
    (suspect,) = suspects_of(failing)
    assert suspect.name == "payment"
    assert 'in 20 of 40 spans: "card store is locked"' in suspect.reason
    assert names_of(failing, failing) == []


def test_a_few_slow_or_failed_spans_are_no_incident():
    odd = {30: {"charge": 900}, 50: {"error": "declined"}}
    assert names_of(bundle(checkouts(60, lambda n: odd.get(n, {})))) == []


def test_a_call_that_has_stopped_is_the_callers_problem():
    spans = [one for one in checkouts(40) if one.service != "stock" or one.trace < 25]
    (suspect,) = suspects_of(bundle(spans), bundle(checkouts(20)))
    assert suspect.name == "web"
    assert "last 16 spans of POST /checkout do not call stock: reserve" in suspect.reason


def test_a_callees_trouble_explains_what_its_caller_logs():
    log = "".join(f"2031-03-14T09:00:{n:02}Z ERROR checkout failed\n" for n in range(40))
    assert names_of({"web.log": log}) == ["web"]
    assert names_of(bundle(late(charge=900)) | {"web.log": log}) == ["payment"]


def test_observing_twice_sees_the_same():
    analysis = TriageAnalysis().read(evidence(bundle(delayed_on_the_way())))
    assert analysis.observe() == analysis.observe()
