"""Reads a log once, and keeps its distinct errors and its profile."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from truncation.findings.error_counts import DistinctError, ErrorCounts
from truncation.group.kinds import Words, plain_words
from truncation.profile.profile import Profile
from truncation.profile.sampled_log import SampledLog
from truncation.records.log_reader import LogReader
from truncation.records.rows import carried_forward
from truncation.triage.evidence import EvidenceFile, Quote, shortened
from truncation.triage.observations import Subject
from truncation.triage.telemetry.subjects import Directory, Place

_MAX_ERRORS = 50  # kinds in one log
_MAX_SOURCES = 60
_HEAD_BYTES, _HEAD_LINES = 100_000, 200
_PARTS = 20  # into which a log is cut, to see when an error came
_LAST_PARTS = 5  # an error among these is not over
_MAX_CLOSING_LINES = 3  # that a program prints between its last error and its end
_ERROR_FIELDS = "message", "error", "err", "exception"
_OF_KUBECTL = re.compile(  # its own complaints, which are saved in place of a log
    r"Error from server \(|Defaulted container |unable to retrieve container|is not valid for pod"
)
_OF_A_TRACE = re.compile(
    r"^(?:\S+Z |\S+[+-]\d\d:\d\d )?"
    r"(?:\s|$|at |\.\.\. \d|goroutine \d|created by |[\w./*()-]+\(.*\)$)"
)


class LoggedError(NamedTuple):
    """One kind of error in one log."""

    message: str
    quote: Quote
    times: int
    since: float | None
    parts: Sequence[int]  # its count in equal parts of the log

    @property
    def kind(self) -> Words:
        """What it shares with the same error about another id, host or service."""
        return plain_words(self.message)

    @property
    def is_ongoing(self) -> bool:
        return any(self.parts[-max(1, len(self.parts) * _LAST_PARTS // _PARTS) :])


class LogSummary:
    """What one source has written to one file."""

    def __init__(
        self, place: Place, data: bytes, source: str = "", numbers: Sequence[int] = ()
    ) -> None:
        """`numbers` are those of the lines in the file, if they are only some of its lines."""
        self.place, self.source, self._numbers = place, source, numbers
        self.profile = Profile()
        self._counts = counts = ErrorCounts(profile=self.profile)
        counts.feed(data)
        counts.finish()
        self.lines = counts.lines
        self.period = counts.period
        self.has_format = bool(counts.reader.format_names)
        self.has_durations = "duration_ms" in counts.reader.names
        self.has_zone = bool(counts.reader.clock and counts.reader.clock.states_zone)
        distinct = [one for one in counts.errors if not _OF_KUBECTL.search(one.text)]
        self.errors = list(map(self._logged, distinct[:_MAX_ERRORS]))
        self.last_error = self._last_error(data, distinct)

    @cached_property
    def records(self) -> SampledLog:
        return SampledLog(self.profile, self._counts.reader)

    def subject(self, directory: Directory) -> Subject:
        """A host's log is the host's, whichever of its programs wrote a line."""
        if self._numbers and not self.place.origin:
            return directory.known(self.source) or directory.owner(Place(self.source))
        return directory.owner(self.place, self.source)

    def text_at(self, line: int) -> str:
        """Returns a line of the profile's samples."""
        return next((one.lines[line][0] for one in self.profile.samples() if line in one.lines), "")

    def quote(self, line: int, text: str) -> Quote:
        number = self._numbers[line - 1] if self._numbers else line
        return Quote(self.place.path, number, shortened(text))

    def _logged(self, error: DistinctError) -> LoggedError:
        columns = self._counts.reader.read_again({error.first: error.text}, _ERROR_FIELDS)
        said = dict.fromkeys(str(columns[name][0]) for name in _ERROR_FIELDS if columns[name][0])
        return LoggedError(
            ": ".join(said) or error.text,
            self.quote(error.first, error.text),
            error.count,
            error.began if self.has_zone else None,
            self._counts.histogram(error, _PARTS),
        )

    def _last_error(self, data: bytes, distinct: list[DistinctError]) -> LoggedError | None:
        """Returns the error that the log ends in, with at most a stack and a few lines after it."""
        if not distinct:
            return None
        last = max(distinct, key=lambda one: (one.by_line.last, one.first))
        after = min(self.lines - last.by_line.last, _HEAD_LINES)
        tail = data.removesuffix(b"\n").rsplit(b"\n", after)[1:]
        closing = sum(not _OF_A_TRACE.match(line.decode(errors="replace")) for line in tail)
        return self._logged(last) if closing <= _MAX_CLOSING_LINES else None


def summaries_of(file: EvidenceFile) -> Iterator[LogSummary]:
    """Yields one for each source that the records name, unless the file's own is known."""
    place = Place.of(file)
    by_source = {} if place.has_one_writer else _lines_by_source(file)
    if not 1 < len(by_source) <= _MAX_SOURCES:
        yield LogSummary(place, file.data, next(iter(by_source)) if len(by_source) == 1 else "")
        return
    for source, numbers in by_source.items():
        text = "".join(f"{file.lines[number - 1]}\n" for number in numbers)
        yield LogSummary(place, text.encode(), source, numbers)


def _lines_by_source(file: EvidenceFile) -> dict[str, list[int]]:
    reader = LogReader(reads_free_text=False)
    head = file.data[:_HEAD_BYTES].decode(errors="replace").split("\n")[:_HEAD_LINES]
    if not any(reader.read(head, ["source"])["source"]):
        return {}
    reader.rewind()
    sources = [one or None for one in reader.read(file.lines, ["source"])["source"]]
    numbers = defaultdict(list)
    for number, source in enumerate(carried_forward(sources, next(filter(None, sources), "")), 1):
        numbers[str(source)].append(number)
    return numbers
