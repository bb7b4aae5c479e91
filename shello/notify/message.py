"""A message for a channel."""

import os
import time

from msgspec import Struct, field

from shello.text import encodable, printable

# In UTF-16 code units. Telegram takes 4,096, and Slack advises at most 4,000 characters.
MAX_LENGTH = 3_900
CUT = "\n[cut to fit]"


class ChannelMessage(Struct, frozen=True):
    """Masked text, and what it is about. A plain webhook gets these fields as they are."""

    text: str
    kind: str
    job: str = ""
    at: float = field(default_factory=time.time)
    id: str = field(default_factory=lambda: os.urandom(8).hex())  # the same on every try


def fitted(text: str) -> str:
    """Returns the text without control characters, and short enough for every channel."""
    text = encodable(printable(text)).strip()
    if utf16_length(text) <= MAX_LENGTH:
        return text
    kept = text.encode("utf-16-le")[: 2 * (MAX_LENGTH - len(CUT))]
    return kept.decode("utf-16-le", "ignore") + CUT


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def origin_line(at: float, source: str) -> str:
    """Returns a line that says where and when a message was written, as it may arrive late."""
    import socket

    when = time.strftime("%d %b %H:%M:%S %Z", time.localtime(at))
    return f"Shello on {socket.gethostname()}, {source}, {when}"
