"""Runs commands on the host or in the pod that `/on` has moved to.

`connection` builds the ssh or kubectl line, and `host` holds what both lanes share there. The
user's commands go to one long-lived shell (`shell`, `process`), and each of the model's to a new
one (`execution`). The shell code in `scripts/` is sent along, and never stored on the host.
"""
