"""Label selectors: reads them, matches them, and finds what they select."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, Generic, TypeVar

from truncation.triage.kubernetes.objects import Field

T = TypeVar("T")
Labels = Mapping[str, str]

_TERM = re.compile(r"(!?)([\w./-]+)(?:(!=|==?)([\w.-]*)| (in|notin) \(([^()]*)\))?")


def read_selector(text: str) -> dict[str, Any]:
    """Reads a selector as kubectl prints it, such as `app=web,tier in (a,b)`."""
    labels, expressions = {}, []
    for negation, key, sign, value, word, values in _TERM.findall(text.partition("<")[0]):
        if sign in ("=", "=="):
            labels[key] = value
            continue
        operator = {"!=": "NotIn", "in": "In", "notin": "NotIn", "!": "DoesNotExist"}.get(
            sign or word or negation, "Exists"
        )
        expressions.append(
            {"key": key, "operator": operator, "values": (value or values).split(",")}
        )
    return {"matchLabels": labels, "matchExpressions": expressions}


def spell_labels(labels: Labels) -> str:
    return ",".join(f"{key}={value}" for key, value in labels.items())


def has_labels(labels: Labels, wanted: Labels) -> bool:
    return wanted.items() <= labels.items()


def matches(selector: Field, labels: Labels) -> bool:
    """Whether a LabelSelector, or a term of a node affinity, selects these labels."""
    return has_labels(labels, selector["matchLabels"].mapping) and all(
        _satisfies(term, labels) for term in selector["matchExpressions"]
    )


def _satisfies(term: Field, labels: Labels) -> bool:
    value, values = labels.get(term["key"].text), term["values"].texts
    outcomes = {
        "In": value in values,
        "NotIn": value not in values,
        "DoesNotExist": value is None,
    }
    return outcomes.get(term["operator"].text, value is not None)


class LabelIndex(Generic[T]):
    """Finds things by their namespace and labels, without a pass over all of them."""

    def __init__(self, things: Iterable[tuple[str, Labels, T]]) -> None:
        self._by_label = defaultdict[tuple[str, ...], list[tuple[Labels, T]]](list)
        for namespace, labels, thing in things:
            for label in ((), *labels.items()):
                self._by_label[namespace, *label].append((labels, thing))

    def with_labels(self, namespace: str, wanted: Labels) -> list[T]:
        found = self._candidates(namespace, wanted)
        return [thing for labels, thing in found if has_labels(labels, wanted)]

    def selected_by(self, namespace: str, selector: Field) -> list[T]:
        found = self._candidates(namespace, selector["matchLabels"].mapping)
        return [thing for labels, thing in found if matches(selector, labels)]

    def _candidates(self, namespace: str, wanted: Labels) -> list[tuple[Labels, T]]:
        lists = (self._by_label.get((namespace, *label), []) for label in ((), *wanted.items()))
        return min(lists, key=len)
