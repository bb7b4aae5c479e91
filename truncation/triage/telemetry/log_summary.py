"""Reads a log once, and keeps its distinct errors and its profile."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

from truncation.findings.error_counts import DistinctError, ErrorCounts
from truncation.group.kinds import Words, plain_words
from truncation.profile.profile import Profile
from truncation.profile.sampled_log import SampledLog
from truncation.records.log_reader import LogReader
from truncation.records.rows import carried_forward
from truncation.triage.evidence import EvidenceFile, Quote, shortened
from truncation.triage.observations import Subject
from truncation.triage.telemetry.subjects import FileOrigin, SubjectNames, without_random_suffix

_MAX_ERRORS = 50  # kinds in one log
_MAX_COMPARED_LINES, _KIND_CHARS, _KIND_WORDS = 2_000, 200, 7
_MAX_SOURCES, _MAX_WORKLOADS = 60, 300
_MAX_STACK_LINES = 200
_PARTS = 20  # into which a log is cut, to see when an error came
_LAST_PARTS = 5  # an error among these is not over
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
        self, place: FileOrigin, data: bytes, source: str = "", numbers: Sequence[int] = ()
    ) -> None:
        """`numbers` are those of the lines in the file, if they are only some of its lines."""
        self.place, self.source, self._numbers = place, source, numbers
        self.profile = Profile()
        self._counts = counts = ErrorCounts(profile=self.profile)
        counts.feed(data)
        counts.finish()
        self.reader, self.lines = counts.reader, counts.lines
        self.period = counts.period
        self.has_format = bool(counts.reader.format_names)
        self.has_durations = "duration_ms" in counts.reader.names
        self.has_zone = bool(counts.reader.clock and counts.reader.clock.states_zone)
        distinct = [one for one in counts.errors if not _OF_KUBECTL.search(one.text)]
        self.errors = list(map(self._logged, distinct[:_MAX_ERRORS]))
        last = max(distinct, key=lambda one: (one.by_line.last, one.first), default=None)
        self.last_error = last and self._logged(last)
        self.closing_lines = (
            _plain_lines_at_end(data, self.lines - last.by_line.last) if last else 0
        )

    @cached_property
    def records(self) -> SampledLog:
        return SampledLog(self.profile, self.reader)

    @cached_property
    def messages(self) -> dict[Words, list[int]]:
        """Some lines from all over the log that are no errors, by their message's first words."""
        lines, errors = self.profile.everything.lines, self.profile.errors.lines
        numbers = sorted(lines.keys() - errors.keys())
        numbers = sorted(Random(0).sample(numbers, min(len(numbers), _MAX_COMPARED_LINES)))
        read = self.reader.read_again({n: lines[n][0] for n in numbers}, ["message"])
        kinds = defaultdict(list)
        for number, message in zip(numbers, read["message"], strict=True):
            if message:
                kinds[plain_words(message[:_KIND_CHARS])[:_KIND_WORDS]].append(number)
        return kinds

    @property
    def has_all_messages(self) -> bool:
        return self.lines <= _MAX_COMPARED_LINES and self.profile.everything.is_exact

    def times_at(self, lines: Sequence[int]) -> list[float]:
        """Returns the times of those of some sampled lines that have one, in order."""
        self.reader.rewind()
        times = self.reader.read_again({n: self.text_at(n) for n in lines}, ["time"])["time"]
        return sorted(filter(None, times))

    def subject(self, subjects: SubjectNames) -> Subject:
        """A host's log is the host's, whichever of its programs wrote a line."""
        if self._numbers and not self.place.origin:
            known = map(subjects.known, (self.source, *self.place.names()))
            return next(filter(None, known), None) or subjects.owner(FileOrigin(self.source))
        return subjects.owner(self.place, self.source)

    def text_at(self, line: int) -> str:
        """Returns a line of the profile's samples."""
        return next((one.lines[line][0] for one in self.profile.samples() if line in one.lines), "")

    def message_at(self, line: int) -> str:
        return self._message(line, self.text_at(line))

    def quote(self, line: int, text: str) -> Quote:
        number = self._numbers[line - 1] if self._numbers else line
        return Quote(self.place.path, number, shortened(text))

    def _message(self, line: int, text: str) -> str:
        columns = self.reader.read_again({line: text}, _ERROR_FIELDS)
        said = dict.fromkeys(str(columns[name][0]) for name in _ERROR_FIELDS if columns[name][0])
        return ": ".join(said) or text

    def _logged(self, error: DistinctError) -> LoggedError:
        return LoggedError(
            self._message(error.first, error.text),
            self.quote(error.first, error.text),
            error.count,
            error.began if self.has_zone else None,
            self._counts.histogram(error, _PARTS),
        )


def _plain_lines_at_end(data: bytes, count: int) -> int:
    """Returns how many of the last `count` lines are no part of a stack trace."""
    if count > _MAX_STACK_LINES:
        return count
    tail = data.removesuffix(b"\n").rsplit(b"\n", max(count, 0))[1:]
    return sum(not _OF_A_TRACE.match(line.decode(errors="replace")) for line in tail)


def summaries_of(file: EvidenceFile) -> list[LogSummary]:
    """Returns one for each source that the records name, unless the file's writer is known."""
    place = FileOrigin.of(file)
    whole = LogSummary(place, file.data)
    by_source = {} if place.has_one_writer else _lines_by_source(file, whole.reader)
    most = _MAX_SOURCES
    if len(by_source) > most and len(workloads := _by_workload(by_source)) < len(by_source):
        by_source, most = workloads, _MAX_WORKLOADS
    if len(by_source) == 1:
        (whole.source,) = by_source
    if not 1 < len(by_source) <= most:
        return [whole]
    return [
        LogSummary(
            place, "".join(f"{file.lines[n - 1]}\n" for n in numbers).encode(), name, numbers
        )
        for name, numbers in by_source.items()
    ]


def _by_workload(by_pod: dict[str, list[int]]) -> dict[str, list[int]]:
    merged = defaultdict[str, list[int]](list)
    for pod, numbers in by_pod.items():
        merged[without_random_suffix(pod)] += numbers
    return {name: sorted(numbers) for name, numbers in merged.items()}


def _lines_by_source(file: EvidenceFile, reader: LogReader) -> dict[str, list[int]]:
    if "source" not in reader.names and not reader.headings:
        return {}
    reader.rewind()
    sources = [one or None for one in reader.read(file.lines, ["source"])["source"]]
    numbers = defaultdict(list)
    for number, source in enumerate(carried_forward(sources, next(filter(None, sources), "")), 1):
        numbers[str(source)].append(number)
    return numbers
