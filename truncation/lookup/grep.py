"""Finds lines with RE2, which takes linear time whatever the pattern."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from truncation.lookup.ranges import QueryError, QueryStopped
from truncation.text.lines import LineBlock

CONTEXT_LINES = 2
MAX_LINE_BYTES = 1_000_000_000
_HELP = (
    "Use a regular expression as for grep -E, such as (?i)timeout|refused. "
    "Put \\ before a literal ( [ . * + or ?. There is no look-around and no back-reference."
)
NO_MATCH = "No line matches. The pattern is as for grep -E; (?i) in front ignores case."
_READ_AS_BASIC = (
    "No line matches the pattern as grep -E reads it, so it is read as plain grep does."
)

_TOKEN = re.compile(r"\[\^?\]?(?:\[:[\w<>]+:\]|\\.|[^]])*\]|\\.|\{,(?=\d+\})|.", re.DOTALL)
_GNU_FORMS = {r"\<": r"\b", r"\>": r"\b", "[[:<:]]": r"\b", "[[:>:]]": r"\b", "{,": "{0,"}
_GNU_FORMS |= {r"\`": "^"}
_OPERATORS = "|(){}+?"  # basic syntax wants a backslash before these, and extended wants none
_BASIC_FORMS = {f"\\{mark}": mark for mark in _OPERATORS}
_BASIC_FORMS |= {mark: f"\\{mark}" for mark in _OPERATORS}


class GrepLine(NamedTuple):
    """A line that grep prints: a match, or context beside one."""

    line: int
    text: bytes
    matched: bool  # or else it is context


class GrepPattern:
    """A compiled `grep -E` pattern. One that does not compile raises QueryError."""

    def __init__(self, pattern: str, note: str = "") -> None:
        import re2  # a plain range should not wait for it

        self.note = note  # how it was understood, if not as documented
        options = re2.Options()
        options.never_nl = options.never_capture = True
        options.log_errors = False
        source = _respelled(pattern, _GNU_FORMS).encode(errors="replace")
        try:
            re2.compile(source, options)  # alone, so that an error quotes only what was typed
            self._regex = re2.compile(b"(?m)" + source, options)
        except re2.error as error:
            cause = error.args[0]
            cause = cause.decode(errors="replace") if isinstance(cause, bytes) else cause
            raise QueryError(f"Bad grep pattern ({cause[:200]}). {_HELP}") from None

    def finds(self, line: bytes) -> bool:
        return self._regex.search(line) is not None

    def occurs_in(self, blocks: Iterable[LineBlock]) -> bool:
        return any(self.finds(block.text) for block in _with_whole_lines(blocks))

    def match_spans(self, line: bytes) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._regex.finditer(line))

    def matching(self, blocks: Iterable[LineBlock]) -> Iterator[tuple[int, bytes]]:
        """Yields each matching line, and its number."""
        for block in _with_whole_lines(blocks):
            for line, start, end in self._matching_lines(block):
                yield line, block.text[start:end]

    def with_context(self, blocks: Iterable[LineBlock]) -> Iterator[GrepLine]:
        """Yields the matching lines, and those within `CONTEXT_LINES` of them, once each."""
        before: list[GrepLine] = []
        last_match = -CONTEXT_LINES
        for block in _with_whole_lines(blocks):
            matched = {line for line, _, _ in self._matching_lines(block)}
            for number, text in _candidates(block, whole=bool(matched)):
                hit = GrepLine(number, text, number in matched)
                if hit.matched:
                    yield from (
                        near for near in before if number - CONTEXT_LINES <= near.line < number
                    )
                    before, last_match = [], number
                if number <= last_match + CONTEXT_LINES:
                    yield hit
                else:
                    before = [*before[1 - CONTEXT_LINES :], hit]

    def _matching_lines(self, block: LineBlock) -> Iterator[tuple[int, int, int]]:
        line, text = block
        size, counted, position = len(text) - text.endswith(b"\n"), 0, 0
        while position <= size and (match := self._regex.search(text, position, size)):
            found = match.start()
            start = text.rfind(b"\n", 0, found) + 1
            end = text.find(b"\n", found)
            end = size if end < 0 else end
            line += text.count(b"\n", counted, start)
            yield line, start, end
            counted, position = start, end + 1


def compile_grep(typed: str, blocks: Callable[[], Iterable[LineBlock]]) -> GrepPattern:
    """Reads a pattern as grep -E does, or as plain grep if only that finds it in `blocks`.

    Users type both, and `a\\|b` is valid in each.
    """
    basic = None
    if any(token[1:] and token in _BASIC_FORMS for token in _TOKEN.findall(typed)):
        flags, rest = ("(?i)", typed[4:]) if typed.startswith("(?i)") else ("", typed)
        with suppress(QueryError):
            basic = GrepPattern(flags + _respelled(rest, _BASIC_FORMS), _READ_AS_BASIC)
    if not basic or basic.finds(b""):  # as in `\\| x \\|`, which is meant literally
        return GrepPattern(typed)
    with suppress(QueryError):
        extended = GrepPattern(typed)
        if extended.occurs_in(blocks()) or not basic.occurs_in(blocks()):
            return extended
    return basic


def _with_whole_lines(blocks: Iterable[LineBlock]) -> Iterator[LineBlock]:
    """Joins the pieces of a giant line, as a match may lie across them."""
    line, pieces, size = 0, list[bytes](), 0
    for block in chain(blocks, [LineBlock(0, b"")]):
        if pieces and (block.line != line or pieces[-1].endswith(b"\n")):
            whole, pieces, size = b"".join(pieces), [], 0
            yield LineBlock(line, whole)
        line, size = block.line, size + len(block.text)
        pieces.append(block.text)
        if size > MAX_LINE_BYTES:
            raise QueryStopped(f"Line {line} is over 1 GB, which is too long to search.")


def _respelled(pattern: str, forms: dict[str, str]) -> str:
    return _TOKEN.sub(lambda token: forms.get(token[0], token[0]), pattern)


def _candidates(block: LineBlock, *, whole: bool) -> Iterator[tuple[int, bytes]]:
    """Yields a block's lines. One with no match can hold context only at its edges."""
    text = block.text.removesuffix(b"\n")
    count = text.count(b"\n") + 1
    if whole or count <= 2 * CONTEXT_LINES:
        yield from enumerate(text.split(b"\n"), block.line)
    else:
        yield from enumerate(text.split(b"\n", CONTEXT_LINES)[:-1], block.line)
        yield from enumerate(
            text.rsplit(b"\n", CONTEXT_LINES)[1:], block.line + count - CONTEXT_LINES
        )
