"""Fits the ranking's weights, and measures them on projects that they were not fitted to.

python -m bench.fit            recall by cross-validation
python -m bench.fit --write    fits to every log, and rewrites truncation/select/weights.py

It needs numpy, which Shello itself does not.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import truncation
from bench.corpus import Case, by_source, cases, flatten, format_figures
from truncation.classify.context_cues import CONTEXT
from truncation.classify.failure_cues import FAILURES, HARMLESS, LEVELS
from truncation.select.choose import choose
from truncation.select.evidence import RankedLines
from truncation.select.features import Features
from truncation.select.lines import describe_lines
from truncation.select.page import Page
from truncation.select.rank import Weights, rank
from truncation.select.survey import Survey
from truncation.text.clean import clean_stream
from truncation.text.policy import FIRST_LAST

CUES = *LEVELS, *FAILURES, *CONTEXT, HARMLESS
CUE_NAMES = [*(cue.name for cue in CUES), "frame_source"]
# What the weights shrink toward, where the logs say little.
PRIOR = {cue.name: 0.6 * cue.severity for cue in CUES} | {"library": -2.0, "passed": -1.5}
SHRINKAGE = 0.015
HEADING_CHARS = 330  # what a digest's header and hint take
FOLDS = 5


class Example:
    """One labelled log, as a matrix of its lines' cues and features."""

    def __init__(self, case: Case) -> None:
        survey = Survey(8_000)
        for text in clean_stream([case.log()]):
            survey.feed(text)
        survey.finish()
        lines = describe_lines(survey)
        self.case = case
        self.survey = survey
        self.features = Features(lines, survey.total)
        has_cue = [[name in line.cues for line in lines] for name in CUE_NAMES]
        self.matrix = np.array([*has_cue, *self.features.columns.values()], dtype=np.float32).T
        flat = [flatten(line.text) for line in lines]
        holds = np.array([[signal in text for text in flat] for signal in case.signals])
        self.holds = holds[holds.any(axis=1)].astype(np.float32)

    def page(self, weights: Weights, budget: int) -> Page:
        scores, failed = rank(self.features, weights), bool(self.case.exit_code)
        ranked = RankedLines(self.features, scores, failed=failed, listing=False)
        return choose(ranked, FIRST_LAST, budget - HEADING_CHARS, self.survey)

    def recall(self, weights: Weights, budget: int) -> float:
        return self.case.recall(self.page(weights, budget).text())


def fit(examples: list[Example]) -> dict[str, float]:
    """Returns the weights that best rank the labelled lines of these logs."""
    examples = [example for example in examples if len(example.holds)]
    names = [*CUE_NAMES, *examples[0].features.columns]
    prior = np.array([PRIOR.get(name, 0.0) for name in names])
    return dict(zip(names, _descend(examples, prior), strict=True))


def _descend(examples: list[Example], prior: np.ndarray) -> list[float]:
    """Makes each labelled line likely under a softmax over its log, by damped Newton steps.

    A text that stands on several lines counts once. Large sources and projects are damped.
    """
    sources = Counter(example.case.source for example in examples)
    groups = Counter(example.case.group for example in examples)
    shares = np.array(
        [sources[e.case.source] ** -0.5 * groups[e.case.group] ** -0.3 for e in examples]
    )
    shares /= shares.sum()
    weights = prior.copy()
    for _ in range(14):
        slope, curve = SHRINKAGE * (weights - prior), SHRINKAGE * np.eye(len(weights))
        for example, share in zip(examples, shares, strict=True):
            matrix = example.matrix
            scores = matrix @ weights.astype(np.float32)
            chances = np.exp(scores - scores.max()) + 1e-20
            chances /= chances.sum()
            wanted = example.holds * chances
            wanted = (wanted / wanted.sum(axis=1, keepdims=True)).mean(axis=0)
            centred = matrix - chances @ matrix
            slope -= share * (wanted @ centred)
            curve += share * (centred.T * chances) @ centred
        step = np.linalg.solve(curve, slope)
        weights -= step / max(1.0, np.abs(step).max())
    return [round(float(weight), 2) + 0.0 for weight in weights]


def validate(examples: list[Example]) -> None:
    """Prints the recall of each log under weights that were fitted without its project."""
    fitted = [fit([e for e in examples if e.case.fold(FOLDS) != fold]) for fold in range(FOLDS)]
    for budget in 8_000, 4_000:
        crossed = ((e.case, e.recall(fitted[e.case.fold(FOLDS)], budget)) for e in examples)
        print(f"{budget} cross-validated: {format_figures(by_source(crossed))}")


def write(weights: Weights) -> None:
    rows = "".join(f'    "{name}": {weight},\n' for name, weight in weights.items())
    about = "The ranking's weight for each cue and feature, from `python -m bench.fit --write`."
    path = Path(truncation.__file__).with_name("select") / "weights.py"
    path.write_text(f'"""{about}"""\n\nWEIGHTS = {{\n{rows}}}\n')


if __name__ == "__main__":
    everything = [Example(case) for case in cases()]
    if "--write" in sys.argv:
        write(fit(everything))
    else:
        validate(everything)
