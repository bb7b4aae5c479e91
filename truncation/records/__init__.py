"""Reads lines of a log as records: time, level, source, message and fields."""
