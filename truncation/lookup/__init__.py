"""Ranges, grep and jq over a cached output: within a budget for a model, in full for the user."""

from truncation.lookup.excerpt import Excerpt
from truncation.lookup.for_model import look_up
from truncation.lookup.for_user import read_selection
from truncation.lookup.ranges import QueryError

__all__ = ["Excerpt", "QueryError", "look_up", "read_selection"]
