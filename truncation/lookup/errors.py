"""Counts the errors in all of a cached output."""

from collections.abc import Callable, Iterator, Sequence

from truncation.cache import CachedOutput
from truncation.findings.error_counts import ErrorCounts
from truncation.lookup.derived import as_records
from truncation.lookup.ranges import LineSpan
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
    records = as_records(output, redactor, always=True)
    counts = ErrorCounts(formats)
    counts.add_all(_blocks(records, redactor))
    if counts.reader.was_revised:
        counts = ErrorCounts(formats, counts.reader)
        counts.add_all(_blocks(records, redactor))
    counts.gap = records.caveat or (f"{output.id} is binary." if records.is_binary else "")
    return counts


def _blocks(output: CachedOutput, redactor: Callable[[], Redactor] | None) -> Iterator[LineBlock]:
    return View(output, redactor).blocks(LineSpan(1, output.total_lines))
