"""Shows the lines round a dump or between slow queries, so that a log's errors are not lost."""

import re
from collections.abc import Sequence

from truncation.classify.clip import clip
from truncation.classify.severity import levels_by_wording
from truncation.dumps.rows import Row
from truncation.structured.summary import Text
from truncation.text.finding import Finding
from truncation.text.policy import FIRST_LAST
from truncation.text.rendering import RenderContext
from truncation.text.rows import rows_that_fit, size_of_rows
from truncation.text.units import counted

NumberedLine = tuple[int, str]

_LINES_A_PIECE = 5_000
_PIECE_BYTES = 1 << 20
_BUDGET_FOR_FINDINGS = 4_000
_QUIET_PART = 2  # lines with no warning among them get so much less room
_HEADING_CHARS = 50
_MAX_LINE_BYTES = 600
_QUOTED_ROW = re.compile(r"(?m)^(\d+): (.*)")
_REPEATS = re.compile(r"(?<=, lines )(\d+)-(\d+)(?=(?:, last at [^]]+)?(?:: .*)?\]$)")


def numbered_lines(text: str, first: int) -> list[NumberedLine]:
    """Returns the lines that are not blank, counting from `first`."""
    return [pair for pair in enumerate(text.split("\n"), first) if pair[1].strip()]


def quoted_row(line: NumberedLine) -> Row:
    return Row(f"{line[0]}: {clip(line[1].rstrip().encode(), _MAX_LINE_BYTES).decode()}", line[0])


def render_other_lines(lines: Sequence[NumberedLine], budget: int) -> list[Row]:
    """Returns them all if they fit, and else those that the usual digest would choose."""
    if not lines:
        return []
    if len(lines) < _LINES_A_PIECE and not any(levels_by_wording([line for _, line in lines])):
        budget //= _QUIET_PART
    budget = max(0, budget - _HEADING_CHARS)
    rows = rows_that_fit(map(quoted_row, lines), budget)
    if len(rows) == len(lines):
        return [Row("[other lines]"), *rows]
    # The truncator numbers the lines that it is given, and the true numbers are longer.
    rows = _chosen(lines, budget)
    if size_of_rows(rows) > budget:
        rows = rows_that_fit(_chosen(lines, budget * budget // size_of_rows(rows)), budget)
    return [Row(f"[{len(rows):,} of the {counted(len(lines), 'other line')}]"), *rows]


def log_findings(text: Text) -> tuple[Finding, ...]:
    """Returns what the usual digest would find in the whole log, such as a burst of errors."""
    from truncation.select.truncator import Truncator

    truncator = Truncator(_BUDGET_FOR_FINDINGS)
    for start in range(0, len(text), _PIECE_BYTES):
        truncator.feed(bytes(text[start : start + _PIECE_BYTES]))
    context = RenderContext(None, "", "", _BUDGET_FOR_FINDINGS)
    return truncator.finish(context, FIRST_LAST, 0, "").findings


def _chosen(lines: Sequence[NumberedLine], budget: int) -> list[Row]:
    from truncation.select.truncator import Truncator

    def true_number(number: str) -> int:
        return lines[min(int(number), len(lines)) - 1][0]

    truncator = Truncator(budget)
    for start in range(0, len(lines), _LINES_A_PIECE):
        piece = lines[start : start + _LINES_A_PIECE]
        truncator.feed("".join(f"{line}\n" for _, line in piece).encode())
    context = RenderContext(None, "", "", budget, wants_findings=False)
    rows = []
    for number, text in _QUOTED_ROW.findall(truncator.finish(context, FIRST_LAST, 0, "").text):
        text = _REPEATS.sub(
            lambda found: "-".join(str(true_number(n)) for n in found.groups()), text
        )
        rows.append(Row(f"{true_number(number)}: {text}", true_number(number)))
    return rows
