"""Readers turn the outputs that they know by their content into facts."""
