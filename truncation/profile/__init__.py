"""Keeps a bounded profile of a log, and reads it as records, fields and numbers."""
