"""The line that the user types into."""

from shello.repl.prompt.prompt import Prompt
from shello.repl.prompt.status import Status

__all__ = ["Prompt", "Status"]
