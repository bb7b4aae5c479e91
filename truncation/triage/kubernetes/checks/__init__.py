"""The checks of a cluster, listed in `analyser.py`. Each yields a `Diagnosis` for each fault.

An event only ever explains a state that is wrong now: a start leaves many warnings behind.
"""
