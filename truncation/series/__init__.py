"""Finds where a series of numbers stepped, spiked or drifted."""
