"""The analysers of traces, metrics and logs.

Each judges against the baseline if there is one, and else against the earlier part of the data.
"""
