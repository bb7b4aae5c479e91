"""Defines and recognises the form of a mask: `[masked:KIND:TAG]`."""

import re

MASK_PREFIX = b"[masked:"
MASK = rb"\[masked:[a-z0-9-]{1,30}:[0-9a-f]{6}\]"


def holds_mask(text: str) -> bool:
    """Returns whether a text has a mask, even one whose brackets were escaped or dropped."""
    return (
        re.search(r"(?i)masked(?:\\?:|%3A)[a-z0-9\\-]{1,30}(?::|%3A)[0-9a-f]{6}", text) is not None
    )


def without_masks(text: str) -> str:
    """Returns the text with nothing in the place of each mask."""
    return re.sub(MASK.decode(), "", text)
