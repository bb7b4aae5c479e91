"""Keeps a Go or JVM dump that begins far into a log, whose start gave no hint of it."""

import re

from msgspec.structs import replace

from truncation.dumps.hints import GOROUTINE
from truncation.structured.summary import Unstructured
from truncation.text.finding import Finding

MAX_BYTES = 32_000_000  # from the dump to the end of the output
_LEAD_BYTES = 1 << 15  # kept before the sign, for a panic and the stack that raised it
_SIGNS = GOROUTINE, rb"Full thread dump "  # apart, as a search for one literal is far quicker
_MAX_SIGN_BYTES = 200


class LateDump:
    """Takes all of an output's text, and holds it from a little before the first sign of a dump."""

    def __init__(self, head_bytes: int) -> None:
        """A dump that shows within `head_bytes` is left to the summarisers."""
        self._head_bytes = head_bytes
        self._text = bytearray()
        self._bytes_before = self._lines_before = 0
        self._is_found = self._is_given_up = False

    def feed(self, text: bytes) -> None:
        if self._is_given_up:
            return
        searched = max(0, len(self._text) - _MAX_SIGN_BYTES)
        self._text += text
        if not self._is_found:
            signs = (re.compile(sign).search(self._text, searched) for sign in _SIGNS)
            starts = [sign.start() for sign in signs if sign]
            start = min(starts, default=len(self._text) - _MAX_SIGN_BYTES)
            self._is_found = bool(starts)
            self._is_given_up = self._is_found and self._bytes_before + start < self._head_bytes
            self._drop(max(0, start - _LEAD_BYTES))
        if self._is_given_up or len(self._text) > MAX_BYTES:
            self._is_given_up, self._text = True, bytearray()

    def findings(self, budget: int) -> list[Finding]:
        """Returns the dump's findings, with the whole output's line numbers."""
        if self._is_given_up or not self._is_found:
            return []
        from truncation.dumps.stacks import summarise

        try:
            found = summarise(self._text, budget).findings
        except Unstructured:
            return []
        return [replace(one, line=one.line + self._lines_before) for one in found]

    def _drop(self, size: int) -> None:
        self._bytes_before += size
        self._lines_before += self._text.count(b"\n", 0, size)
        del self._text[:size]
