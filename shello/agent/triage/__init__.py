"""Gathers the evidence of a triage, with the usual approval, cache, mask and log."""

from shello.agent.triage.run import run_triage

__all__ = ["run_triage"]
