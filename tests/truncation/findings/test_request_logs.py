"""What changed in a log of requests."""

import json
import re
from itertools import cycle

import pytest

from tests.support.digests import digest, layout
from tests.support.service_logs import FAULTS, LAYOUTS, names_fault, requests, service_log


def digest_of(lines):
    return digest(lines, "cat access.log", budget=8000)


@pytest.mark.parametrize(("fault", "written_as"), list(zip(FAULTS, cycle(LAYOUTS))))
def test_one_fault_is_one_finding_whose_line_is_shown(fault, written_as):
    made = digest_of(service_log(fault, written_as, count=3000))
    (finding,) = made.findings
    assert names_fault(finding, fault)
    assert made.text.split("\n")[1] == f"[{finding.text}; line {finding.line}]"
    assert finding.line in layout(made.text)[0]


@pytest.mark.parametrize("written_as", LAYOUTS)
def test_a_healthy_log_has_no_finding_and_its_errors_are_background(written_as):
    made = digest_of(service_log("", written_as, count=3000))
    assert not made.findings
    assert re.search(r"Present throughout: .*0\.\d% of requests are 500s", made.text)


def test_a_log_that_is_newest_first_has_the_same_finding():
    lines = service_log("errors on a host", count=3000)
    (forward,), (backward,) = digest_of(lines).findings, digest_of(lines[::-1]).findings
    assert (backward.text, backward.time) == (forward.text, forward.time)
    assert backward.line == len(lines) + 1 - forward.line


def test_a_status_is_narrowed_to_its_host_and_not_to_its_own_message():
    (finding,) = digest_of(service_log("errors on a host", "json", count=3000)).findings
    count = sum(one.status == 502 for one in requests("errors on a host", count=3000))
    assert re.fullmatch(
        rf"502s began at \S+ on 172\.20\.4\.47 \(\d+% of its requests, ×{count}\):"
        r' "connection pool exhausted"',
        finding.text,
    )


def test_past_the_sample_errors_are_exact_and_medians_are_marked_as_estimates():
    made = digest_of(service_log("slow", "combined", count=30_000))
    errors = sum(one.status == 500 for one in requests("slow", count=30_000))
    assert "about median" in made.findings[0].text or "median ~" in made.findings[0].text
    assert f"500 ×{errors}" in made.text


def test_an_output_that_fits_is_whole_and_has_its_finding_too():
    lines = service_log("slow", "combined", count=200)
    made = digest(lines, "cat access.log", budget=50_000)
    assert not made.cut
    assert "rose" in made.findings[0].text


def test_a_healthy_log_does_not_fill_the_budget_with_more_of_the_same():
    made = digest(service_log(count=3000), "cat access.log")
    assert len(made.text) < made.budget / 3


@pytest.mark.parametrize("fault", ["slow", "slow host"])
def test_the_factor_is_that_of_the_medians_beside_it(fault):
    (finding,) = digest_of(service_log(fault, count=600)).findings
    times, *medians = re.search(r"(\d+)×.*median (\S+) ms \S+ (\S+) ms", finding.text).groups()
    low, high = sorted(map(float, medians))
    assert int(times) == pytest.approx(high / low, abs=0.6)


@pytest.mark.parametrize("written_as", LAYOUTS)
def test_a_container_runtimes_envelope_changes_no_finding(written_as):
    records = (
        {"log": LAYOUTS[written_as](one), "time": one.at.isoformat()}
        for one in requests("host slows", count=2000)
    )
    made = digest_of(list(map(json.dumps, records)))
    (finding,) = made.findings
    assert names_fault(finding, "host slows")
    assert "value_" not in made.text
