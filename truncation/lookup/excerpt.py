"""Builds the excerpt that a model gets back from a look-up, out of numbered rows."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from truncation.text.lines import Ranges, line_ranges
from truncation.text.rows import rows_that_fit

_MAX_WINDOWS = 5
_MIN_WINDOW_BYTES = 120


class Excerpt(NamedTuple):
    """The text that a look-up returns, which lines it shows, and whether anything was cut."""

    text: str
    shown: Ranges  # the lines whose text is in it
    cut: bool


class ExcerptRow(NamedTuple):
    """One row of an excerpt: a line of the output, or a note."""

    text: str
    line: int = 0  # 0 for a marker or a note
    cut: bool = False


def numbered_row(
    line: int, text: bytes, width: int, matches: Iterable[tuple[int, int]] = (), mark: str = ":"
) -> ExcerptRow:
    """Returns a line behind its number. Past `width`, only its `matches` or its two ends show."""
    label = f"{line}{mark} " if line else ""
    shown, cut = shortened(text, width, matches)
    return ExcerptRow(label + shown, line, cut)


def shortened(text: bytes, width: int, matches: Iterable[tuple[int, int]]) -> tuple[str, bool]:
    """Returns a line in about `width` characters at most, and whether it was cut."""
    if len(text) <= 4 * width and len(whole := text.decode(errors="replace")) <= width:
        return whole, False
    return _windows(text, width, matches), True


def assemble(rows: list[ExcerptRow], budget: int) -> Excerpt:
    """Joins as many of the rows as fit into an excerpt."""
    kept = rows_that_fit(rows, budget + 1)
    return Excerpt(
        "\n".join(row.text for row in kept) or rows[0].text[: max(0, budget)],
        line_ranges(row.line for row in kept if row.line),
        len(kept) < len(rows) or any(row.cut for row in rows),
    )


def _windows(text: bytes, width: int, matches: Iterable[tuple[int, int]]) -> str:
    centres: list[int] = []
    max_windows = max(1, min(_MAX_WINDOWS, width // _MIN_WINDOW_BYTES))
    for start, _ in islice(matches, 1000):
        if len(centres) < max_windows and (
            not centres or start - centres[-1] > width // max_windows // 2
        ):
            centres.append(start)
    if centres:
        size = width // len(centres)
        starts = [max(0, min(centre - size // 3, len(text) - size)) for centre in centres]
        windows = [(start, start + size) for start in starts]
    else:
        windows = [(0, width * 3 // 4), (len(text) - width // 4, len(text))]
    parts, done = [], 0
    for start, end in [*windows, (len(text), len(text))]:
        if start > done:
            parts.append(f"[… {start - done:,} bytes …]")
        parts.append(text[max(start, done) : end].decode(errors="ignore"))
        done = end
    return "".join(parts)
