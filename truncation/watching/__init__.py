"""Decides when a command that is followed, or run again and again, has something new to say.

`watcher` takes the output of each run. `live_log` compares a log's latest records with its own
past, and `polled_values` the values of each run with those of the runs before.
"""
