"""Cuts lines into fields: one parser for each family of formats."""
