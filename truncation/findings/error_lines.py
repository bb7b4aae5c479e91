"""Picks out the lines that are errors, and says what part each plays in a stack trace.

Work on every line is native. Python reads one only if it has a new shape and an alarm word.
"""

import re
from enum import Enum, auto
from http import HTTPStatus
from itertools import count
from typing import NamedTuple

from truncation.classify.cues import Severity
from truncation.classify.failure_cues import ALARMING_WORDS, GRAVE_WORDS
from truncation.classify.severity import classify_line
from truncation.group.record_blocks import RecordBlock
from truncation.group.signatures import error_signature
from truncation.records.levels import ERROR, FATAL
from truncation.text.scanning import Scanner, matched_lines
from truncation.times.prefix import prefix_of, time_in

TRACEBACK = b"Traceback (most recent"
EXCEPTION = re.compile(r"(?:[\w$]+\.)*[A-Za-z_][\w$]*(?::|$| \[| \()")
_EXPLAINS = re.compile(rb'(?i)\b(?:err|error|exception|reason|cause)"?[=:] ?"?\w')  # its failure
# How a program that has no log levels says that it failed: `curl: (7) Failed to connect`.
_DIAGNOSTIC = re.compile(
    r"[a-z/][\w./+-]*: |E: |(?i:failed to|unable to|could ?n[o']t|can[no']+t) "
)
_MAX_SHAPES = 50_000


class TraceRole(Enum):
    """The part that an error line plays in a stack trace."""

    ALONE = auto()  # no part of a trace
    RAISED = auto()  # an exception, with no logger in front
    CAUSE = auto()
    TRACEBACK = auto()  # Python's, which names its exception last
    CHAIN = auto()  # between two of those
    FRAMES = auto()  # any other heading of a stack


class ErrorLine(NamedTuple):
    role: TraceRole
    signature: str


class ErrorFinder:
    """Finds the error lines in blocks, and remembers its answer for each shape."""

    def __init__(self) -> None:
        self._scanner = Scanner(GRAVE_WORDS, ALARMING_WORDS)
        self._by_shape: dict[int, ErrorLine | None] = {}

    def find(self, block: RecordBlock) -> list[ErrorLine | None]:
        """Returns, for each line, what error it is, or None if it is none."""
        if len(self._by_shape) > _MAX_SHAPES:
            self._by_shape.clear()
        keys = list(map(hash, block.shapes))
        if unknown := set(keys).difference(self._by_shape):
            indexes = list(map(dict(zip(keys, count())).__getitem__, unknown))
            self._by_shape.update(dict.fromkeys(unknown))
            worded = self._alarming([block.lines[index] for index in indexes])
            stated = (index for index in indexes if block.levels[index] in (ERROR, FATAL))
            for index in {*map(indexes.__getitem__, worded), *stated}:
                self._by_shape[keys[index]] = _as_error(block, index)
        return list(map(self._by_shape.__getitem__, keys))

    def _alarming(self, lines: list[bytes]) -> set[int]:
        text = b"\n" + b"\n".join(lines) + b"\n"  # some words are matched with the LF before them
        return {index - 1 for index in matched_lines(text, self._scanner.ends(text))}


def is_indented(line: bytes) -> bool:
    """Whether the line's message is empty or starts with white space."""
    text = line.decode(errors="replace")
    return text[prefix_of(text).length :][:1] in ("", " ", "\t")


def _as_error(block: RecordBlock, index: int) -> ErrorLine | None:
    line, shape, status = block.lines[index], block.shapes[index], block.statuses[index]
    if status and status >= HTTPStatus.INTERNAL_SERVER_ERROR and not _EXPLAINS.search(line):
        return ErrorLine(TraceRole.ALONE, f"status {status}")
    text = line.decode(errors="replace")
    prefix = prefix_of(text)
    cues, severity = classify_line(text, prefix, block.levels[index])
    message, role = text[prefix.length :].strip(), TraceRole.ALONE
    is_rated = any(cue.startswith(("level_", "warning")) for cue in cues)
    is_diagnostic = severity and not is_rated and _DIAGNOSTIC.match(text[prefix.length :])
    if severity < Severity.ERROR and not is_diagnostic:
        return None
    if "trace_start" in cues and "above exception" in message:
        role = TraceRole.CHAIN
    elif "trace_start" in cues and message.endswith(":"):
        role = TraceRole.TRACEBACK if TRACEBACK in line else TraceRole.FRAMES
    elif "cause" in cues and message.startswith(("Caused by", "--->")):
        role = TraceRole.CAUSE
    elif "exception" in cues and EXCEPTION.match(message) and not time_in(message):
        role = (
            TraceRole.ALONE if any(cue.startswith("level_") for cue in cues) else TraceRole.RAISED
        )
    return ErrorLine(role, error_signature(text, shape))
