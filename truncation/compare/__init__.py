"""Compares an output with another: an earlier run, a baseline, a peer, or its own past.

    outputs.py      reads two outputs, and picks the comparison that suits them
    entries.py      settings, documents and tables as a tree ──► key_values.py  `key: old → new`
    line_kinds.py   every line of a log by its kind: the new and the gone
    joined_logs.py  the profiles of several logs as one ──► logs.py  counts, measures, shares
    metrics.py      series against their namesakes
    baseline.py     any of these as the findings of a digest

`volatile.py` says what moves by itself, and `significance.py` what is more than chance.
"""
