import json
import random

import pytest

from tests.support.differences import changes_of


def samples(seed, level):
    pick = random.Random(seed)
    start = 1_931_220_000 + 86_400 * seed
    return [(start + 60 * n, round(level * pick.lognormvariate(0, 0.2), 2)) for n in range(90)]


def as_csv(seed, level):
    return ["time,lag,cpu", *(f"{at},{value},{at % 7}" for at, value in samples(seed, level))]


def as_reply(seed, level):
    values = [[at, str(value)] for at, value in samples(seed, level)]
    result = [{"metric": {"__name__": "lag", "pod": f"shop-{seed}"}, "values": values}]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


@pytest.mark.parametrize("write", [as_csv, as_reply])
def test_a_series_is_compared_by_its_distribution(write):
    assert changes_of(write(1, 20), write(2, 20)) == []
    (text,) = changes_of(write(1, 20), write(2, 90))
    assert text.startswith("lag") and " rose (median " in text
