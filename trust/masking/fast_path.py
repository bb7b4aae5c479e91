"""Speeds up a log that has a new secret in the same position on every line.

Once the rules have masked many tokens between the same words, the rest that stand there are masked
without them. A shortcut never leaves anything unmasked.
"""

import re
from collections import Counter
from itertools import accumulate, repeat
from operator import add
from typing import NamedTuple

from trust.masking.detectors.assignments import name_before
from trust.masking.rules import SecretSpan, regex

MIN_FINDINGS = 64  # between the same words, to make a shortcut
MAX_SHORTCUTS = 12  # each costs a pass over the text
MIN_TOKEN_LENGTH = (
    12  # a shorter token is masked on the fast path only where the findings were as short
)

_PREFIX = rb"""\W[\w.-]{2,60}+[\\"':= ]{1,20}+(?:[A-Za-z]{3,12} )?"""
_TOKEN = rb"(?=\w)(?=[T0-9]{%d})[T]*+[0-9][T0-9]*+(?<!\.)".replace(b"T", rb"A-Za-z_.~+/=\-")
_SUFFIX = rb"[^\s=:]{0,40}+[\s=:]"  # enough to show that the value has ended
_NO_NEW_VALUE = rb"(?![-=]> )"  # as in a plan, where a second secret follows
_BLANK = re.sub(rb"[A-Za-z]", b"z", bytes(range(256)))


class Shortcut(NamedTuple):
    """The text on each side of a token that has proved to be a secret, time after time."""

    prefix: bytes  # the byte before a name, the name, and what joins it to its value
    suffix: bytes
    min_length: int

    def apply(self, text: bytes, start: int, stop: int) -> tuple[list[SecretSpan], bytes]:
        """Returns its secrets, and the text up to `stop` with them and their names blanked."""
        prefix, suffix = re.escape(self.prefix), re.escape(self.suffix) + _NO_NEW_VALUE
        parts = re.split(
            b"%s(%s)(?=%s)" % (prefix, _TOKEN % self.min_length, suffix), text[start:stop]
        )
        parts[:-1:2] = map(add, parts[:-1:2], repeat(self.prefix.translate(_BLANK)))
        ends = list(accumulate(map(len, parts), initial=start))
        spans = list(map(SecretSpan, ends[1::2], ends[2::2], parts[1::2]))
        parts[1::2] = map(bytes.translate, parts[1::2], repeat(_BLANK))
        return spans, b"".join([text[:start], *parts])


class ShortcutLearner:
    """Counts the surroundings of the secrets that the rules find."""

    def __init__(self) -> None:
        self._findings: Counter[Shortcut] = Counter()
        self._count = 0

    def observe(self, text: bytes, at: int, found: list[SecretSpan]) -> Shortcut | None:
        """Counts what the trigger at `at` has found. Returns a shortcut once it is proved."""
        start, end = found[0][:2]
        if self._count == MAX_SHORTCUTS or set(found) != {SecretSpan(start, end, text[start:end])}:
            return None
        prefix = text[max(0, name_before(text, at + 1) - 1) : start]
        suffix = regex(_SUFFIX).match(text, end)
        if not suffix:
            return None
        shortcut = Shortcut(prefix, suffix[0], min(end - start, MIN_TOKEN_LENGTH))
        self._findings[shortcut] += 1
        if self._findings[shortcut] != MIN_FINDINGS or not regex(_PREFIX).fullmatch(prefix):
            return None
        self._count += 1
        return shortcut
