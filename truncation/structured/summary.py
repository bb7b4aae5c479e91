"""What every summariser gives back, and the judgement that they share."""

from typing import NamedTuple

from truncation.cue import Severity
from truncation.severity import pattern_of

_READ = 2000  # characters of one value


class Summary(NamedTuple):
    text: str
    kind: str
    strategy: str
    shown: tuple[tuple[int, int], ...] = ()


class Unstructured(Exception):
    """The message says why the text cannot be summarised by its structure."""


def trouble_at(text: str) -> int | None:
    """Where the text first reads like a failure or a warning, by the digest's own cues."""
    from truncation.failure_cues import FAILURES, HARMLESS, LEVELS

    data = text[:_READ].encode(errors="replace")
    data = pattern_of(HARMLESS).sub(b" ", data)
    cues = (cue for cue in (*LEVELS, *FAILURES) if cue.severity != Severity.ROUTINE)
    found = pattern_of(*cues).search(data)
    return int(found.start()) if found else None
