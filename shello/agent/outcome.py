"""How some turns went, in the terms of a script that waits for them."""

from collections.abc import Generator
from contextlib import closing

from shello.agent.progress import Progress
from shello.conversation.events import JobEnded, Judged, TurnEnded

FAILED = 1
REFUSED = 3


class Outcome:
    def __init__(self) -> None:
        self.failed = False
        self.refused = False

    @property
    def exit_code(self) -> int:
        return FAILED if self.failed else REFUSED if self.refused else 0

    def watch(self, events: Generator[Progress, None, object]) -> Generator[Progress, None, None]:
        with closing(events):
            for event in events:
                self.failed |= isinstance(event, TurnEnded) and event.ending != "answered"
                self.failed |= isinstance(event, JobEnded) and event.state != "done"
                self.refused |= isinstance(event, Judged) and not event.went_ahead
                yield event
