"""Compares the sampled records of peers' logs: their numbers, statuses, rates and silences."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log
from statistics import fmean, median

from truncation.classify.cues import Severity
from truncation.compare.distributions import Reference, Shift
from truncation.compare.joined_logs import JoinedLogs, add_to_profile
from truncation.compare.logs import MIN_RATE_RATIO, MIN_SECONDS
from truncation.compare.significance import Share, far_above_peers
from truncation.findings.bursts import find_burst
from truncation.findings.error_lines import ErrorFinder
from truncation.findings.log_findings import MIN_RECORDS
from truncation.fleet.differences import PeerDifference
from truncation.fleet.peer_output import PeerOutput
from truncation.group.record_blocks import RecordBlocks
from truncation.profile.event_kinds import error_kinds, other_kinds
from truncation.profile.measures import MIN_ROWS, Measure, measures_of, ratio
from truncation.profile.profile import Profile
from truncation.records.log_format import LogFormat
from truncation.text.units import format_number
from truncation.text.wording import factor, percent, span_of

_MIN_PEERS_FOR_LOW = 3  # of two, the higher is the odd one
_MIN_SPREADS = 3.0  # of the usual peers, by which an odd one stands apart
_MIN_SILENT_SECONDS = 60  # logs are not all read at one moment
_MIN_MISSING, _MIN_PAUSE_RATIO = 20, 4.0  # records, and times the others' longest pause

_Found = tuple[int, PeerDifference]  # with the index of its log


class PeerRecords:
    """The samples of many logs, read as one. Its labels hold figures, and none of their text."""

    def __init__(self, outputs: Sequence[PeerOutput], formats: Sequence[LogFormat]) -> None:
        blocks, finder, profiles = RecordBlocks(formats), ErrorFinder(), []
        for output in outputs:
            profiles.append(profile := Profile())
            blocks.total = 0
            text = "".join(f"{line}\n" for line in output.sample.values()).encode()
            for block in (*blocks.feed(text), *blocks.flush()):
                add_to_profile(profile, block, finder)
        self._outputs = outputs
        self._logs = JoinedLogs(profiles, [blocks.reader])
        self._records = self._logs.records
        self._peers = {
            index: part
            for index, part in enumerate(self._logs.parts)
            if len(part.rows) >= MIN_RECORDS and self._records.is_log
        }

    @property
    def compared(self) -> int:
        """How many of the logs have enough records, with times or requests, to be compared."""
        return len(self._peers) if len(self._peers) > 1 else 0

    def differences(self) -> Iterator[_Found]:
        if self.compared:
            for measure in measures_of(self._records):
                yield from self._shifts(measure)
            yield from self._statuses()
            if self._records.is_timed:
                yield from self._rates()
                yield from self._silences()

    def surges(self) -> dict[int, tuple[str, int]]:
        """Returns when errors surged in each log where they did, and the line of the first."""
        errors = self._logs.split(self._records.rows_of(self._records.profile.errors))
        found = {}
        for index, part in self._peers.items() if self._records.is_timed else ():
            own = set(errors[index])
            places = [place for place, row in enumerate(part.rows) if row in own]
            if (burst := find_burst(places, len(part.rows))) and burst.is_a_change:
                row = part.rows[burst.start]
                found[index] = self._time(index, row), self._line(index, row)
        return found

    def _shifts(self, measure: Measure) -> Iterator[_Found]:
        split, residuals = self._logs.split(measure.rows), measure.residuals(1)
        levels = {
            index: fmean(map(residuals.__getitem__, rows))
            for index, rows in enumerate(split)
            if len(rows) >= MIN_ROWS
        }
        if len(ranked := sorted(levels, key=levels.__getitem__)) < 2:
            return
        middle = ranked[len(ranked) // 3 : (len(ranked) + 1) // 2]
        usual = [row for index in middle for row in split[index]]
        reference = Reference(measure, usual, self._records.dimensions)
        spread = levels[middle[-1]] - levels[ranked[(len(ranked) + 3) // 8]]
        for index in sorted(set(ranked).difference(middle)):
            is_high = levels[index] >= levels[middle[-1]]
            if not is_high and len(ranked) < _MIN_PEERS_FOR_LOW:
                continue
            shift = reference.shift_in(split[index], +1 if is_high else -1)
            if shift and abs(shift.change) >= _MIN_SPREADS * spread:
                yield index, self._describe(index, shift, reference)

    def _describe(self, index: int, shift: Shift, reference: Reference) -> PeerDifference:
        measure, direction = shift.measure, "higher" if shift.change > 0 else "lower"
        name = measure.name if re.fullmatch(r"[A-Za-z_. ()-]{1,50}", measure.name) else "a number"
        own, usual = (measure.spell(rows) for rows in (shift.rows, shift.usual))
        label = f"has {name} {factor(ratio(shift.change))} {direction}"
        if shift.tail:
            label += f" in {percent(shift.tail[1])} of its records"
        elif shift.where.terms:
            label += f" for one {shift.where.terms[0][0].label or 'kind of record'}"
        if shift.span:
            label += f" from {self._time(index, shift.span[0])}"
            label += f" to {self._time(index, end)}" if (end := shift.span[1]) else ""
        label += f" (median {own}; usual: {usual}), as in"
        line = self._line(index, reference.typical_row(shift))
        return PeerDifference(("measure", name, direction), label, Severity.WARNING, line)

    def _statuses(self) -> Iterator[_Found]:
        """Yields the statuses of failure. Not every format shows them in a line's shape."""
        for kind in (*error_kinds(self._records), *other_kinds(self._records)):
            if kind.noun:
                continue
            rows = self._logs.split(kind.rows)
            shares = {at: Share(len(rows[at]), len(part.rows)) for at, part in self._peers.items()}
            usual = percent(median(share.rate for share in shares.values()))
            is_error = kind.sample is self._records.profile.errors
            for index in far_above_peers(shares):
                label = f"has {kind.name} in {percent(shares[index].rate)} of its records"
                yield (
                    index,
                    PeerDifference(
                        ("status", kind.name),
                        f"{label} (usual: {usual}), like",
                        Severity.ERROR if is_error else Severity.WARNING,
                        self._line(index, rows[index][0]),
                    ),
                )

    def _rates(self) -> Iterator[_Found]:
        shares = {
            index: Share(self._count(index), part.seconds)
            for index, part in self._peers.items()
            if part.seconds >= MIN_SECONDS
        }
        if len(ranked := sorted(shares.values(), key=lambda share: share.rate)) < 2:
            return
        usual = ranked[(len(ranked) - 1) // 2]
        quartiles = ranked[len(ranked) // 4].rate, ranked[-1 - len(ranked) // 4].rate
        spread = min(log(usual.rate / quartiles[0]), log(quartiles[1] / usual.rate))
        least = max(MIN_RATE_RATIO, ratio(_MIN_SPREADS * spread))
        for index, own in shares.items():
            if own.exceeds(usual, least) or usual.exceeds(own, least):
                rates = (format_number(share.rate * 60) for share in (own, usual))
                label = "logs {} records a minute (usual: {})".format(*rates)
                identity = "volume", str(own.rate > usual.rate)
                yield index, PeerDifference(identity, label, Severity.WARNING)

    def _silences(self) -> Iterator[_Found]:
        times = self._records.times
        end = sorted(times[part.rows[-1]] for part in self._peers.values())[len(self._peers) // 2]
        pauses = {  # the longest of each, with the rows on both sides
            index: max((times[b] - times[a], a, b) for a, b in pairwise(part.rows))
            for index, part in self._peers.items()
        }
        usual = sorted(pause[0] for pause in pauses.values())[(len(pauses) - 1) // 2]
        for index, part in self._peers.items():
            (longest, before, after), last = pauses[index], part.rows[-1]
            pace = (part.seconds - longest) / len(part.rows)
            least = max(_MIN_SILENT_SECONDS, _MIN_PAUSE_RATIO * usual, _MIN_MISSING * pace)
            if (quiet := end - times[last]) >= least:
                label = f"stopped at {self._records.spell(last)}, {span_of(quiet)} before the rest"
                row, identity = last, "stopped"
            elif longest >= least:
                label = f"was silent from {self._time(index, before)} to {self._time(index, after)}"
                row, identity = before, "paused"
            else:
                continue
            line = self._line(index, row)
            yield index, PeerDifference((identity, ""), f"{label}, after", Severity.WARNING, line)

    def _count(self, index: int) -> float:
        output = self._outputs[index]
        return self._logs.parts[index].records * output.lines / len(output.sample)

    def _time(self, index: int, row: int) -> str:
        output = self._outputs[index]
        if not self._records.is_timed:
            return f"line {self._line(index, row)}"
        return ("about " if len(output.sample) < output.lines else "") + self._records.spell(row)

    def _line(self, index: int, row: int) -> int:
        return list(self._outputs[index].sample)[self._logs.line_of(row) - 1]
