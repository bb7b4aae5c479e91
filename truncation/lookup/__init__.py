"""Ranges, grep and jq over a cached output: within a budget for a model, in full for the user."""
