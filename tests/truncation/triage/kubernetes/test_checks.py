"""Each fault is named, and no healthy cluster has a suspect, however it was printed."""

import json
import re

import pytest

from tests.support.kube_faults import FAULTS
from tests.support.kube_objects import as_json, as_yaml, suspects
from tests.support.kube_printing import assert_described, recorded
from truncation.triage.kubernetes.checks.messages import RULES, explain


@pytest.mark.parametrize(
    "form", [as_json, as_yaml, lambda objects: json.dumps(json.loads(as_json(objects)))]
)
@pytest.mark.parametrize("name", FAULTS)
def test_manifests(name, form):
    fault = FAULTS[name]
    found = suspects(form(fault.objects))
    assert [row.name for row in found] == ([fault.culprit] if fault.culprit else []), found
    assert all(fault.reason in row.reason for row in found), found


@pytest.mark.parametrize("name", FAULTS)
def test_descriptions(name):
    assert_described(FAULTS[name], *recorded()[name])


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.example[:40])
def test_a_message_gets_its_own_rule(rule):
    found = explain(rule.example)
    assert found.pattern == rule.pattern
    assert not re.search(r"\\\d", found.words)
