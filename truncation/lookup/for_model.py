"""Look-ups for a model: masked, numbered, within a budget, and saying how to get the rest."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice

from truncation.cache import CachedOutput
from truncation.lookup.derived import as_records
from truncation.lookup.excerpt import Excerpt, ExcerptRow, assemble, numbered_row
from truncation.lookup.grep import NO_MATCH, GrepLine, GrepPattern, compile_grep
from truncation.lookup.ranges import LineSpan, QueryError
from truncation.lookup.view import MAX_SEPARATE_SPANS, View, redacted
from truncation.lookup.window import select
from truncation.records.log_format import LogFormat
from truncation.text.lines import whole_lines
from truncation.text.redactor import Redactor
from truncation.text.rows import rows_that_fit, size_of_rows
from truncation.text.units import counted

_NOTES_CHARS = 330  # set aside for the heading and for how to get the rest
_MARKER_CHARS = 110
_LINE_WIDTH = 1000  # a line is cut only if it is longer than this and than its share
_MAX_MATCHES_COUNTED = 20_000
_LONG_LINES = ExcerptRow(
    "[Long lines are cut. Ask for one alone, or grep it, to see more.]", cut=True
)


def look_up(
    output: CachedOutput,
    *,
    lines: str | None = None,
    grep: str | None = None,
    jq: str | None = None,
    since: str | None = None,
    until: str | None = None,
    formats: "Sequence[LogFormat]" = (),
    budget: int,
    redactor: Callable[[], Redactor] | None = None,
) -> Excerpt:
    """Returns a masked excerpt of an output, in at most `budget` characters.

    `lines`, `since` and `until` narrow the text first, and `grep` filters what `jq` gives.
    """
    if since or until or not jq:
        output = as_records(output, redactor, always=bool(since or until))
    spans, window = select(output, lines, since, until, formats)
    view = View(output, redactor)
    pattern = compile_grep(grep, lambda: view.blocks(*spans)) if grep else None
    rows = [
        ExcerptRow(f"{output.id}: {counted(output.total_lines, 'line')} in all. {window}".rstrip())
    ]
    if output.caveat:
        rows.append(ExcerptRow(view.caveat, cut=True))
    if pattern and pattern.note:
        rows.append(ExcerptRow(pattern.note))
    remaining = max(budget // 2, budget - size_of_rows(rows) - _NOTES_CHARS)
    if jq:
        from truncation.lookup.jq_runner import run_jq

        notes: list[str] = []
        try:
            with closing(run_jq(jq, view.blocks(*spans), output.total_bytes, notes)) as results:
                rows += _jq_rows(_masked_again(results, redactor), pattern, remaining)
        except QueryError as error:  # jq quotes the value that it failed on
            raise QueryError(_masked(str(error), redactor)) from None
        rows += [ExcerptRow(f"[{_masked(note, redactor)}]") for note in notes]
    elif pattern:
        rows += _grep_rows(pattern, pattern.with_context(view.blocks(*spans)), spans, remaining)
    elif len(spans) > MAX_SEPARATE_SPANS:
        rows += _scattered_rows(view, spans, remaining)
    else:
        rows += _range_rows(view, spans, remaining)
    return assemble(rows, budget)


def _range_rows(view: View, spans: list[LineSpan], budget: int) -> list[ExcerptRow]:
    budget = max(budget // 2, budget - _MARKER_CHARS * (len(spans) - 1))
    width = _width(budget // max(1, len(spans)), sum(span.last - span.first + 1 for span in spans))
    kept: dict[LineSpan, list[ExcerptRow]] = {}
    for span in sorted(spans, key=lambda span: span.last - span.first):
        kept[span] = _fitting_lines(view, span, width, budget // (len(spans) - len(kept)))
        budget -= size_of_rows(kept[span])
    rows: list[ExcerptRow] = []
    for span in spans:
        shown = kept[span]
        if span.from_end:
            rows += _left_out(span.first, shown[0].line - 1 if shown else span.last) + shown
        else:
            rows += shown + _left_out(shown[-1].line + 1 if shown else span.first, span.last)
    return _with_note_on_cuts(rows)


def _scattered_rows(view: View, spans: list[LineSpan], budget: int) -> list[ExcerptRow]:
    width = _width(budget, len(spans))
    rows = rows_that_fit((numbered_row(*line, width) for line in view.lines(*spans)), budget)
    return rows + _left_out(rows[-1].line + 1 if rows else spans[0].first, spans[-1].last)


def _fitting_lines(view: View, span: LineSpan, width: int, budget: int) -> list[ExcerptRow]:
    if not span.from_end:
        return rows_that_fit((numbered_row(*line, width) for line in view.lines(span)), budget)
    max_lines = budget // len(f"{span.first}: \n")
    last = view.lines(LineSpan(max(span.first, span.last - max_lines), span.last))
    return rows_that_fit(reversed([numbered_row(*line, width) for line in last]), budget)[::-1]


def _left_out(first: int, last: int) -> list[ExcerptRow]:
    if first > last:
        return []
    return [
        ExcerptRow(f'[No room for more. Ask for lines="{first}-{last}", or use grep.]', cut=True)
    ]


def _grep_rows(
    pattern: GrepPattern, hits: Iterator[GrepLine], spans: list[LineSpan], budget: int
) -> list[ExcerptRow]:
    near: deque[GrepLine] = deque()
    matches: list[int] = []
    size = 0
    for hit in hits:
        if size <= max(0, budget):
            near.append(hit)
            size += min(len(hit.text) // 4 + 4, _LINE_WIDTH) if hit.matched else 0
        if hit.matched:
            matches.append(hit.line)
            if len(matches) > _MAX_MATCHES_COUNTED:
                break
    if not matches:
        return [ExcerptRow(NO_MATCH)]
    rows = list(_with_separators(_hit_rows(pattern, near, _width(budget // 2, len(matches)))))
    found = f"{counted(len(matches), 'matching line')}, the last at {matches[-1]}"
    if len(matches) > _MAX_MATCHES_COUNTED:
        found = f"Over {_MAX_MATCHES_COUNTED:,} matching lines"
    if size_of_rows(rows) > budget or near[-1].line < matches[-1]:
        bare = (hit for hit in near if hit.matched)
        rows = rows_that_fit(_hit_rows(pattern, bare, _width(budget, len(matches))), budget)
        found += "; no room for context"
        if len(rows) < len(matches):
            rest = f"{matches[len(rows)]}-{spans[-1].last}"
            rows.append(
                ExcerptRow(f'[For the next, add lines="{rest}", or narrow the pattern.]', cut=True)
            )
    return _with_note_on_cuts([ExcerptRow(f"{found}."), *rows])


def _with_note_on_cuts(rows: list[ExcerptRow]) -> list[ExcerptRow]:
    return [*rows, _LONG_LINES] if any(row.cut and row.line for row in rows) else rows


def _hit_rows(pattern: GrepPattern, hits: Iterable[GrepLine], width: int) -> Iterator[ExcerptRow]:
    for line, text, matched in hits:
        if matched:
            yield numbered_row(line, text, width, pattern.match_spans(text))
        else:
            yield numbered_row(line, text, min(width, _LINE_WIDTH // 3), mark="-")


def _with_separators(rows: Iterable[ExcerptRow]) -> Iterator[ExcerptRow]:
    previous = 0
    for row in rows:
        if previous and row.line > previous + 1:
            yield ExcerptRow("--")
        yield row
        previous = row.line


def _masked(text: str, redactor: Callable[[], Redactor] | None) -> str:
    return b"".join(redacted([text.encode()], redactor)).decode(errors="replace")


def _masked_again(
    results: Iterable[tuple[int, bytes]], redactor: Callable[[], Redactor] | None
) -> Iterator[tuple[int, bytes]]:
    """Masks jq's results. A filter can decode what the mask could not read, as @base64d does."""
    lines: deque[int] = deque()

    def texts() -> Iterator[bytes]:
        results_left = iter(results)
        while batch := list(islice(results_left, 64)):
            lines.extend(line for line, _ in batch)
            yield b"".join(text + b"\n" for _, text in batch)

    for block in whole_lines(redacted(texts(), redactor), 1):
        for text in block.text.split(b"\n")[:-1]:
            yield lines.popleft(), text


def _jq_rows(
    results: Iterator[tuple[int, bytes]], pattern: GrepPattern | None, budget: int
) -> list[ExcerptRow]:
    wanted = (result for result in results if not pattern or pattern.finds(result[1]))
    rows: list[ExcerptRow] = []
    width = _width(budget, 1)
    for line, text in wanted:
        row = numbered_row(line, text, width, pattern.match_spans(text) if pattern else ())
        budget -= len(row.text) + 1
        if budget < 0:
            how = f"skip({len(rows)}; FILTER)" if not line else f'lines="{line}-"'
            return [
                *rows,
                ExcerptRow(f"[More results follow. Select less, or use {how}.]", cut=True),
            ]
        rows.append(row)
    if any(row.cut for row in rows):
        rows.append(ExcerptRow("[The result is cut. Select less: try keys, length or .[0:10].]"))
    return rows or [ExcerptRow("The filter gave no results.")]


def _width(budget: int, lines: int) -> int:
    """Returns how much of one line to show, leaving some budget for its label and its cuts."""
    share = min(budget - 200, max(_LINE_WIDTH, budget // max(1, lines) - 40))
    return max(20, share, budget // 4 if budget < 400 else 0)
