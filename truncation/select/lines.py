"""Describes the lines that a survey kept: their cues, severity, counts and kind."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, groupby, pairwise
from operator import attrgetter

from msgspec import Struct

from truncation.classify.cues import Severity
from truncation.classify.severity import classify_line
from truncation.group.kinds import (
    Kind,
    Words,
    outliers,
    package_of,
    plain_words,
    words_without_names,
)
from truncation.group.shapes import Shaper, codes_in
from truncation.records.layout import HTTP_STATUS
from truncation.select.survey import MAX_ERROR_BYTES, Survey
from truncation.times.prefix import LinePrefix, prefix_of, time_in

FRAMES = frozenset({"frame", "python_frame", "frame_source"})
MIN_REPEATS = 4  # so many lines of one shape are repeats
FLOOD_LINES = 50  # more lines than this of one shape or kind are a flood
MAX_COMMONNESS = 1 << 62  # of a shape that the survey did not keep as a candidate

_SPELLED_COLOUR = re.compile(r"\^\[\[[\d;]*m")  # as `gh run view --log` prints them
_FILE_ALONE = re.compile(r"\s+(?:at )?\S+\.(?:go|rs):\d")
_CLASS_NAME = re.compile(r"(?:\w+\.)*[A-Z][a-z]\w+(?:: |$)")
_MIN_FLOOD_SHAPES = 10
_TEST_LOG = re.compile(r" +\w+_test\.go:\d+: ")


class Line(Struct, gc=False):
    """One line of the output, with all that is known about it."""

    number: int
    text: str
    prefix: LinePrefix
    message: str  # the text after its prefix
    cues: frozenset[str]
    severity: Severity
    shape: int  # the number of the first line of this shape
    repeats: int  # how many lines have this shape
    last: int  # the number of the last of them
    commonness: int  # grows with how many other shapes resemble this one
    in_baseline: bool  # a good run has this shape too
    status: int | None = None  # of the request that it logs
    words: str = ""  # its plain words, or its shape id if it has too few
    kind: Kind = Kind([], 1, 0, 0)  # until all the lines are known

    @property
    def in_trace(self) -> bool:
        return not FRAMES.isdisjoint(self.cues)

    @property
    def timed(self) -> bool:
        return bool(self.prefix.clock or time_in(self.text))

    @property
    def is_foldable(self) -> bool:
        """Whether one line and a count can stand for this alarm. A compiler's or test's cannot."""
        if not self.severity or self.repeats < MIN_REPEATS:
            return False
        return self.repeats > FLOOD_LINES or (
            self.cues.isdisjoint(("location", "test_failed")) and self.timed
        )

    @property
    def in_flood(self) -> bool:
        """Whether its kind floods the output under many names, so that a few examples will do."""
        if len(self.kind.shapes) < _MIN_FLOOD_SHAPES or self.kind.count <= FLOOD_LINES:
            return False
        if not self.severity:
            return self.is_background
        return self.severity == Severity.WARNING or (
            self.kind.count > 4 * FLOOD_LINES and self.timed
        )

    @property
    def is_background(self) -> bool:
        """Whether it is just one more request served, file built or test passed."""
        if self.severity or self.kind.count <= FLOOD_LINES or self.in_trace:
            return False
        usual = not self.cues.isdisjoint(("passed", "chore", "progress", "level_info"))
        return usual or (bool(self.message[:1].strip()) and self.timed)

    def continues(self, above: "Line") -> bool:
        """Whether it is an indented continuation of the line directly above."""
        indented = self.in_trace or self.message.startswith((" ", "\t"))
        apart = not self.cues.isdisjoint(("passed", "library", "frame_source"))
        return indented and not apart and self.number == above.number + 1

    @property
    def superseded(self) -> bool:
        """Whether it is a progress report that a later one replaces."""
        return "progress" in self.cues and self.number < self.last and not self.severity


def describe_lines(survey: Survey, cited: Iterable[int] = ()) -> list[Line]:
    """Returns the lines that a finished survey kept, and those that are `cited`, in order."""
    lines: list[Line] = []
    kept_lines = survey.kept_lines(cited)
    texts = {number: raw.decode(errors="replace") for number, (raw, _) in kept_lines.items()}
    records = survey.records.reader.read_again(texts, ("level", HTTP_STATUS))
    stated = zip(kept_lines.items(), records["level"], records[HTTP_STATUS], strict=True)
    for (number, (raw, shape)), level, status in stated:
        line = _describe_line(survey, number, raw, shape, level)
        line.status = status
        if lines and _is_source_of(lines[-1], line):
            line.cues, line.severity = frozenset({"frame_source"}), Severity.ROUTINE
        elif lines and _is_raised_from(lines[-1], line):
            line.cues, line.severity = line.cues | {"exception"}, max(line.severity, Severity.ERROR)
        lines.append(line)
    _mark_libraries(lines)
    _excuse_passing_tests(lines)
    kept = {line.shape for line in lines}
    others = [
        _describe_line(survey, survey.shape_counts.last[shape], latest, shape)
        for shape, latest in survey.errors.items()
        if shape not in kept
    ]
    _sort_into_kinds([*lines, *others])
    return sorted([*lines, *_dropped_errors(others, lines)], key=attrgetter("number"))


def _dropped_errors(errors: list[Line], lines: list[Line]) -> list[Line]:
    """Returns logged errors that the survey dropped in a flood, though each is its own kind."""
    kinds = {line.kind for line in lines}
    whole = (
        line for line in errors if line.timed and len(line.text.encode()) < MAX_ERROR_BYTES - 20
    )
    lost = {line.kind: line for line in whole if line.kind not in kinds}
    return list(lost.values()) if len(lost) <= FLOOD_LINES else []


def _describe_line(
    survey: Survey, number: int, raw: bytes, shape: int, level: str | None = None
) -> Line:
    text = raw.decode(errors="replace").rstrip()
    if "^[[" in text:
        text = _SPELLED_COLOUR.sub("", text)
    prefix, shape_counts = prefix_of(text), survey.shape_counts
    return Line(
        number,
        text,
        prefix,
        text[prefix.length :],
        *classify_line(text, prefix, level or survey.levels.get(shape)),
        shape=shape,
        repeats=shape_counts.counts.get(shape, 1),
        last=shape_counts.last.get(shape, number),
        commonness=survey.commonness.get(shape, MAX_COMMONNESS),
        in_baseline=shape in survey.in_baseline,
    )


def _sort_into_kinds(lines: list[Line]) -> None:
    for line in lines:
        words = () if line.in_trace else plain_words(line.message)
        line.words = " ".join(words) if len(words) > 2 else str(line.shape)
    firsts = list({line.shape: line for line in reversed(lines)}.values())
    messages = [line.message[:300] for line in firsts]
    shapes = Shaper().shapes("".join(f"{message}\n" for message in messages).encode())
    groups = defaultdict(list)
    for line, words, shape in zip(firsts, words_without_names(messages), shapes, strict=True):
        groups[_kind_key(line, words), line.severity, line.status or codes_in(shape)].append(line)
    kinds: dict[int, Kind] = {}
    for group in chain.from_iterable(map(_split_off_outliers, groups.values())):
        shape_ids = [line.shape for line in group]
        count, last = sum(line.repeats for line in group), max(line.last for line in group)
        kinds |= dict.fromkeys(shape_ids, Kind(shape_ids, count, min(shape_ids), last))
    for line in lines:
        line.kind = kinds[line.shape]


def _kind_key(line: Line, words: Words) -> object:
    if "passed" in line.cues:
        return "passed"
    if line.in_trace:
        return package_of(line.message) or line.shape
    return words if len(words) > (2 if line.severity else 0) else line.shape


def _split_off_outliers(group: list[Line]) -> list[list[Line]]:
    if not group[0].severity or len(group) < _MIN_FLOOD_SHAPES:
        return [group]
    unusual = outliers({line.message: line.repeats for line in group})
    apart = [line for line in group if line.message in unusual]
    return list(filter(None, [[line for line in group if line.message not in unusual], apart]))


def _excuse_passing_tests(lines: list[Line]) -> None:
    """Marks as routine what a Go test logs on its way to passing."""
    passing = 0
    for line in reversed(lines):
        if line.message.startswith("--- PASS"):
            passing = line.number
        elif line.number == passing - 1 and _TEST_LOG.match(line.message):
            passing, line.cues, line.severity = line.number, frozenset({"passed"}), Severity.ROUTINE


def _mark_libraries(lines: list[Line]) -> None:
    """Marks frames in installed packages as library code, unless the application is one too."""
    for in_trace, run in groupby(lines, attrgetter("in_trace")):
        trace = list(run) if in_trace else []
        files = [line for line in trace if "python_frame" in line.cues and '"<' not in line.message]
        if any("installed" not in line.cues for line in files):
            library = False
            for line in trace:
                library = "installed" in line.cues or (library and "frame_source" in line.cues)
                if library:
                    line.cues = line.cues - {"installed"} | {"library"}
        for call, location in pairwise(trace):  # Go and Rust give a frame's file a line of its own
            if "library" in location.cues and _FILE_ALONE.match(location.message):
                call.cues |= {"library"} if "location" not in call.cues else set()


def _is_raised_from(previous: Line, line: Line) -> bool:
    """Whether the line is the exception that ends a Python trace, whatever that is called."""
    follows = "frame_source" in previous.cues and previous.number == line.number - 1
    return follows and bool(_CLASS_NAME.match(line.message))


def _is_source_of(previous: Line, line: Line) -> bool:
    marks = "frame_source" in previous.cues and not line.message.strip(" ~^")
    return (
        ("python_frame" in previous.cues or marks)
        and previous.number == line.number - 1
        and line.message.startswith("    ")
        and 'File "' not in line.message
    )
