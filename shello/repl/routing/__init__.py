"""Decides where a typed line goes, with no model call. In doubt, nothing runs.

`router` applies the prefixes, and `guess` does the rest: `prose` weighs each command, and
`operands` its words, by the lists in `lexicon` (English) and `programs`. `typos` and
`missing` deal with a name that is not installed.
"""

from shello.repl.routing.route import Lane, Route
from shello.repl.routing.router import Router

__all__ = ["Lane", "Route", "Router"]
