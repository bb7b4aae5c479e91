"""The event log of a conversation: append-only, and masked on the way in."""

import contextlib
import itertools
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from shello.conversation.database import StoreError
from shello.conversation.events import CommandStarted, Event, Evidence
from shello.conversation.store import Store
from shello.interrupts import defer_signals
from shello.messages import Replay
from shello.text import encodable

E = TypeVar("E", bound=Event)


class Log:
    """The events of one dialogue with a model: the main one, or a branch."""

    def __init__(self, conversation: "Conversation", branch: str = ""):
        self.conversation = conversation
        self.branch = branch
        self.events = [] if branch else [e for e in conversation.record if not e.branch]

    @defer_signals
    def append(self, event: E) -> E:
        """Stores an event masked, and returns it unmasked, for the user's own screen."""
        event = replace(event, branch=self.branch)
        self.events.append(self.conversation.append(event))
        return event

    def of(self, kind: type[E]) -> Iterator[E]:
        """Yields the events of one kind, newest first."""
        return (event for event in reversed(self.events) if isinstance(event, kind))

    def last(self, kind: type[E]) -> E | None:
        return next(self.of(kind), None)


class Conversation:
    """Holds the events of the main dialogue and of every branch in `record`, and saves them.

    A store that fails costs the record, never the work: `problem` then says why, and what was not
    saved is written with the first event that can be.
    """

    def __init__(self, store: Store, mask: Callable[[str], str]):
        self.id = os.urandom(6).hex()
        self.record: list[Event] = []
        self.problem = ""
        self._store = store
        self._mask = mask
        self._saved = 0
        self._branches: set[str] = set()
        self._lock = threading.RLock()

    @classmethod
    def resume(cls, store: Store, mask: Callable[[str], str], name: str) -> "Conversation":
        """Loads a stored conversation, and takes its lease."""
        conversation = cls(store, mask)
        conversation.id = store.resolve(name)
        store.claim(conversation.id)
        conversation.record = list(store.events(conversation.id))
        conversation._saved = len(conversation.record)
        return conversation

    def name_branch(self, kind: str) -> str:
        """Reserves and returns a new name for a branch, such as "review 2"."""
        taken = self._branches | {event.branch for event in self.record}
        name = next(f"{kind} {n}" for n in itertools.count(1) if f"{kind} {n}" not in taken)
        self._branches.add(name)
        return name

    def append(self, event: Event) -> Event:
        """Masks and saves an event, and returns it masked."""
        masked: Event = mask_strings(event, self._mask)
        with self._lock:
            self.record.append(masked)
            self._save(durable=isinstance(event, CommandStarted) and event.changes)
        return masked

    def close(self) -> None:
        self._save(durable=False)
        if self._saved:
            with contextlib.suppress(StoreError):  # the lease ends with the process anyway
                self._store.release(self.id)

    def _save(self, *, durable: bool) -> None:
        already, unsaved = self._saved, self.record[self._saved :]
        if not unsaved:
            return
        try:
            self._store.append(self.id, already, unsaved, durable=durable, leased=True)
        except StoreError as error:
            self.problem = f"{error} This conversation is not being saved."
        else:
            self._saved, self.problem = already + len(unsaved), ""


def mask_strings(
    value: Any, mask: Callable[[str], str], skip: tuple[type, ...] = (Evidence, Replay)
) -> Any:
    """Returns a copy with every string masked, so that a new field is safe by default."""
    match value:
        case str():
            return mask(encodable(value))
        case None | int() | float():
            return value
        case _ if isinstance(value, skip):  # masked before it was cut; signed by its provider
            return value
        case Struct():
            names = value.__struct_fields__
            return type(value)(
                **{name: mask_strings(getattr(value, name), mask, skip) for name in names}
            )
        case tuple() | list():
            return type(value)(mask_strings(item, mask, skip) for item in value)
        case dict():
            return {
                mask_strings(key, mask, skip): mask_strings(item, mask, skip)
                for key, item in value.items()
            }
    return value
