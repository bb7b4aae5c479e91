"""Says when a channel's messages are held up, and when they have gone out after all."""

from shello.notify.outbox import Outbox, OutboxTrouble, all_outboxes
from shello.text import counted

PATIENT_FAILURES = 1  # one failed try, such as a rate limit, is not worth a word


class BacklogFeed:
    """Tells of each channel's trouble once."""

    def __init__(self) -> None:
        self._told: dict[str, str] = {}  # the names of channels, by their keys

    def has_news(self) -> bool:
        return self._held_up().keys() != self._told.keys()

    def take(self) -> list[str]:
        held_up = self._held_up()
        news = [text for key, (_, text) in held_up.items() if key not in self._told]
        news += (
            f"No message waits for the channel {name} any more."
            for key, name in self._told.items()
            if key not in held_up
        )
        self._told = {key: name for key, (name, _) in held_up.items()}
        return news

    def note_told(self, outbox: Outbox, name: str) -> None:
        """Takes note that the user has been told in another way that a channel is held up."""
        self._told[outbox.channel_key] = name

    def _held_up(self) -> dict[str, tuple[str, str]]:
        """Returns the name and the state of each channel that is held up, by its key."""
        found = {}
        for outbox in all_outboxes():
            key, trouble = outbox.channel_key, outbox.trouble()
            if key in self._told and outbox.waiting():
                found[key] = self._told[key], ""
            elif trouble and outbox.waiting() and _is_lasting(trouble):
                text = f"The channel {trouble.channel} is failing: {describe_backlog(outbox)}"
                found[key] = trouble.channel, text
        return found


def _is_lasting(trouble: OutboxTrouble) -> bool:
    return trouble.is_refusal or trouble.failures > PATIENT_FAILURES


def describe_backlog(outbox: Outbox) -> str:
    """Says why messages wait, how many, and what happens next. Empty if none does."""
    if not (count := len(outbox.waiting())):
        return ""
    kept = f"{counted(count, 'message')} kept"
    if not (trouble := outbox.trouble()):
        return f"{kept}, and not yet sent."
    if trouble.is_refusal:
        return f"{trouble.reason}. {kept}: mend it, then run /notify test {trouble.channel}"
    return f"{trouble.reason}. {kept}, to be sent when it is back."
