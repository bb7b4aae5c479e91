"""`Steering`: the user's say in a turn that is under way."""

import contextlib
from collections import deque
from collections.abc import Iterator

READS_ONLY = "after the user's Ctrl-C, only reads run for the rest of this turn"
UNREAD_MESSAGE = "the user has written since this was chosen, and that message comes first"


class Steering:
    """Holds the messages that the model has yet to read, and whether a command has been stopped.

    Another thread may add messages.
    """

    def __init__(self) -> None:
        self.messages: deque[str] = deque()
        self._may_go_on = self._reads_only = False

    def take_messages(self) -> Iterator[str]:
        """Yields the messages, oldest first. Those that are not reached keep waiting."""
        with contextlib.suppress(IndexError):
            while True:
                yield self.messages.popleft()

    @contextlib.contextmanager
    def outlasting_one_interrupt(self) -> Iterator[None]:
        """Lets the turn inside the block go on after the first Ctrl-C in a command."""
        self._may_go_on = True
        try:
            yield
        finally:
            self._may_go_on = self._reads_only = False

    def go_on_reading(self) -> bool:
        """Returns whether the turn outlasts this Ctrl-C. If so, it changes nothing from now on."""
        goes_on, self._may_go_on = self._may_go_on, False
        self._reads_only |= goes_on
        return goes_on

    def objection_to_change(self, is_unasked: bool) -> str:
        """Returns why the model may not change anything now, or "".

        An unread message may say "don't". Where there is a dialog, the user can say so there.
        """
        if self._reads_only:
            return READS_ONLY
        return UNREAD_MESSAGE if is_unasked and self.messages else ""
