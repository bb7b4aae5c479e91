"""Joins several files into one text, each under a `==> name <==` heading as `tail` prints it."""

import re
from collections.abc import Iterable, Iterator

from truncation.text import binary
from truncation.text.clean import clean_stream
from truncation.text.newlines import normalise_newlines

HEADING = re.compile(rb"==> (?<![^\n]==> )(.{1,500}) <==$", re.MULTILINE)


def join_files(files: Iterable[tuple[str, Iterator[bytes]]]) -> Iterator[bytes]:
    """Yields the files as UTF-8 with LF ends, whatever form each had. Binary ones are named."""
    for name, chunks in files:
        yield b"==> %s <==\n" % " ".join(name.split()).encode(errors="replace")
        yield from text_of(chunks)


def text_of(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yields a file as clean UTF-8 that ends in LF, or a line that says it is binary."""
    description, chunks = binary.describe_stream(chunks)
    if description:
        yield f"[binary file, not shown: {description}]\n".encode()
        return
    text = b"\n"
    for text in clean_stream(normalise_newlines(chunks)):
        yield text
    if not text.endswith(b"\n"):
        yield b"\n"
