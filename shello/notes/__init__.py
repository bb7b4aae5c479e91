"""Runbooks, skills, sub-agents and lessons: Markdown files that a model loads when it needs one."""

from shello.notes.library import Library, Notes
from shello.notes.note import Note

__all__ = ["Library", "Note", "Notes"]
