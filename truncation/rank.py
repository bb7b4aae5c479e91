"""Scores each line for how likely it is to explain a failure."""

from collections.abc import Mapping
from functools import cache
from itertools import repeat
from operator import add, mul

from truncation.features import Column, Signals
from truncation.weights import WEIGHTS

_KNOWN = -4.0  # for a line that a good run has too

Weights = Mapping[str, float]


def rank(signals: Signals, weights: Weights = WEIGHTS) -> Column:
    """Log odds, comparable within one output."""
    alone = own_scores(signals, weights)
    kept = [score * weights["own_score"] for score in alone]
    return _weigh(signals.neighbourly(alone), weights, kept)


def own_scores(signals: Signals, weights: Weights) -> Column:
    @cache
    def said(cues: frozenset[str]) -> float:
        return sum(weights.get(cue, 0.0) for cue in sorted(cues))

    start = [said(line.cues) + _KNOWN * line.known for line in signals.lines]
    return _weigh(signals.own, weights, start)


def _weigh(columns: Mapping[str, Column], weights: Weights, scores: Column) -> Column:
    for name, column in columns.items():
        scores = list(map(add, scores, map(mul, column, repeat(weights[name]))))
    return scores
