"""Reads an output that may hold several files, each with formats and clocks of its own."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence

from truncation.records.columns import Assembly, filled
from truncation.records.log_format import LogFormat
from truncation.records.parsers.base import Columns
from truncation.records.reader import LevelSources, RecordReader
from truncation.records.roles import ROLES
from truncation.text.sections import HEADING
from truncation.times.clock import Clock
from truncation.times.zones import local_zone_name

FILE = "file"
_MAX_READERS = 200
_MAX_HEADINGS = 100_000
_ROTATION = re.compile(
    r"(?:\.\d{1,3}|[-_.]\d{8,10}|[-_.]\d{4}-\d\d-\d\d)?(?:\.(?:gz|bz2|xz|zst))?$"
)
_HEADING = re.compile(HEADING.pattern.decode(), re.MULTILINE)


def without_rotation(name: str) -> str:
    """Returns `app.log` for `app.log.2.gz` and `app.log-20310314`."""
    return _ROTATION.sub("", name, count=1)


class LogReader:
    """Gives the columns of `RecordReader`, and `file`. A `==> name <==` line starts a new file."""

    def __init__(
        self, name: str = "", formats: Sequence[LogFormat] = (), *, reads_free_text: bool = True
    ) -> None:
        self.headings: dict[int, str] = {}  # the name of each file, by the line of its heading
        self._formats, self._reads_free_text = formats, reads_free_text
        self._first_name = self._name = name
        self._readers: dict[str, RecordReader] = {}

    @property
    def names(self) -> list[str]:
        found = dict.fromkeys(name for one in self._readers.values() for name in one.names)
        return [*filter(found.__contains__, ROLES), *(name for name in found if name not in ROLES)]

    @property
    def format_names(self) -> list[str]:
        return list(dict.fromkeys(n for one in self._readers.values() for n in one.format_names))

    @property
    def clocks(self) -> list[Clock]:
        return [clock for reader in self._readers.values() for clock in reader.clocks]

    @property
    def clock(self) -> Clock | None:
        """The clock by which times are shown."""
        return next(iter(self.clocks), None)

    @property
    def time_notes(self) -> list[str]:
        """What had to be assumed in reading the times."""
        notes = [note for clock in self.clocks for note in clock.notes]
        walls = [clock for clock in self.clocks if clock.form.kind != "uptime"]
        if len({clock.states_zone for clock in walls}) > 1:
            notes.append(f"times with no zone are read as {local_zone_name()}")
        return list(dict.fromkeys(notes))

    @property
    def unit_notes(self) -> list[str]:
        return list(dict.fromkeys(n for one in self._readers.values() for n in one.unit_notes))

    @property
    def level_sources(self) -> LevelSources:
        """Those of the current file."""
        return self._reader().level_sources

    @property
    def was_revised(self) -> bool:
        """Whether a later date showed that earlier ones were misread. If so, `rewind`."""
        return any(clock.was_revised for clock in self.clocks)

    def rewind(self) -> None:
        self._name = self._first_name
        for clock in self.clocks:
            clock.rewind()

    def begin(self, name: str) -> None:
        """Says that the next lines are those of another file."""
        self._name = name

    def learn(self, lines: Sequence[str]) -> None:
        """Looks closely at lines of the current file for formats and fields."""
        self._reader().learn(lines)

    def learn_fields(self, lines: Sequence[str]) -> None:
        self._reader().learn_fields(lines)

    def read(self, lines: Sequence[str], wanted: Collection[str], number: int = 1) -> Columns:
        """Returns the wanted columns for the next lines. `number` is that of the first."""
        return self._read(lines, wanted, self._files_in(lines, number))

    def read_again(self, numbered: Mapping[int, str], wanted: Collection[str]) -> Columns:
        """Returns the wanted columns for some lines that have been read, given in their order."""
        current = self._name
        try:
            return self._read(list(numbered.values()), wanted, self._files_among(list(numbered)))
        finally:
            self._name = current

    def _read(
        self, lines: Sequence[str], wanted: Collection[str], runs: Iterator[tuple[int, int]]
    ) -> Columns:
        assembly = Assembly(lines)
        for start, end in runs:
            part = self._reader().read(lines[start:end], wanted)
            names = [self._name] * (end - start)
            if "source" in wanted:
                part["source"] = filled(part["source"], names)
            if FILE in wanted:
                part[FILE] = names
            assembly.put(part, range(start, end))
        return {name: assembly.columns.get(name) or [None] * len(lines) for name in wanted}

    def _files_in(self, lines: Sequence[str], number: int) -> Iterator[tuple[int, int]]:
        """Yields the runs of lines between headings, with each one's file as the current one."""
        start = 0
        if ">" in (text := "".join(lines)) and "==> " in text:  # one character is far quicker
            for place, line in enumerate(lines):
                if line[:4] == "==> " and (heading := _HEADING.match(line)):
                    if place > start:
                        yield start, place
                    start, self._name = place + 1, heading[1]
                    if len(self.headings) < _MAX_HEADINGS:
                        self.headings[number + place] = self._name
        if start < len(lines):
            yield start, len(lines)

    def _files_among(self, numbers: list[int]) -> Iterator[tuple[int, int]]:
        """The same for lines that are known by their numbers."""
        start, self._name = 0, self._first_name
        for heading, name in self.headings.items():
            if start < (end := bisect_left(numbers, heading, start)):
                yield start, end
            start, self._name = bisect_right(numbers, heading, start), name
        if start < len(numbers):
            yield start, len(numbers)

    def _reader(self) -> RecordReader:
        """The rotated files of one log share a reader, and so a reading of their dates."""
        key = without_rotation(self._name)
        if key not in self._readers:
            if len(self._readers) >= _MAX_READERS:
                del self._readers[list(self._readers)[-1]]
            self._readers[key] = RecordReader(self._formats, reads_free_text=self._reads_free_text)
        return self._readers[key]
