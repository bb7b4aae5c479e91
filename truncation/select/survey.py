"""Reads a whole output once: counts every line by shape, and keeps those that may be shown.

Work on every line is native. Python touches a line only when its shape is new.
"""

import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count

from truncation.classify.clip import clip
from truncation.classify.cues import Severity
from truncation.classify.failure_cues import ALARMING_WORDS, GRAVE_WORDS
from truncation.classify.severity import severity_of
from truncation.group.blocks import MAX_LINE_BYTES
from truncation.group.record_blocks import RecordBlock, RecordBlocks
from truncation.group.shapes import ShapeCounts
from truncation.profile.profile import Profile
from truncation.records.levels import ERROR, FATAL, RANKS, WARNING
from truncation.records.log_format import LogFormat
from truncation.select.candidates import MAX_RARE_LINES, Candidates, LineRun, SimilarityCounts
from truncation.text.clean import clean_stream
from truncation.text.scanning import Scanner, matched_lines

_MIN_TAIL_LINES = 700
_MAX_ERROR_SHAPES = 5_000
MAX_ERROR_BYTES = 400  # kept of an error's latest line
_MAX_BASELINE_SHAPES = 300_000
_CLASSIFY_QUOTA, _CLASSIFY_QUOTA_PER_BLOCK = 2_500, 6  # lines that may be classified
_MAX_UNIQUE_LINES = 2_000  # with more than this, rarity singles nothing out
_LONG_OUTPUT_LINES = 20_000  # past this, each block adds fewer rare lines
_SELDOM, _MAX_RARE_A_BLOCK = 500, 20  # a shape is rare below one line in so many
_SAMPLE_SHAPES = 60  # of a block's new shapes, once there are too many unique lines


