"""Reads the cues in a line, and from them how bad it is."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

import re2

from truncation.cues import CUES, FAILURES, HARMLESS, LEVELS, Cue, Severity
from truncation.timestamps import Lead

_HARMLESS = CUES.index(HARMLESS)
_FAILURES = {cue.name: cue.severity for cue in FAILURES}
_LEVELS = {cue.name: cue for cue in LEVELS}
_FRAMES = frozenset({"frame", "python_frame"})
_BELIEVED_AT_ANY_LEVEL = frozenset({"crash", "test_failed", "trace_start", "server_error"})


class Reading(NamedTuple):
    cues: frozenset[str]
    severity: Severity


def read_line(text: str, lead: Lead) -> Reading:
    """The message is read apart from its lead-in, since some cues look at how it starts."""
    reading = _read(text[lead.length :].encode())
    if not lead.logger or reading.cues & _FRAMES or text.startswith("    ", lead.length):
        return reading
    level = _read(lead.logger.encode()).cues.intersection(_LEVELS)
    return _reading(reading.cues.difference(_LEVELS) | level) if level else reading


def _read(message: bytes) -> Reading:
    found = _matcher().Match(message) or ()
    if _HARMLESS in found:
        found = _matcher().Match(pattern_of(HARMLESS).sub(b" ", message)) or ()
    reading = _interpret(tuple(found))
    levels = reading.cues.intersection(_LEVELS)
    if len(levels) < 2:
        return reading
    first = min(sorted(levels), key=lambda name: _place_of(_LEVELS[name], message))
    return _reading(reading.cues - levels | {first})


@cache
def pattern_of(*cues: Cue) -> Any:
    return compile_bytes("|".join(f"(?:{cue.pattern})" for cue in cues))


@cache
def compile_bytes(pattern: str) -> Any:
    return re2.compile(pattern.encode(), _options())


def _place_of(cue: Cue, message: bytes) -> int:
    found = pattern_of(cue).search(message)
    return found.start() if found else len(message)


@lru_cache(4096)
def _interpret(found: tuple[int, ...]) -> Reading:
    return _reading(frozenset(CUES[place].name for place in found))


@lru_cache(4096)
def _reading(cues: frozenset[str]) -> Reading:
    if "passed" in cues and not cues & {"test_failed", "tally"}:
        return Reading(frozenset({"passed"}), Severity.ROUTINE)
    if cues & _FRAMES and not cues & {"exception", "crash"}:
        return Reading(cues.difference(_FAILURES, _LEVELS), Severity.ROUTINE)
    worst = max((_FAILURES.get(name, Severity.ROUTINE) for name in cues), default=Severity.ROUTINE)
    if cues & {"level_info", "level_warning"} and not cues & _BELIEVED_AT_ANY_LEVEL:
        worst = min(worst, Severity.WARNING)  # the program's own level outranks its words
    stated = [_LEVELS[name].severity for name in cues if name in _LEVELS]
    return Reading(cues, max([worst, *stated]))


@cache
def _matcher() -> Any:
    matcher = re2.Set.SearchSet(_options())
    for cue in CUES:
        matcher.Add(cue.pattern.encode())
    matcher.Compile()
    return matcher


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # bytes as they are: a far smaller automaton
    options.max_mem = 24 << 20
    options.never_capture = True
    return options
