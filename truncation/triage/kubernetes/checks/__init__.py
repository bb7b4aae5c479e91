"""The checks. Each is a function that takes a `Context` and yields a `Diagnosis` for each fault.

An event only ever explains a state that is wrong now: a start leaves many warnings behind.
"""
