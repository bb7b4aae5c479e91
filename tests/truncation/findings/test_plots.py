"""A finding carries the series that it is about, and that series shows the fault."""

from statistics import median

import pytest

from tests.support.service_logs import START, names_fault, service_log
from truncation import Digester


@pytest.mark.parametrize(
    ("fault", "low", "high"),
    [("errors", 20, 1e9), ("slow route", 6, 12), ("slump", 0.03, 0.25), ("silent host", 0, 0)],
)
def test_the_series_moves_at_the_onset(fault, low, high):
    digester = Digester("cat app.log")
    digester.feed("\n".join(service_log(fault, count=2500)).encode())
    finding = next(one for one in digester.finish(0).findings if names_fault(one, fault))
    plot = finding.plot
    onset = round(
        (START.timestamp() + 1080 - plot.start) / (plot.end - plot.start) * len(plot.values)
    )
    before, after = (
        median(filter(is_known, part)) for part in (plot.values[:onset], plot.values[onset:])
    )
    assert low <= after / (before or 0.1) <= high
    assert finding.ended is None


def is_known(value):
    return value is not None
