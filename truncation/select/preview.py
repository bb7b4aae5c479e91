"""Picks the few lines of a successful command's output that a person should see."""

import re
from collections.abc import Sequence

from truncation.classify.cues import Severity
from truncation.records.log_format import LogFormat
from truncation.select.lines import Line
from truncation.select.truncator import rank_whole

_STATED_WARNINGS = frozenset({"warning", "level_warning"})
_LABEL = re.compile(rb"[A-Za-z][\w ]{0,30}:\s")


def alarming_lines(text: bytes, formats: Sequence[LogFormat] = ()) -> tuple[int, ...]:
    """Returns the numbers of the key lines, each with the line that opens its item, if any does.

    There are none where wording alone alarms, as in "0 unavailable".
    """
    ranked = rank_whole(text, formats)
    if not (ranked and any(map(_is_sure_alarm, ranked.lines))):
        return ()
    lines = text.split(b"\n")
    numbers = ranked.key_lines(range(1, len(lines) + 1))
    openings = _item_openings(lines)
    headings = {max(n for n in openings if n <= number) for number in numbers if openings}
    return tuple(sorted({*numbers, *headings}))


def _is_sure_alarm(line: Line) -> bool:
    is_stated = bool(line.severity) and not _STATED_WARNINGS.isdisjoint(line.cues)
    return is_stated or line.severity >= Severity.ERROR


def _item_openings(lines: list[bytes]) -> list[int]:
    """Returns where each item begins, if several begin with the first line's label, as `Name:`."""
    if not (label := _LABEL.match(lines[0])):
        return []
    numbers = [n for n, line in enumerate(lines, 1) if line.startswith(label[0])]
    return numbers if 1 < len(numbers) <= len(lines) // 3 else []
