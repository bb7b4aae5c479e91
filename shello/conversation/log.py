"""One conversation: an append-only list of events, masked on the way in."""

import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec import Struct

from shello.conversation.events import CommandStarted, Event, Evidence
from shello.conversation.store import Store, StoreError
from shello.messages import Replay

E = TypeVar("E", bound=Event)


class Conversation:
    """A store that fails costs the record, never the work: `problem` then says why, and what
    was not saved is written with the first event that can be."""

    def __init__(self, store: Store | None, mask: Callable[[str], str]):
        self.id = os.urandom(4).hex()
        self.events: list[Event] = []
        self.problem = ""
        self._store = store
        self._mask = mask
        self._saved = 0

    @classmethod
    def resume(cls, store: Store, mask: Callable[[str], str], name: str) -> "Conversation":
        conversation = cls(store, mask)
        conversation.id = store.resolve(name)
        store.claim(conversation.id)
        conversation.events = list(store.events(conversation.id))
        conversation._saved = len(conversation.events)
        return conversation

    def append(self, event: E) -> E:
        """Returns the event as it was given, since the user's screen keeps the real text."""
        self.events.append(_masked(event, self._mask))
        self._save(durable=isinstance(event, CommandStarted) and event.changes)
        return event

    def of(self, kind: type[E]) -> Iterator[E]:
        """The events of one kind, newest first."""
        return (event for event in reversed(self.events) if isinstance(event, kind))

    def last(self, kind: type[E]) -> E | None:
        return next(self.of(kind), None)

    def close(self) -> None:
        self._save(durable=False)
        if self._store and self._saved:
            with contextlib.suppress(StoreError):  # the lease ends with the process anyway
                self._store.release(self.id)

    def _save(self, *, durable: bool) -> None:
        already, unsaved = self._saved, self.events[self._saved :]
        if not (self._store and unsaved):
            return
        try:
            self._store.append(self.id, already, unsaved, durable=durable)
        except StoreError as error:
            self.problem = f"{error} This conversation is not being saved."
        else:
            self._saved, self.problem = already + len(unsaved), ""


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    """Every string is masked, so that a new field is safe without anyone thinking of it."""
    match value:
        case str():
            return mask(value.encode(errors="replace").decode())
        case Evidence() | Replay():  # masked before it was cut; signed by its provider
            return value
        case Struct():
            names = value.__struct_fields__
            return type(value)(**{name: _masked(getattr(value, name), mask) for name in names})
        case tuple() | list():
            return type(value)(_masked(item, mask) for item in value)
        case dict():
            return {_masked(key, mask): _masked(item, mask) for key, item in value.items()}
    return value
