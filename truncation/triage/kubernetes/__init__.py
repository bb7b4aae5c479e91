"""Finds what is wrong in a Kubernetes cluster, and what changed, from what kubectl has printed.

files ──► readers/ ──► objects ──► cluster.py ──► checks/    ──► problems
                                              ──► changes.py ──► changes
                                              ──► names.py   ──► names and dependencies

Every reader gives objects in the API's shape, so a check is written once. `describe` and tables
leave some fields out: a check takes a missing field as unknown, never as a fault.
"""
