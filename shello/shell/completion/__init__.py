"""Asks the user's shell what Tab would offer there.

`scripts/complete.*` run the shell's own rules in a process that may be killed. `replies` waits for
that process, `live` and `fish` send the requests, and `bash` does readline's part of the work.
"""
