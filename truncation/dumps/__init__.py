"""Summarises dumps: stacks of threads, slow-query logs and traces."""
