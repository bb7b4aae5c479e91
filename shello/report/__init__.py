"""A conversation as an incident report, or as a table of events. No model takes part."""

from shello.report.formats import FORMATS, format_of, is_other_than_a_report, render, save

__all__ = ["FORMATS", "format_of", "is_other_than_a_report", "render", "save"]
