"""Keeps so little of one output that it can be compared with hundreds of others.

Every line is counted by its shape, natively. Reading records takes ten times as long, so that is
left to a sample.
"""

from collections import Counter
from functools import lru_cache
from itertools import compress, count, islice

from msgspec import Struct

from truncation.classify.clip import clip
from truncation.classify.cues import Severity
from truncation.classify.severity import severity_of
from truncation.findings.error_lines import ErrorFinder
from truncation.fleet.variables import versions_in, without_name
from truncation.group.blocks import MAX_LINE_BYTES, with_long_lines_clipped
from truncation.group.record_blocks import RecordBlock
from truncation.group.shapes import Shaper
from truncation.group.signatures import error_signature
from truncation.profile.sample import LineSample
from truncation.text.clean import BLOCK_BYTES, Cleaner
from truncation.text.lines import DecodedLines
from truncation.times.prefix import is_log, prefix_of

_MAX_SHAPES = 300  # after so many, only those of errors and of frequent lines are told apart
_MAX_EXTRA_SHAPES = 2_000
_MIN_LOG_LINES = 4
_SAMPLE_LINES = 9  # of a shape, for its versions
_MAX_SAMPLED_LINES = 40_000  # of all the outputs together
_MIN_SAMPLED_LINES, _MAX_SAMPLED_OF_ONE, _CHARS_A_LINE = 120, 3_000, 600

# The same lines come from target after target.
_cached_signature = lru_cache(4096)(error_signature)
cached_severity = lru_cache(4096)(severity_of)


class SignatureStats(Struct, gc=False):
    """What is known of one output's lines that share a signature."""

    first: int  # the number of the first
    severity: Severity
    with_name: str  # its signature, had the output's own name been left in
    times: int = 0
    versions: tuple[str, ...] = ()
    versions_at: int = 0


class PeerOutput(Struct):
    """The line counts of one output, by signature."""

    name: str
    lines: int
    signatures: dict[str, SignatureStats]
    text: bytes | None  # all of it, if it is short and is no log
    sample: dict[int, str]  # lines from all through it, by number
    overflowed: bool  # it had too many shapes to count the rare routine ones

    @property
    def errors(self) -> int:
        return sum(
            stats.times for stats in self.signatures.values() if stats.severity >= Severity.ERROR
        )


class PeerReader:
    """Reads one of the outputs of `peers` machines, as it arrives.

    `name` is that of the machine or pod, which is no difference wherever it stands.
    """

    def __init__(self, name: str, peers: int = 1) -> None:
        self._name = name
        size = max(_MIN_SAMPLED_LINES, min(_MAX_SAMPLED_OF_ONE, _MAX_SAMPLED_LINES // peers))
        self._sample = LineSample(size, size * _CHARS_A_LINE)
        self._cleaner, self._shaper, self._finder = Cleaner(), Shaper(), ErrorFinder()
        self._lines = 0
        self._open_line = b""
        self._text: bytes | None = None
        self._counts: Counter[bytes] = Counter()
        self._samples: dict[bytes, list[tuple[int, bytes]]] = {}
        self._overflowed = False

    def feed(self, data: bytes) -> None:
        for text in self._cleaner.feed(data):
            if text.endswith(b"\n"):
                self._add(self._open_line + text)
                self._open_line = b""
            else:
                self._open_line = clip(self._open_line + text, MAX_LINE_BYTES)

    def finish(self) -> PeerOutput:
        if rest := self._open_line + self._cleaner.finish():
            self._add(rest.removesuffix(b"\n") + b"\n")
        signatures: dict[str, SignatureStats] = {}
        for shape, sample in self._samples.items():
            self._add_stats(shape, sample, signatures)
        text = self._text if self._lines else b""
        lines = {n: line for n, (line, _) in sorted(self._sample.lines.items())}
        return PeerOutput(self._name, self._lines, signatures, text, lines, self._overflowed)

    def _add(self, text: bytes) -> None:
        shapes = self._shaper.shapes(text)
        self._counts.update(shapes)
        lines = with_long_lines_clipped(text).split(b"\n")[:-1]
        block = RecordBlock(self._lines + 1, text, lines, DecodedLines(lines), shapes, [], [])
        self._sample.add(block, range(len(shapes)))
        is_short = not self._lines and len(text) < BLOCK_BYTES // 2
        self._text = (
            text if is_short and not (len(shapes) >= _MIN_LOG_LINES and is_log(text)) else None
        )
        if fresh := len(self._counts) - len(self._samples):
            self._admit(list(islice(reversed(self._counts), fresh))[::-1], shapes, lines)
        self._lines += len(shapes)

    def _admit(self, fresh: list[bytes], shapes: list[bytes], lines: list[bytes]) -> None:
        """Takes a sample of each new shape, up to the limits, and forgets the others."""
        free = max(0, _MAX_SHAPES - len(self._samples))
        admitted, surplus = fresh[:free], fresh[free:]
        if surplus:
            self._overflowed = True
            examples = dict(zip(shapes, lines, strict=False))
            firsts, unstated = [examples[shape] for shape in surplus], [None] * len(surplus)
            error_lines = self._finder.find(
                RecordBlock(1, b"", firsts, [], surplus, unstated, unstated)
            )
            admitted += (
                shape
                for shape, error_line in zip(surplus, error_lines, strict=True)
                if error_line or self._counts[shape] >= _SAMPLE_LINES
            )
            del admitted[_MAX_SHAPES + _MAX_EXTRA_SHAPES - len(self._samples) :]
        samples: dict[bytes, list[tuple[int, bytes]]] = {shape: [] for shape in admitted}
        for index in compress(count(), map(samples.__contains__, shapes)):
            if len(sample := samples[shapes[index]]) < _SAMPLE_LINES:
                sample.append((self._lines + index + 1, lines[index]))
        self._samples |= samples
        for shape in set(surplus).difference(samples):
            self._counts.pop(shape)

    def _add_stats(
        self,
        shape: bytes,
        sample: list[tuple[int, bytes]],
        signatures: dict[str, SignatureStats],
    ) -> None:
        first, line = sample[0][0], sample[0][1].decode(errors="replace")
        if not line.strip():
            return
        nameless = without_name(line, self._name)
        signature = _cached_signature(nameless, shape)
        if (stats := signatures.get(signature)) is None:
            with_name = signature if nameless == line else _cached_signature(line, shape)
            stats = signatures[signature] = SignatureStats(first, cached_severity(line), with_name)
        stats.times += self._counts[shape]
        if not stats.versions and versions_in(line):
            stated = {versions_in(self._message(text)) for _, text in sample}
            if len(stated) == 1 or len(sample) < _SAMPLE_LINES:  # else they are data, and vary
                stats.versions_at, last = sample[-1]
                stats.versions = versions_in(self._message(last))

    def _message(self, line: bytes) -> str:
        text = line.decode(errors="replace")
        return without_name(text[prefix_of(text).length :], self._name)
