import random
import re

import pytest

from tests.support import metrics as m
from truncation.summarisers import SUMMARISERS, summarise_with

READERS = [one for one in SUMMARISERS if ".metrics." in one.module]
VALUES = m.stepping(size=90)
OUTPUTS = {
    "matrix": m.matrix(*m.pods(lambda n: VALUES, 3, "jobs_total"), indent=1),
    "metric data": m.metric_data(VALUES),
    "metric statistics": m.metric_statistics(VALUES),
    "CSV": m.csv(VALUES, "time,host,load", "{time:%F %T},a,{value}"),
    "Unix times": m.csv(VALUES, "time,load", "{ms},{value} ms"),
    "vmstat": m.vmstat(50, 30, timed=True),
    "sar": m.sar(VALUES),
    "iostat": m.iostat({"sda": VALUES[:15], "sdb": VALUES[:15]}),
    "exposition": m.exposition(3000, 5),
} | {form: m.gc_log(form, VALUES, full_from=70) for form in m.GC_LINES}
PIECES = [
    "",
    "0",
    "-1",
    "1e308",
    "1e999",
    "5e-324",
    "9" * 400,
    "NaN",
    "-Inf",
    "null",
    "-",
    '"',
    "\n",
]
PIECES += [",", " ", ":", "é", "٣", "²", "[]", "{}", "99", "\\ud800", "9" * 14, "1,2", "x:"]


def damaged(output, pick):
    """Replaces some words and numbers, or all that are alike, and cuts or repeats lines."""
    tokens = re.findall(r"[\d.]+|\w+|\W", output)
    for _ in range(pick.choice([1, 1, 3, 20])):
        place, piece = pick.randrange(len(tokens)), pick.choice(PIECES)
        if pick.random() < 0.2:
            tokens = [piece if token == tokens[place] else token for token in tokens]
        tokens[place] = piece
    lines = "".join(tokens).split("\n")
    cut = pick.randrange(len(lines))
    return "\n".join(pick.choice([lines] * 4 + [lines[:cut], lines + lines[cut:], lines[::-1]]))


def check(text, budget):
    if summary := summarise_with(READERS, bytearray(text.encode()), budget):
        assert len(summary.text) <= budget
        for finding in summary.findings:
            assert 1 <= finding.line <= text.count("\n") + 1
            assert "\n" not in finding.text
    return summary


@pytest.mark.parametrize("form", OUTPUTS)
def test_damaged_metrics_are_summarised_within_the_budget_or_passed_on(form):
    pick = random.Random(form)
    assert check(OUTPUTS[form], 4000).text
    for _ in range(25):
        check(damaged(OUTPUTS[form], pick), pick.choice([0, 60, 400, 4000]))
