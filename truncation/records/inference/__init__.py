"""Infers a template for a log format that no row names."""
