"""Posts messages to the channels under `notify:` in the settings.

A message goes into its channel's outbox on disk. A sender, one process for each outbox, empties it.
"""
