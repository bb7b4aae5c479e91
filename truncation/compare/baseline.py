"""Compares an output with that of a good run, for the findings that open its digest."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from truncation.classify.cues import Severity
from truncation.compare.difference import Difference
from truncation.compare.outputs import ComparedOutput, compare_outputs
from truncation.records.log_format import LogFormat
from truncation.text.binary import describe_stream
from truncation.text.clean import clean_stream
from truncation.text.finding import MAX_FINDINGS, Finding, strongest
from truncation.text.newlines import normalise_newlines
from truncation.text.redactor import Redactor
from truncation.text.wording import quoted

_BUDGET_SHARE = 4  # the findings may take one part in so many
_MAX_OTHER_LINES = 20  # with more, it is no state whose values can be paired
_MAX_QUOTED_CHARS = 160
_CHANGE, _CRASH = 2.5, 3.0  # strengths


class BaselineComparison:
    """Reads the baseline first, and then the output's cleaned and masked text."""

    def __init__(self, formats: Sequence[LogFormat]) -> None:
        self._baseline = ComparedOutput(formats)
        self._output = ComparedOutput(formats, self._baseline)

    def read_baseline(self, chunks: Iterable[bytes], redactor: Redactor | None) -> Iterator[bytes]:
        """Yields the baseline, cleaned and masked, as it reads it. A binary one is empty."""
        is_binary, chunks = describe_stream(iter(chunks))
        for text in () if is_binary else clean_stream(normalise_newlines(chunks)):
            yield self._take(redactor.feed(text) if redactor else text)
        yield self._take(redactor.finish() if redactor else b"")
        self._baseline.finish()

    def _take(self, text: bytes) -> bytes:
        self._baseline.feed(text)
        return text

    def feed(self, text: bytes) -> None:
        self._output.feed(text)

    def findings(self, budget: int) -> tuple[Finding, ...]:
        """Returns the strongest, for a digest of `budget` characters."""
        self._output.finish()
        if not self._baseline.head:
            return ()
        found = _findings_in(compare_outputs(self._baseline, self._output, with_silences=False))
        worded = (replace(one, text=f"against the baseline, {one.text}") for one in found)
        return strongest(worded, budget // _BUDGET_SHARE)


def _findings_in(difference: Difference) -> list[Finding]:
    """Returns a difference as findings. A single new line is one only if it tells of a crash."""
    cited = {finding.line for finding in difference.findings}
    crashes = [
        Finding(f"{quoted(line.text, _MAX_QUOTED_CHARS)} is new", line.first, None, _CRASH)
        for line in difference.new
        if line.severity is Severity.CRITICAL and line.first not in cited
    ]
    found = [*difference.findings, *crashes[:1]]
    changes = [change for change in difference.changes if not change.is_minor]
    if len(difference.new) + len(difference.gone) > _MAX_OTHER_LINES and not found:
        return found
    if rest := changes[MAX_FINDINGS - 1 :] if changes[MAX_FINDINGS:] else []:
        text = f"{len(changes):,} values changed"
        found.append(Finding(text, rest[0].line, None, _CHANGE, is_change=False))
    return found + [Finding(c.text, c.line, None, _CHANGE, is_change=False) for c in changes]
