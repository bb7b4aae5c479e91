"""Generates healthy series of many shapes, and plants one fault in them."""

import math
import random
from itertools import accumulate
from statistics import pstdev

START = 1_930_003_200  # a midnight, in UTC
DAY = 86_400


def _autoregressive(pick, size, memory):
    noise = [pick.gauss(0, math.sqrt(1 - memory**2)) for _ in range(size)]
    return list(accumulate(noise, lambda old, new: memory * old + new, initial=pick.gauss(0, 1)))[
        1:
    ]


def _moving_average(pick, size, width=16):
    """As `rate(x[4m])` is, when it is sampled every 15 seconds."""
    sums = list(accumulate(pick.gauss(0, 1) for _ in range(size + width)))
    return [(sums[n + width] - sums[n]) / math.sqrt(width) for n in range(size)]


def _poisson(pick, mean):
    count, left = 0, mean - pick.expovariate(1)
    while left > 0:
        count, left = count + 1, left - pick.expovariate(1)
    return float(count)


def _cycle(shape, noise):
    def make(pick, size):
        period = 288 if size > 600 else pick.uniform(8, max(9, size / 5))
        offset = pick.random()
        levels = (shape((n / period + offset) % 1) for n in range(size))
        return [level * (1 + pick.gauss(0, noise)) for level in levels]

    return make


def _nightly_job(pick, size):
    period = 288 if size > 1200 else max(4, size // 8)
    jobs = {n + pick.randint(0, period // 100) for n in range(pick.randrange(period), size, period)}
    return [pick.gauss(10, 0.5) + (pick.uniform(70, 90) if n in jobs else 0) for n in range(size)]


def _bursts(height, length):
    def make(pick, size):
        values = [abs(pick.gauss(2, 0.2)) for _ in range(size)]
        for start in (
            n for n in range(size) if pick.random() < max(0.015, 10 / size) / length**0.5
        ):
            for n in range(start, min(size, start + pick.randint(1, length))):
                values[n] = height(pick)
        return values

    return make


SHAPES = {
    "flat": lambda pick, size: [45.0] * size,
    "normal": lambda pick, size: [pick.gauss(50, 4) for _ in range(size)],
    "uniform": lambda pick, size: [pick.uniform(8, 19) for _ in range(size)],
    "skewed": lambda pick, size: [40 * pick.lognormvariate(0, 0.35) for _ in range(size)],
    "exponential": lambda pick, size: [pick.expovariate(1 / 60) for _ in range(size)],
    "counts": lambda pick, size: [_poisson(pick, 6) for _ in range(size)],
    "rare counts": lambda pick, size: [_poisson(pick, 0.1) for _ in range(size)],
    "rounded": lambda pick, size: [round(pick.gauss(2, 0.25)) * 0.066 for _ in range(size)],
    "wandering": lambda pick, size: [50 + 4 * x for x in _autoregressive(pick, size, 0.9)],
    "smoothed": lambda pick, size: [50 + 4 * x for x in _moving_average(pick, size)],
    "random walk": lambda pick, size: [
        500 + 30 * x / math.sqrt(size) for x in accumulate(pick.gauss(0, 1) for _ in range(size))
    ],
    "sine": _cycle(lambda phase: 50 + 25 * math.sin(2 * math.pi * phase), 0.04),
    "square": _cycle(lambda phase: 80 if phase < 0.4 else 20, 0.04),
    "clean square": _cycle(lambda phase: 80 if phase < 0.4 else 20, 0),
    "sawtooth": _cycle(lambda phase: 200 + 500 * phase, 0.01),
    "nightly job": _nightly_job,
    "bursts": _bursts(lambda pick: pick.uniform(60, 90), 1),
    "long bursts": _bursts(lambda pick: 50 * pick.lognormvariate(0, 0.3), 6),
}
FAULTS = ["step up", "step down", "spike", "outage", "plateau", "leak", "gap", "noise"]


def healthy(shape, size, seed):
    """Returns times five minutes apart, and their values."""
    values = SHAPES[shape](random.Random(f"{shape} {size} {seed}"), size)
    return [float(START + 300 * n) for n in range(size)], values


def faulty(shape, fault, size, seed):
    """Returns times, values, and the window of time in which the fault begins."""
    times, values = healthy(shape, size, seed)
    pick = random.Random(f"{fault} {seed}")
    start, brief = int(size * pick.uniform(0.4, 0.8)), max(4, size // 25)
    level = sum(values) / size
    rise = max(level, 8 * pstdev(values), 8) * pick.uniform(1, 3)
    slack = max(2, size // 50)
    window = times[start - slack], times[start + slack]
    if fault == "gap":
        end = min(start + 2 * brief, size - 1)
        del times[start:end], values[start:end]
    elif fault == "spike":
        values[start] = max(values) * 2 + 2 * rise
    elif fault == "noise":
        values[start:] = [value + pick.gauss(0, rise / 2) for value in values[start:]]
    elif fault == "leak":
        start //= 2
        values[start:] = [v + 2 * rise * n / (size - start) for n, v in enumerate(values[start:])]
        window = times[0], times[-1]
    elif fault in ("step up", "plateau"):
        end = size if fault == "step up" else start + brief
        values[start:end] = [value + rise for value in values[start:end]]
    else:
        end = size if fault == "step down" else start + brief
        values[start:end] = [value * 0.02 for value in values[start:end]]
    return times, values, window
