"""Shortens a long line to its start, a window round its worst error, and its end."""

from itertools import islice

from truncation.cues import FAILURES, HARMLESS, LEVELS, Severity
from truncation.severity import pattern_of

CUT = "[…]"
_WORST_FIRST = [
    tuple(cue for cue in (*LEVELS, *FAILURES) if cue.severity == severity)
    for severity in (Severity.CRITICAL, Severity.ERROR, Severity.WARNING)
]


def clip(line: bytes, width: int) -> bytes:
    """At most `width` bytes of the line's own, with a mark at each cut."""
    if len(line) <= width + 2 * len(CUT):
        return line
    tail = width // 6
    head = width - tail
    parts = [line[:head], line[-tail:] if tail else b""]
    error = _worst_error(line, head * 2 // 3)
    if error is not None and error < len(line) - tail:
        head = width // 4
        start = error - width // 6
        end = start + width - head - tail
        if end >= len(line) - tail:
            parts = [line[:head], line[head - width :]]
        else:
            parts = [line[:head], line[start:end], parts[1]]
    return CUT.join(part.decode(errors="ignore") for part in parts).encode()


def _worst_error(line: bytes, start: int) -> int | None:
    for cues in _WORST_FIRST:
        for found in islice(pattern_of(*cues).finditer(line, start), 50):
            if not pattern_of(HARMLESS).search(line[found.start() - 2 : found.end() + 12]):
                return int(found.start())
    return None
