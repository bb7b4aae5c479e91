import pytest

from tests.support.differences import text_of
from tests.support.service_logs import service_log
from truncation import Digester
from trust import Masker


def digest(output, baseline, command="", **options):
    digester = Digester(command, baseline=[text_of(baseline).encode()], **options)
    digester.feed(text_of(output).encode())
    return digester.finish(0)


@pytest.mark.parametrize("count", [50, 1500])
def test_a_log_that_is_slower_throughout_opens_with_that(count):
    made = digest(service_log("slow", onset=0, count=count), service_log(seed=1, count=count))
    assert made.cut == (count > 50)
    assert made.findings[0].text.startswith("against the baseline, duration (elapsed) rose")
    assert made.text.split("\n")[1] + "\n" == made.findings[0].row


def test_another_healthy_run_has_no_finding():
    assert digest(service_log(count=1000), service_log(seed=1, count=1000)).findings == ()


def test_a_small_output_is_shown_whole_under_its_changes():
    made = digest(["image: a", "replicas: 0"], ["image: a", "replicas: 3"])
    assert made.text == (
        "[exit code 0]\n[against the baseline, replicas: 3 → 0; line 2]\nimage: a\nreplicas: 0\n"
    )


@pytest.mark.parametrize("budget", [100, 400, 8000])
def test_many_changes_are_counted_within_any_budget(budget):
    before, after = ([f"key_{n}: {word}" for n in range(40)] for word in ("on", "off"))
    made = digest(after, before, budget=budget)
    assert len(made.text) <= budget
    assert ("40 values changed" in made.text) == (budget > 100)


def test_the_numbers_of_a_build_are_no_findings():
    assert digest(["objects: 90"], ["objects: 3"], "make").findings == ()


def test_a_baseline_is_quoted_only_through_a_mask():
    before, after = ([f"DB_PASSWORD={word}"] for word in ("tr0ub4dor-and-3", "c0rrect-h0rse-9"))
    masker = Masker(b"key")
    masked = digest(after, before, redactor=masker.stream(""), baseline_redactor=masker.stream(""))
    assert "DB_PASSWORD: " in masked.findings[0].text and "tr0ub4dor" not in masked.text
    assert digest(after, before, redactor=masker.stream("")).findings == ()
