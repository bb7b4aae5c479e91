"""The shell that on-call engineers debug production in."""

__version__ = "0.1.0"
