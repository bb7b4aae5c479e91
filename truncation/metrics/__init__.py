"""Summarises metrics: CSV, replies of Prometheus and CloudWatch, `/metrics` text, and the like."""
