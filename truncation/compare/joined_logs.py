"""Builds the profiles of logs, and reads several as one so that their fields line up."""

from collections.abc import Iterable, Sequence
from itertools import compress, count
from typing import NamedTuple

from truncation.findings.error_lines import ErrorFinder
from truncation.group.record_blocks import RecordBlock
from truncation.profile.profile import Profile
from truncation.profile.sample import LineSample
from truncation.profile.sampled_log import Rows, SampledLog
from truncation.records.log_reader import LogReader

_PART_BITS = 40  # each log's lines are numbered from a multiple of two to this power


def add_to_profile(profile: Profile, block: RecordBlock, finder: ErrorFinder) -> None:
    profile.add(block, compress(count(), finder.find(block)))


class JoinedFile(NamedTuple):
    """One of the joined logs."""

    profile: Profile
    rows: Rows  # the even sample of its records
    seconds: float  # from its first record to its last; 0 if it has no times

    @property
    def records(self) -> float:
        return len(self.rows) * self.profile.everything.scale


class JoinedLogs:
    """Several logs as one `SampledLog`, in which a kind, a route or a measure means one thing.

    Each keeps a sample of its own, so a short log loses nothing beside a long one. The lines of
    the first keep their numbers.
    """

    def __init__(self, profiles: Sequence[Profile], readers: Sequence[LogReader]) -> None:
        """The first of the `readers` reads them all. The others bring the names of files."""
        joined, reader = Profile(), readers[0]
        for index, profile in enumerate(profiles):
            joined.statuses += profile.statuses
            for status in profile.refusals:
                joined.refusals.setdefault(status, LineSample(0, 0))
            for key, sample in _samples_of(profile).items():
                together = _samples_of(joined)[key]
                together.total += sample.total
                together.lines |= {(index << _PART_BITS) + n: v for n, v in sample.lines.items()}
        for index, other in enumerate(readers[1:], 1):
            reader.headings |= {(index << _PART_BITS) + n: v for n, v in other.headings.items()}
        self.records = SampledLog(joined, reader)
        self._profiles = profiles
        rows = self.split(self.records.rows)
        self.parts = [
            JoinedFile(profile, own, self._seconds(own))
            for profile, own in zip(profiles, rows, strict=True)
        ]

    def split(self, rows: Iterable[int]) -> list[Rows]:
        """Returns the rows that are each log's."""
        parts: list[Rows] = [[] for _ in self._profiles]
        for row in rows:
            parts[self.records.numbers[row] >> _PART_BITS].append(row)
        return parts

    def line_of(self, row: int) -> int:
        """Returns a record's line in its own log."""
        return self.records.numbers[row] % (1 << _PART_BITS)

    def sample_of(self, part: JoinedFile, joined: LineSample) -> LineSample:
        """Returns a log's own sample of errors, warnings or a status, given the joined one."""
        key = next(key for key, one in _samples_of(self.records.profile).items() if one is joined)
        return _samples_of(part.profile).get(key) or LineSample(0, 0)

    def _seconds(self, rows: Rows) -> float:
        times = self.records.times
        return times[rows[-1]] - times[rows[0]] if rows and self.records.is_timed else 0.0


def _samples_of(profile: Profile) -> dict[str | int, LineSample]:
    names = "everything", "errors", "warnings", "rare"
    return {name: getattr(profile, name) for name in names} | dict(profile.refusals.items())
