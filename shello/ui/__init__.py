"""All that Shello draws. Text from logs and models is never markup, and never drives a terminal."""

from shello.ui.screen import Screen

__all__ = ["Screen"]
