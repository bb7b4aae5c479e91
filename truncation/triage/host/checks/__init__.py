"""Checks turn the facts of a host into problems."""
