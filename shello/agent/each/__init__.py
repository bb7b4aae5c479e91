"""One command on many hosts or pods, through the one gate, cache, mask and log."""

from shello.agent.each.sweep import sweep

__all__ = ["sweep"]
