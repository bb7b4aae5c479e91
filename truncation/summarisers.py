"""The table of summarisers for outputs that are no logs: metrics, dumps and the like.

To add one, write a module with a `summarise(text, budget)` that returns a `Summary` or raises
`Unstructured`, and add a row. A summary with findings and no text is followed by the usual digest.
"""

import re
from importlib import import_module
from typing import NamedTuple

from truncation.dumps import hints
from truncation.structured.summary import Summary, Text, Unstructured


class Summariser(NamedTuple):
    module: str
    hint: bytes  # a quick regular expression that the output's first 64 KiB must hold
    max_bytes: int  # the output is held in memory up to this size


_JSON_START = rb"\A(?:[ \d].*\n){0,9}\s*\{(?s:.{0,4000}?)"  # curl's progress may come first
_PROMETHEUS = rb'"(?:resultType": ?"[mvs][aec]|result":\s*\[\s*\{\s*"metric"|error",\s*"errorType")'
_CLOUDWATCH = rb'"(?:MetricDataResults|Datapoints)":'
_GC = rb"\] GC\(\d|\[(?:Full )?GC[ (]|gc \d+ @\d| ms: (?:Scavenge|Mark-)"
_EARLY = rb"\A(?:.*+\n){0,12}?"
_EXPOSITION = _EARLY + rb'(?:# TYPE \w|[a-z]\w*+\{\w++=".*\} [-+\dN])'
_CSV = _EARLY + (  # two rows with a time, and a cell that is a number
    rb"(?:(?![{\[])(?=.{0,300}?(?:\d[-:/.]\d\d?[-:/.]\d|\d:\d\d|\d{10}))"
    rb'(?>(?:.{0,999}?[,;\t])?? ?"?-?\d[\d.]*+(?:[eE][+-]\d+| ?[\w%/]{1,5})?(?=[",;\t\n])).*+\n){2}'
)
_SAMPLES = _EARLY + rb"[ \w:./-]{0,40}?(?: ++-?\d[\d.,]*+){3}(?: ++[-\d.,:]++)*+(?: ++\S++)?\n"

SUMMARISERS: tuple[Summariser, ...] = (
    Summariser("truncation.dumps.traces", hints.TRACES, hints.MAX_BYTES),
    Summariser("truncation.dumps.slow_queries", hints.SLOW_QUERIES, hints.MAX_BYTES),
    Summariser("truncation.metrics.prometheus", _JSON_START + _PROMETHEUS, 256_000_000),
    Summariser("truncation.metrics.cloudwatch", _JSON_START + _CLOUDWATCH, 256_000_000),
    Summariser("truncation.metrics.exposition", _EXPOSITION, 32_000_000),
    Summariser("truncation.metrics.gc_log", _GC, 32_000_000),
    Summariser("truncation.metrics.csv_table", _CSV, 16_000_000),
    Summariser("truncation.metrics.samples", _SAMPLES, 16_000_000),
    Summariser("truncation.dumps.stacks", hints.STACKS, hints.MAX_BYTES),
)


def summarisers_for(head: bytes) -> list[Summariser]:
    """Returns those that may suit an output that starts so."""
    return [one for one in SUMMARISERS if re.search(one.hint, head)]


def summarise_with(summarisers: list[Summariser], text: Text, budget: int) -> Summary | None:
    """Returns the summary of the first that understands the text. Its findings are not in it."""
    for one in summarisers:
        try:
            if len(text) <= one.max_bytes:
                summary: Summary = import_module(one.module).summarise(text, budget)
                return summary
        except (Unstructured, OverflowError):  # with a number that no float holds, it is damaged
            continue
    return None
