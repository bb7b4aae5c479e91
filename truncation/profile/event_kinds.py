"""Sorts a log's errors, warnings and refusals into kinds: by status, or by what they say."""

from collections import defaultdict
from http import HTTPStatus
from typing import NamedTuple

from truncation.profile.messages import KIND, kinds_of, without_names
from truncation.profile.sample import LineSample
from truncation.profile.sampled_log import Rows, SampledLog
from truncation.records.layout import HTTP_STATUS
from truncation.records.values import NO_STATUS
from truncation.text.wording import quoted

_MAX_COMPARED = 50  # messages of a kind, to see which words they share


class EventKind(NamedTuple):
    """Records that say the same, in the order of time."""

    name: str  # a status such as `503s`, or a quoted message
    rows: Rows
    sample: LineSample
    noun: str  # "error" or "warning"; empty for a status

    @property
    def title(self) -> str:
        return f"{self.noun} {self.name}".lstrip()

    @property
    def amount(self) -> str:
        return self.sample.amount(len(self.rows))


def error_kinds(records: SampledLog) -> list[EventKind]:
    """Returns the kinds of error, the commonest first."""
    return _kinds(records, records.profile.errors, "error")


def other_kinds(records: SampledLog) -> list[EventKind]:
    """Returns each kind of refused or unanswered request, and the other kinds of warning."""
    refusals = [
        EventKind(_plural(status), records.rows_of(sample), sample, "")
        for status, sample in records.profile.refusals.items()
    ]
    warnings = _kinds(records, records.profile.warnings, "warning")
    return refusals + [kind for kind in warnings if kind.noun]


def _plural(status: int) -> str:
    return "requests without a status" if status == NO_STATUS else f"{status}s"


def _kinds(records: SampledLog, sample: LineSample, noun: str) -> list[EventKind]:
    """An exception's line counts only where no record calls itself an error."""
    rows = records.rows_of(sample) or records.rows_of(sample, whole_records=False)
    messages, statuses = records.columns.get("message"), records.columns[HTTP_STATUS]
    texts = {row: (messages and messages[row]) or records.texts[row] for row in rows}
    kinds = [records.columns[KIND][row] for row in rows] if messages else []
    groups: dict[int | str, Rows] = defaultdict(list)
    for row, kind in zip(rows, without_names(kinds or kinds_of([*texts.values()])), strict=True):
        groups[statuses[row] if (statuses[row] or 0) >= HTTPStatus.BAD_REQUEST else kind].append(
            row
        )
    return [
        EventKind(f"{key}s", own, sample, "")
        if isinstance(key, int)
        else EventKind(quoted(_common_text(texts, own)), own, sample, noun)
        for key, own in sorted(groups.items(), key=lambda group: -len(group[1]))
    ]


def _common_text(texts: dict[int, str], rows: Rows) -> str:
    """Returns the first message, with `*` for each word that the others do not share."""
    compared = [*rows[:: len(rows) // _MAX_COMPARED + 1], rows[-1]]
    first, *others = (texts[row].partition("\n")[0].split() for row in compared)
    is_shared = [
        all(words[n : n + 1] == [word] for words in others) for n, word in enumerate(first)
    ]
    if sum(is_shared) * 2 < len(first):  # they do not line up
        is_shared = [all(word in words for words in others) for word in first]
    if not any(is_shared):
        return " ".join(first)
    return " ".join(word if shared else "*" for word, shared in zip(first, is_shared, strict=True))
