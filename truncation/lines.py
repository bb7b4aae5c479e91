"""The lines that a survey kept, each with what is known about it."""

import re
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from truncation.cue import Severity
from truncation.severity import read_line
from truncation.survey import Survey
from truncation.timestamps import Lead, lead_of, time_in

FRAMES = frozenset({"frame", "python_frame", "frame_source"})
FOLD = 4  # so many lines of one shape are repeats
FLOOD = 50
UNSEEN = 1 << 62  # the crowd of a shape that the survey found unremarkable

_SPELLED_COLOUR = re.compile(r"\^\[\[[\d;]*m")  # as `gh run view --log` prints them
_PLAIN_WORD = re.compile(r"(?<![\w./-])[A-Za-z]+(?![\w/-]|\.\w)")


class Line(Struct, gc=False):
    number: int
    text: str
    lead: Lead
    message: str  # the text after its lead-in
    cues: frozenset[str]
    severity: Severity
    shape: int  # the number of the first line of this shape
    repeats: int
    last: int
    crowd: int  # grows with how many other shapes resemble this one
    known: bool  # a good run has this shape too

    @property
    def in_trace(self) -> bool:
        return not FRAMES.isdisjoint(self.cues)

    @property
    def timed(self) -> bool:
        return bool(self.lead.length or time_in(self.text))

    @property
    def folds(self) -> bool:
        """A trouble that one line and a count can stand for. A compiler's or a test's cannot."""
        if not self.severity or self.repeats < FOLD:
            return False
        return self.repeats > FLOOD or (
            self.cues.isdisjoint(("location", "test_failed")) and self.timed
        )

    def continues(self, above: "Line") -> bool:
        indented = self.in_trace or self.message.startswith((" ", "\t"))
        apart = not self.cues.isdisjoint(("passed", "library", "frame_source"))
        return indented and not apart and self.number == above.number + 1

    @property
    def superseded(self) -> bool:
        """A progress report that a later one replaces."""
        return "progress" in self.cues and self.number < self.last and not self.severity


def describe(survey: Survey) -> list[Line]:
    kept, tally, known = survey.finish(), survey.tally, survey.known
    lines: list[Line] = []
    for number, (raw, shape) in kept.items():
        text = raw.decode(errors="replace").rstrip()
        if "^[[" in text:
            text = _SPELLED_COLOUR.sub("", text)
        lead = lead_of(text)
        message = text[lead.length :]
        cues, severity = read_line(text, lead)
        if lines and _is_source_of(lines[-1], number, message):
            cues, severity = frozenset({"frame_source"}), Severity.ROUTINE
        repeats, last = tally.counts.get(shape, 1), tally.last.get(shape, number)
        crowd = survey.crowds.get(shape, UNSEEN)
        lines.append(
            Line(
                number,
                text,
                lead,
                message,
                cues,
                severity,
                shape,
                repeats,
                last,
                crowd,
                shape in known,
            )
        )
    _mark_libraries(lines)
    return lines


def plain_words(text: str) -> list[str]:
    """Without the names, paths and numbers."""
    return _PLAIN_WORD.findall(text, 0, 300)


def wording(line: Line) -> str:
    """Coarser than a shape: one complaint about many files, pods or users has one wording."""
    words = plain_words(line.message)
    return " ".join(words) if len(words) > 2 and not line.in_trace else str(line.shape)


def _mark_libraries(lines: list[Line]) -> None:
    """An installed package is a library, unless the whole application is installed too."""
    for in_trace, run in groupby(lines, attrgetter("in_trace")):
        trace = list(run) if in_trace else []
        if any("python_frame" in line.cues and "installed" not in line.cues for line in trace):
            library = False
            for line in trace:
                library = "installed" in line.cues or (library and "frame_source" in line.cues)
                if library:
                    line.cues = line.cues - {"installed"} | {"library"}


def _is_source_of(previous: Line, number: int, message: str) -> bool:
    return (
        "python_frame" in previous.cues
        and previous.number == number - 1
        and message.startswith("    ")
        and 'File "' not in message
    )
