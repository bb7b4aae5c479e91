"""Classifies a line: finds its cues, and from them its severity."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import re2

from truncation.classify.context_cues import CONTEXT
from truncation.classify.cues import Cue, Severity
from truncation.classify.failure_cues import ALARMING_WORDS, FAILURES, GRAVE_WORDS, HARMLESS, LEVELS
from truncation.text.scanning import Scanner, compile_bytes, matched_lines, re2_options
from truncation.times.prefix import LinePrefix, prefix_of

_TABLES = LEVELS, FAILURES, (*CONTEXT, HARMLESS)
_HARMLESS_INDEX = len(CONTEXT)
_FAILURES = {cue.name: cue.severity for cue in FAILURES}
_LEVELS = {cue.name: cue for cue in LEVELS}
_LEVEL_NAMES = (None, "warning", "error", "fatal")  # by severity
_MAX_CLASSIFIED_CHARS = 2_000
_FRAMES = frozenset({"frame", "python_frame"})
_OUTRANKS_LOG_LEVEL = frozenset({"crash", "test_failed", "trace_start", "server_error"})


class Classification(NamedTuple):
    cues: frozenset[str]
    severity: Severity


def classify_line(text: str, prefix: LinePrefix, level: str | None = None) -> Classification:
    """Returns a line's cues and its severity. `level` is that of its record, if it has one.

    The message is matched apart from its prefix, since some cues look at how it starts.
    """
    message = text[prefix.length :]
    if level and level not in ("error", "fatal"):  # it quotes another program's level
        message = message.replace("FATAL:", "FATAL")
    result = _classify_message(message.encode())
    if result.cues & _FRAMES or text.startswith("    ", prefix.length):
        return result
    if level:
        stated = frozenset({f"level_{level}" if f"level_{level}" in _LEVELS else "level_info"})
        # A record that calls itself an error is one, even if it speaks of what passed.
        # In any other, a 5xx is no status of its own, or that would have set its level.
        ignored = {*_LEVELS, "passed" if level in ("error", "fatal") else "server_error"}
        return _from_cues(result.cues.difference(ignored) | stated)
    if not prefix.logger:
        return result
    stated = _classify_message(prefix.logger.encode()).cues.intersection(_LEVELS)
    return _from_cues(result.cues.difference(_LEVELS) | stated) if stated else result


def levels_by_wording(lines: Sequence[str]) -> list[str | None]:
    """Returns "warning", "error" or "fatal" for each line whose words say so, and else None."""
    text = "\n".join(lines).encode(errors="replace") + b"\n"
    levels: list[str | None] = [None] * len(lines)
    for index in set(matched_lines(text, _alarm_scanner().ends(text))):
        levels[index] = _LEVEL_NAMES[severity_of(lines[index][:_MAX_CLASSIFIED_CHARS])]
    return levels


@cache
def _alarm_scanner() -> Scanner:
    return Scanner(GRAVE_WORDS, ALARMING_WORDS)


def severity_of(line: str, level: str | None = None) -> Severity:
    """Returns how bad a line is, for a caller that needs neither its prefix nor its cues."""
    return classify_line(line, prefix_of(line), level).severity


def _classify_message(message: bytes) -> Classification:
    levels, failures, context = _matchers()
    found = context.Match(message) or ()
    if _HARMLESS_INDEX in found:
        message = pattern_of(HARMLESS).sub(b" ", message)
    stated = levels.Match(message) or ()
    if len(stated) > 1:  # the first is the line's own, and the others are quoted
        stated = [min(sorted(stated), key=lambda index: _start_of(LEVELS[index], message))]
    return _from_matches(tuple(stated), tuple(failures.Match(message) or ()), tuple(found))


@cache
def pattern_of(*cues: Cue) -> Any:
    """Returns one compiled pattern that matches any of these cues."""
    return compile_bytes("|".join(f"(?:{cue.pattern})" for cue in cues))


def _start_of(cue: Cue, message: bytes) -> int:
    return int(pattern_of(cue).search(message).start())


@lru_cache(4096)
def _from_matches(*found: tuple[int, ...]) -> Classification:
    tables = zip(_TABLES, found, strict=True)
    return _from_cues(
        frozenset(table[index].name for table, indexes in tables for index in indexes)
    )


@lru_cache(4096)
def _from_cues(cues: frozenset[str]) -> Classification:
    if "passed" in cues and not cues & {"test_failed", "tally"}:
        return Classification(frozenset({"passed"}), Severity.ROUTINE)
    if cues & _FRAMES and not cues & {"exception", "crash"}:
        return Classification(cues.difference(_FAILURES, _LEVELS), Severity.ROUTINE)
    worst = max((_FAILURES.get(name, Severity.ROUTINE) for name in cues), default=Severity.ROUTINE)
    if cues & {"level_info", "level_warning"} and not cues & _OUTRANKS_LOG_LEVEL:
        worst = min(worst, Severity.WARNING)  # the program's own level outranks its words
    stated = [_LEVELS[name].severity for name in cues if name in _LEVELS]
    return Classification(cues, max([worst, *stated]))


@cache
def _matchers() -> list[Any]:
    """Returns a set of patterns for each table. Three take half as long to build as one."""
    matchers = [re2.Set.SearchSet(re2_options()) for _ in _TABLES]
    for matcher, table in zip(matchers, _TABLES, strict=True):
        for cue in table:
            matcher.Add(cue.pattern.encode())
        matcher.Compile()
    return matchers
