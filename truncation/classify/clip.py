"""Shortens a long line to its start, a window round its worst error, and its end."""

from itertools import chain, islice

from truncation.classify.context_cues import MESSAGE_FIELD
from truncation.classify.cues import Cue, Severity
from truncation.classify.failure_cues import FAILURES, HARMLESS, LEVELS
from truncation.classify.severity import pattern_of

CUT = "[…]"
_MIN_WIDTH_FOR_TAIL = 600
_CRITICAL, _ERROR, _WARNING = (
    tuple(cue for cue in (*LEVELS, *FAILURES) if cue.severity == severity)
    for severity in (Severity.CRITICAL, Severity.ERROR, Severity.WARNING)
)


def clip(line: bytes, width: int) -> bytes:
    """Returns at most `width` bytes of the line, with a mark at each cut."""
    if len(line) <= width + 2 * len(CUT):
        return line
    is_wide = width >= _MIN_WIDTH_FOR_TAIL
    tail = width // 6 if is_wide else 0
    head = width // 4 if is_wide else width * 5 // 9
    window = width - head - tail
    tiers = [_CRITICAL, _ERROR, (MESSAGE_FIELD,), *([_WARNING] if is_wide else [])]
    root_cause = line.rfind(b"Caused by: ", head) if is_wide else -1
    error = root_cause if root_cause > 0 else _worst_error(line, head, tiers)
    start = head if error is None else min(error - window // 4, len(line) - tail - window)
    if start <= head:
        parts = [line[: width - tail], line[len(line) - tail :]]
    elif start + window + tail == len(line):
        parts = [line[:head], line[start:]]
    else:
        parts = [line[:head], line[start : start + window], line[len(line) - tail :]]
    return CUT.join(part.decode(errors="ignore") for part in parts).encode()


def _worst_error(line: bytes, start: int, tiers: list[tuple[Cue, ...]]) -> int | None:
    """Returns the offset of the first match in the first tier of cues that has one."""
    if not (first := pattern_of(*chain(*tiers)).search(line, max(0, start - 20))):
        return None  # as for most lines, which one pass settles
    for cues in tiers:
        for found in islice(pattern_of(*cues).finditer(line, first.start()), 50):
            around = line[max(0, found.start() - 8) : found.end() + 12]
            if not pattern_of(HARMLESS).search(around):
                return int(found.start())
    return None
