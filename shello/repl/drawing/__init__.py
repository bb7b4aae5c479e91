"""All that Shello draws. Text from outside is never markup, and never drives the terminal."""

from shello.repl.drawing.screen import Screen
from shello.repl.drawing.turn import TurnView

__all__ = ["Screen", "TurnView"]
