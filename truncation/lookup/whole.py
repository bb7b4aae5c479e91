"""Look-ups that read all of an output: its errors, and how it differs from another."""

from collections.abc import Callable, Iterator, Sequence

from truncation.cache import CachedOutput
from truncation.findings.differences import Difference, compare
from truncation.findings.error_counts import ErrorCounts
from truncation.lookup.derived import as_records
from truncation.lookup.ranges import Span
from truncation.lookup.view import View
from truncation.records.log_format import LogFormat
from truncation.text.lines import LineBlock
from truncation.text.redactor import Redactor


def errors_in(
    output: CachedOutput,
    redactor: Callable[[], Redactor] | None = None,
    formats: Sequence[LogFormat] = (),
) -> ErrorCounts:
    """Counts the distinct errors in a cached output."""
    counts = ErrorCounts(formats)
    counts.add_all(_blocks(output, redactor))
    if counts.reader.was_revised:
        counts = ErrorCounts(formats, counts.reader)
        counts.add_all(_blocks(output, redactor))
    return counts


def difference_between(before: CachedOutput, after: CachedOutput) -> Difference:
    """Compares two cached outputs. The result is unmasked, and so for the user's screen only."""
    return compare(_blocks(before, None), _blocks(after, None))


def _blocks(output: CachedOutput, redactor: Callable[[], Redactor] | None) -> Iterator[LineBlock]:
    output = as_records(output, redactor, always=True)
    return View(output, redactor).blocks(Span(1, output.total_lines))
