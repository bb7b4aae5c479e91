"""Takes log lines out of the JSON that journald, Docker and log stores put round them.

The envelope is often longer than the line, and would be most of a digest. A line comes out as
`docker compose logs --timestamps` prints it: `source | time line`.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from truncation.records import levels
from truncation.records.columns import spread_sample
from truncation.records.detect import DetectedFormat
from truncation.records.layout import BODY, RecordLayout
from truncation.records.parsers.base import Column
from truncation.records.parsers.json_lines import JsonParser
from truncation.text.clean import without_colours
from truncation.times.clock import Clock
from truncation.times.forms import TimeForm

_KEYS = ("MESSAGE", "log")  # under which an envelope holds its line
_HAS_KEY = re.compile(rf'\{{.*?"(?:{"|".join(_KEYS)})" ?: ?"')
_STATES_LEVEL = re.compile(rf"\b(?:{'|'.join(levels.WORDS).upper()})\b|(?:level|lvl|severity)\W")
_CONTROL = re.compile(r"[\0-\b\v-\x1f\x7f-\x9f]")
_CONTROL_BYTES = bytes([*range(9), *range(10, 32), 0x7F, 0xC2])  # C2 starts the upper ones in UTF-8
_FRACTIONS = [f".{min(milliseconds, 999):03}Z " for milliseconds in range(1001)]
_ALL_IN_UTC = re.compile(r"(?:\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3,}+Z\n)++")
_GLANCE = 5  # lines
_REACH = 100  # characters in which a line's own level stands


class EnvelopeOpener:
    def __init__(self) -> None:
        self.names: list[str] = []  # of the envelopes' fields, once any has been opened
        self._layout: RecordLayout | None = None
        self._clock: Clock | None = None

    def open(self, lines: Sequence[str]) -> list[str]:
        """Returns as many lines as it is given, or none if none has an envelope."""
        written = list(filter(None, lines)) if not lines[0] or not lines[-1] else lines
        if not (sample := list(filter(_HAS_KEY.match, spread_sample(written, _GLANCE)))):
            return []
        layout = self._layout or RecordLayout(DetectedFormat("JSON lines", JsonParser()))
        layout.learn(sample)
        if not any(role.field in _KEYS for role in layout.roles.get("message", ())):
            return []
        lines = list(lines)
        self._layout, self.names = layout, layout.names
        matched, columns = layout.read(lines, ("time", "source", "level"), body=True)
        absent = [None] * len(lines)
        stamps = self._stamps(layout.form, columns["time"]) if layout.form else [""] * len(lines)
        sources = columns.get("source", absent)
        margins = {
            source: _margin(source) if "source" in columns else "" for source in set(sources)
        }
        bodies = _printable([body.rstrip() if body else "" for body in columns[BODY]])
        for place, level in enumerate(columns.get("level", ())):
            bodies[place] = _with_level(level, bodies[place])
        parts = zip(lines, matched, columns[BODY], bodies, stamps, sources, strict=True)
        return [
            f"{margins[source]}{stamp}{text}" if fits and body else line
            for line, fits, body, text, stamp, source in parts
        ]

    def _stamps(self, form: TimeForm, written: Column) -> list[str]:
        """Returns each time in ISO 8601, with a space after it. Docker's need only be cut short."""
        if set(map(type, written)) == {str} and _ALL_IN_UTC.fullmatch("\n".join(written) + "\n"):
            return [f"{time[:23]}Z " for time in written]
        self._clock = self._clock or Clock(form)
        return _in_utc(self._clock.read(written))


def _margin(source: str | None) -> str:
    return re.sub(r"[^\w.@/-]", "_", source or "unknown") + " | "


def _printable(texts: list[str]) -> list[str]:
    """Returns each text as one line, without colours or control characters."""
    joined = "".join(texts).encode(errors="replace")
    if len(joined.translate(None, _CONTROL_BYTES)) == len(joined):
        return texts
    plain = (without_colours(text).rstrip() for text in texts)
    return [
        text if text.isprintable() else _CONTROL.sub("", text).replace("\n", "\\n")
        for text in plain
    ]


def _with_level(level: str | None, text: str) -> str:
    """Puts the envelope's level before a line that states none, if it is an alarm."""
    is_alarm = levels.RANKS[level] > levels.RANKS[levels.INFO]
    is_needed = is_alarm and not _STATES_LEVEL.search(text, 0, _REACH)
    return f"{str(level).upper()} {text}" if is_needed else text


def _in_utc(times: Sequence[float | None]) -> list[str]:
    """Each second is written only once."""
    seconds = {
        second: f"{datetime.fromtimestamp(second, UTC):%Y-%m-%dT%H:%M:%S}"
        for second in {time // 1 for time in times if time is not None}
    }
    return [
        "" if time is None else seconds[time // 1] + _FRACTIONS[int(time % 1 * 1000 + 0.0005)]
        for time in times
    ]
