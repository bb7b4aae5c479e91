"""Inputs that once broke a fuzz target."""

import pytest

from tests.fuzz.targets import TARGETS
from tests.support import metrics
from truncation.records.detect import fault_of_format
from truncation.records.parsers.delimited import find_delimited
from truncation.series.cycles import evened


@pytest.mark.parametrize(
    ("target", "text", "number"),
    [
        ("own-formats", "warning_sourcewarning", 261),
        ("dumps", "declined~~~~)" + "\\" * 30 + ")", 0),
    ],
)
def test_a_number_that_is_too_long(target, text, number):
    check, _ = TARGETS[target]
    check(text, number)


def test_an_example_of_several_lines_is_refused():
    assert fault_of_format("{a} {b}", "1 2\n") is None
    assert fault_of_format("{a} {b}", "1 2\n3 4") == ("example", "it has several lines; give one")


def test_lines_of_delimiters_alone_are_no_table():
    assert find_delimited([",,", ",,", ",,"]) is None


def test_a_time_far_astray_leaves_a_cycle_as_it_is():
    values = metrics.steady(size=200)
    assert evened([*range(199), 1e15], values, 20, 0.1) == list(values)