class Survey:
    """The counts and the candidate lines of one output, gathered as it arrives."""

    def __init__(
        self, budget: int, baseline: frozenset[int] = frozenset(), formats: Sequence[LogFormat] = ()
    ) -> None:
        """Starts a survey that keeps enough of each end to fill `budget` characters."""
        self.total = 0
        self.shape_counts = ShapeCounts()
        self.errors: dict[int, bytes] = {}  # each error's shape, and its latest line
        self._first_error = 0
        self.exact = True  # every error is in `errors`
        self.counts_all = True  # every error is in the profile
        self.in_baseline: set[int] = set()  # shapes that the baseline has too
        self.commonness: dict[int, int] = {}  # for each candidate, once the survey is finished
        self.levels: dict[int, str] = {}  # of the alarms' shapes, where their format states one
        self.records = RecordBlocks(formats)
        self.profile = Profile()
        self._baseline = baseline
        self._budget = budget
        self._scanners = Scanner(GRAVE_WORDS), Scanner(ALARMING_WORDS)
        self._quota = _CLASSIFY_QUOTA
        self._unique_lines = 0
        self._similarity = SimilarityCounts()
        self._candidates = Candidates(self._similarity)
        self._blocks_per_end = 2 + budget // 50_000
        self._head: list[LineRun] = []
        self._tail: deque[LineRun] = deque(maxlen=self._blocks_per_end)

    def feed(self, text: bytes) -> None:
        for block in self.records.feed(text):
            self._add(block)

    def finish(self) -> None:
        for block in self.records.flush():
            self._add(block)

    def kept_lines(self, cited: Iterable[int] = ()) -> dict[int, tuple[bytes, int]]:
        """Returns the lines worth ranking, by number and in order, each with its shape id.

        `cited` are lines of the profile that must be among them.
        """
        self._prune()
        self.commonness = {one.number: self._similarity.commonness(one) for one in self._candidates}
        forward = chain.from_iterable(part.lines for part in self._head)
        head = _max_lines_shown(forward, self._budget)
        backward = chain.from_iterable(reversed(part.lines) for part in reversed(self._tail))
        tail = max(_MIN_TAIL_LINES, _max_lines_shown(backward, self._budget))
        kept: dict[int, tuple[bytes, int]] = {}
        for run in chain(
            (part.between(1, head) for part in self._head),
            (part.between(self.total - tail + 1, self.total) for part in self._tail),
            self._candidates.line_runs(),
        ):
            kept |= run.by_number()
        for number in set(cited) - {0, *kept}:
            text, shape = next(
                one.lines[number] for one in self.profile.samples() if number in one.lines
            )
            line = clip(text.encode(errors="replace"), MAX_LINE_BYTES)
            kept[number] = line, self.shape_counts.id_of(shape) or number
        return dict(sorted(kept.items()))

    def _add(self, records: RecordBlock) -> None:
        start, lines, shapes = records.start, records.lines, records.shapes
        shape_ids, new = self.shape_counts.add(shapes, start)
        block = LineRun(start, lines, shape_ids)
        self.total += len(lines)
        self._tail.append(block)
        if len(self._head) < self._blocks_per_end:
            self._head.append(block)
        if self._baseline:
            self.in_baseline.update(
                shape_id for shape_id in new if hash(shapes[shape_id - start]) in self._baseline
            )
            new = [shape_id for shape_id in new if shape_id not in self.in_baseline]
        self._candidates.start_block(block)
        self._quota += _CLASSIFY_QUOTA_PER_BLOCK
        if self._unique_lines > _MAX_UNIQUE_LINES and len(new) > 2 * _SAMPLE_SHAPES:
            new = self._alarms_and_sample(new, records)
        if new:
            self._add_candidates(new, records)
        self._add_to_profile(records, shape_ids)
        if self._candidates.full:
            self._prune()
        if self.shape_counts.full:
            self.shape_counts.forget_rare({*(one.number for one in self._candidates), *self.errors})
            self.in_baseline.intersection_update(self.shape_counts.counts)

    def _add_to_profile(self, records: RecordBlock, shape_ids: list[int]) -> None:
        counts, last, distinct = self.shape_counts.counts, self.shape_counts.last, set(shape_ids)
        errors = set(compress(count(), map((ERROR, FATAL).__contains__, records.levels)))
        if worded := self.errors.keys() & distinct:
            errors.update(compress(count(), map(worded.__contains__, shape_ids)))
        for shape_id in worded:
            self.errors[shape_id] = records.lines[last[shape_id] - records.start][:MAX_ERROR_BYTES]
        seldom = range(3, self.total // _SELDOM) if not self.profile.everything.is_exact else ()
        rare = (
            [last[one] - records.start for one in distinct if counts[one] in seldom]
            if seldom
            else []
        )
        self.profile.add(records, sorted(errors), sorted(rare[:_MAX_RARE_A_BLOCK]))

    def _alarms_and_sample(self, numbers: list[int], records: RecordBlock) -> list[int]:
        """Returns the lines worth comparing where any may be new: the alarming, and a sample."""
        indexes = {
            *self._alarming(numbers, records, sys.maxsize),
            *range(0, len(numbers), len(numbers) // _SAMPLE_SHAPES),
        }
        return [numbers[index] for index in sorted(indexes)]

    def _add_candidates(self, numbers: list[int], records: RecordBlock) -> None:
        lines = [records.lines[number - records.start] for number in numbers]
        shapes = [records.shapes[number - records.start] for number in numbers]
        punctuations, first_halves, commonness = self._similarity.add(lines, shapes)
        self._unique_lines += commonness.count(1)
        rarest = sorted(range(len(lines)), key=commonness.__getitem__)
        classified = self._classify([numbers[n] for n in rarest], records)
        severities = {rarest[n]: found for n, found in classified}
        share = MAX_RARE_LINES if self.total < _LONG_OUTPUT_LINES else MAX_RARE_LINES // 20
        for index in sorted({*severities, *rarest[:share]}):
            number, severity = numbers[index], severities.get(index, Severity.ROUTINE)
            self._candidates.add(number, severity, punctuations[index], first_halves[index])
            if severity >= Severity.ERROR:
                self._note_error(number, lines[index])

    def _classify(self, numbers: list[int], records: RecordBlock) -> Iterator[tuple[int, Severity]]:
        """Yields the index and severity of each alarm. In a flood, the worst use up the quota."""
        alarming = self._alarming(numbers, records, 4 * self._quota)  # words, and so fewer lines
        chosen = alarming[: self._quota]
        self._quota -= len(chosen)
        self.exact &= len(chosen) == len(alarming)
        unread = (
            records.levels[numbers[index] - records.start] for index in alarming[len(chosen) :]
        )
        self.counts_all &= all(unread)
        for index in chosen:
            offset = numbers[index] - records.start
            level = records.levels[offset]
            if severity := severity_of(records.lines[offset].decode(errors="replace"), level):
                if level and len(self.levels) < 2 * _MAX_ERROR_SHAPES:
                    self.levels[numbers[index]] = level
                yield index, severity

    def _alarming(self, numbers: list[int], records: RecordBlock, limit: int) -> list[int]:
        """Returns the indexes of the lines with grave words or levels, then with milder ones."""
        text = b"".join(records.lines[number - records.start] + b"\n" for number in numbers)
        ranks = [RANKS[records.levels[number - records.start]] for number in numbers]
        indexes: dict[int, None] = {}
        for scanner, least in zip(self._scanners, (FATAL, WARNING), strict=True):
            ends = scanner.ends(text, limit)
            self.exact &= len(ends) < limit
            self.counts_all &= len(ends) < limit or min(ranks) >= 0
            indexes |= dict.fromkeys(matched_lines(text, ends))
            indexes |= {index: None for index, rank in enumerate(ranks) if rank >= RANKS[least]}
        return list(indexes)

    def _note_error(self, number: int, line: bytes) -> None:
        self._first_error = self._first_error or number
        if len(self.errors) < _MAX_ERROR_SHAPES:
            self.errors[number] = line
        else:
            self.exact = False
            self.counts_all &= number in self.levels

    def _prune(self) -> None:
        self._candidates.prune(self.shape_counts.counts, self._first_error)


def baseline_shapes(chunks: Iterable[bytes], formats: Sequence[LogFormat]) -> frozenset[int]:
    """Returns the hashes of the shapes in a good run's output."""
    blocks = RecordBlocks(formats)
    hashes: set[int] = set()
    for text in clean_stream(chunks):
        for block in blocks.feed(text):
            hashes.update(map(hash, block.shapes))
        if len(hashes) > _MAX_BASELINE_SHAPES:
            break
    for block in blocks.flush():
        hashes.update(map(hash, block.shapes))
    return frozenset(hashes)


def _max_lines_shown(lines: Iterable[bytes], budget: int) -> int:
    """Returns how many of these lines could fit in the budget, at the very most."""
    taken = 0
    for line in lines:
        if budget <= 0:
            break
        taken += 1
        budget -= min(len(line), 200) + 4
    return taken
