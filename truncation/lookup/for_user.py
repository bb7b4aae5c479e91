"""Look-ups for the user: unmasked, and with no limit on their length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from truncation.cache import CachedOutput
from truncation.lookup.grep import NO_MATCH, GrepLine, GrepPattern, compile_grep
from truncation.lookup.ranges import LineSpan, parse_lines
from truncation.lookup.view import View

if TYPE_CHECKING:
    from truncation.records.log_format import LogFormat


def read_selection(
    output: CachedOutput,
    *,
    lines: str | None = None,
    grep: str | None = None,
    jq: str | None = None,
    since: str | None = None,
    until: str | None = None,
    formats: "Sequence[LogFormat]" = (),
    note: Callable[[str], object] = lambda text: None,
) -> Iterator[bytes]:
    """Yields the selected part of an output. With no filter, the bytes are exact.

    `lines`, `since` and `until` narrow the text first, and `grep` filters what `jq` gives. `note`
    is told of lines that are gone or were skipped.
    """
    if since or until or ((lines or grep) and not jq and output.starts_like_json):
        from truncation.lookup.derived import as_records

        output = as_records(output, None, always=bool(since or until))
    if since or until:
        from truncation.lookup.window import select  # a plain range should not wait for it

        spans, window = select(output, lines, since, until, formats)
    else:
        spans, window = parse_lines(lines, output.total_lines), ""
    view = View(output, None)
    pattern = compile_grep(grep, lambda: view.blocks(*spans)) if grep else None
    for text in filter(None, (output.caveat, window, pattern.note if pattern else "")):
        note(text)
    if jq:
        return _jq_results(output, spans, jq, pattern, note)
    if pattern:
        return _as_grep_prints(pattern.with_context(view.blocks(*spans)), note)
    if window:
        return (block.text for block in view.blocks(*spans))
    return _exact(output, spans)


def _exact(output: CachedOutput, spans: list[LineSpan]) -> Iterator[bytes]:
    if spans and spans[0].first > 1:
        yield output.line_ends.bom  # without it, UTF-16 cannot be told from other bytes
    for span in spans:
        yield from output.lines(span.first, span.last)


def _as_grep_prints(hits: Iterable[GrepLine], note: Callable[[str], object]) -> Iterator[bytes]:
    previous = 0
    for line, text, matched in hits:
        if previous and line > previous + 1:
            yield b"--\n"
        yield b"%d%s%s\n" % (line, b":" if matched else b"-", text)
        previous = line
    if not previous:
        note(NO_MATCH)


def _jq_results(
    output: CachedOutput,
    spans: list[LineSpan],
    source: str,
    pattern: GrepPattern | None,
    note: Callable[[str], object],
) -> Iterator[bytes]:
    from truncation.lookup.jq_runner import run_jq

    notes: list[str] = []
    blocks = View(output, None).blocks(*spans)
    with closing(run_jq(source, blocks, output.total_bytes, notes)) as results:
        for _, text in results:
            if not pattern or pattern.finds(text):
                yield text + b"\n"
    for text_of_note in notes:
        note(text_of_note)
