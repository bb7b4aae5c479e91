"""The event log, and the views that are folded from it."""

from shello.conversation.commands import Command, commands_in
from shello.conversation.log import Conversation, Log
from shello.conversation.store import Store, StoreError

__all__ = ["Command", "Conversation", "Log", "Store", "StoreError", "commands_in"]
