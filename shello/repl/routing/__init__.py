"""Decides where a typed line goes, with no model call. In doubt, nothing runs."""

from shello.repl.routing.route import Lane, Route
from shello.repl.routing.router import Router

__all__ = ["Lane", "Route", "Router"]
