"""Summarises distributed traces: where the time went, and where errors began.

`formats` reads the spans, `spans` links and times them, and `analysis` adds them up.
"""

from truncation.dumps.other_lines import render_other_lines
from truncation.dumps.rows import summary_of
from truncation.dumps.traces.analysis import failures, fold_names, repeats
from truncation.dumps.traces.findings import find_in_traces
from truncation.dumps.traces.formats import read_spans
from truncation.dumps.traces.render import render_traces
from truncation.dumps.traces.spans import link
from truncation.structured.summary import Summary, Text, Unstructured
from truncation.text.rows import size_of_rows


def summarise(text: Text, budget: int) -> Summary:
    """Returns the summary of the traces. Of a log with a few spans inside, only findings."""
    spans, others = read_spans(text)
    fold_names(spans)
    if not (traces := link(spans)):
        raise Unstructured("it holds no spans")
    failed = failures(traces)
    findings = find_in_traces(traces, failed, repeats(traces))
    if len(others) > len(spans):
        return summary_of([], findings, "", budget)
    rest = render_other_lines(others, budget // 4)
    rows = render_traces(traces, failed, budget - size_of_rows(rest))
    return summary_of(rows + rest, findings, "critical path", budget)
