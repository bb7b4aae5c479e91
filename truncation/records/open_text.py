"""Prepares bytes for the reader of records: cleans them, and opens a log store's reply."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from truncation.records.replies import REPLIES, ReplyForm, ReplyOpener, find_reply
from truncation.text import binary
from truncation.text.clean import clean_stream
from truncation.text.lines import LineBlock, whole_lines
from truncation.text.newlines import normalise_newlines


class LogText:
    """Blocks of whole lines. Once they have been read, `notes` says what is missing from them."""

    def __init__(self, blocks: Iterable[LineBlock], replies: Sequence[ReplyForm] = REPLIES) -> None:
        self.notes: list[str] = []
        self._blocks, self._replies = iter(blocks), replies

    def __iter__(self) -> Iterator[LineBlock]:
        if not (first := next(self._blocks, None)):
            return
        blocks = chain([first], self._blocks)
        if not (reply := find_reply(first.text, self._replies)):
            yield from blocks
            return
        opener = ReplyOpener(reply)
        yield from whole_lines(opener.open_all(block.text for block in blocks), 1)
        self.notes += filter(None, [opener.note])


def open_text(chunks: Iterator[bytes], replies: Sequence[ReplyForm] = REPLIES) -> LogText:
    """Returns the text of a file's bytes. A binary file has none."""
    kind, chunks = binary.describe_stream(chunks)
    text = LogText(
        () if kind else whole_lines(clean_stream(normalise_newlines(chunks)), 1), replies
    )
    text.notes += [f"it is binary ({kind}), and was not read"] if kind else []
    return text
