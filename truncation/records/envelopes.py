"""Takes log lines out of the JSON that journald, Docker and log stores put round them.

The envelope is often longer than the line, and would be most of a digest. A line comes out as
`docker compose logs --timestamps` prints it: `source | time line`.
"""

import re
from datetime import UTC, datetime

from truncation.records import levels
from truncation.records.columns import spread_sample
from truncation.records.detect import DetectedFormat
from truncation.records.layout import BODY, Layout
from truncation.records.parsers.json_lines import JsonParser
from truncation.text.clean import without_colours
from truncation.times.clock import Clock

_KEYS = ("MESSAGE", "log")  # under which an envelope holds its line
_HAS_KEY = re.compile(rf'\{{.*?"(?:{"|".join(_KEYS)})" ?: ?"')
_STATES_LEVEL = re.compile(rf"\b(?:{'|'.join(levels.WORDS).upper()})\b|(?:level|lvl|severity)\W")
_GLANCE = 5  # lines
_REACH = 100  # characters in which a line's own level stands


class EnvelopeOpener:
    def __init__(self) -> None:
        self.names: list[str] = []  # of the envelopes' fields, once any has been opened
        self._layout: Layout | None = None
        self._clock: Clock | None = None

    def open(self, lines: list[str]) -> list[str]:
        """Returns as many lines as it is given, and the same list if none has an envelope."""
        written = [line for line in lines if line] if not lines[0] or not lines[-1] else lines
        if not (sample := list(filter(_HAS_KEY.match, spread_sample(written, _GLANCE)))):
            return lines
        layout = self._layout or Layout(DetectedFormat("JSON lines", JsonParser()))
        layout.learn(sample)
        if not any(role.field in _KEYS for role in layout.roles.get("message", ())):
            return lines
        self._layout, self.names = layout, layout.names
        matched, columns = layout.read(lines, ("time", "source", "level"), body=True)
        absent = [None] * len(lines)
        if layout.form:
            self._clock = self._clock or Clock(layout.form)
        times = self._clock.read(columns["time"]) if self._clock else absent
        sources = columns.get("source", absent)
        margins = {
            source: _margin(source) if "source" in columns else "" for source in set(sources)
        }
        parts = zip(
            lines, matched, columns[BODY], times, sources, columns.get("level", absent), strict=True
        )
        return [
            margins[source] + _line(time, level, body) if fits and body else line
            for line, fits, body, time, source, level in parts
        ]


def _margin(source: str | None) -> str:
    return re.sub(r"[^\w.@/-]", "_", source or "unknown") + " | "


def _line(time: float | None, level: str | None, body: str) -> str:
    text = without_colours(body).rstrip()
    if not text.replace("\t", " ").isprintable():
        text = re.sub(r"[\0-\b\v-\x1f\x7f-\x9f]", "", text).replace("\n", "\\n")
    if levels.RANKS[level] > levels.RANKS[levels.INFO] and not _STATES_LEVEL.search(
        text, 0, _REACH
    ):
        text = f"{str(level).upper()} {text}"
    if time is None:
        return text
    return f"{datetime.fromtimestamp(time, UTC).isoformat(timespec='milliseconds')[:-6]}Z {text}"
