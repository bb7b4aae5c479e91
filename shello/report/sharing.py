"""Removes from events what must not be in a report, which more people read than a request."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from msgspec.structs import replace

from shello.conversation.events import (
    Cited,
    CommandFinished,
    CommandStarted,
    Event,
    Evidence,
    Replied,
    Told,
    ToolReturned,
)
from shello.conversation.log import mask_strings

WITHHELD = "(withheld: this command read credentials)"


def redact_for_sharing(record: Iterable[Event], mask: Callable[[str], str]) -> list[Event]:
    """Returns the events without outputs that hold credentials, and masked again.

    A value may have become known as a secret after it was logged.
    """
    mask = cache(mask)
    return [mask_strings(event, mask, skip=()) for event in _without_credentials(record)]


def _without_credentials(record: Iterable[Event]) -> Iterator[Event]:
    private: set[str] = set()
    for event in record:
        match event:
            case CommandStarted(reads_credentials=True):
                private.add(event.cache_id)
            case CommandFinished() if event.cache_id in private:
                withheld = Evidence(event.cache_id, WITHHELD)
                event = replace(event, evidence=withheld, headline="", findings=())
                event = replace(event, suspects=(), system_changes=())
            case Told(evidence=Evidence(name)) | ToolReturned(evidence=Evidence(name)):
                if name in private:
                    event = replace(event, evidence=Evidence(name, WITHHELD))
            case Cited():
                citations = tuple(
                    replace(one, lines=(WITHHELD,)) if one.cache_id in private else one
                    for one in event.citations
                )
                event = replace(event, citations=citations)
            case Replied():  # a provider's reasoning data is stored as signed, and so unmasked
                event = replace(event, message=replace(event.message, replay=None))
        yield event
