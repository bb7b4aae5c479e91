"""Recognises output that is not text, and says what it is."""

from collections.abc import Iterator
from itertools import chain

from truncation.text.clean import is_utf16

SAMPLE_BYTES = 4096
_MIN_CONTROLS, _MAX_BYTES_PER_CONTROL = 4, 40  # for unreadable data to count as binary
_NEVER_IN_TEXT = bytes([*range(1, 7), *range(16, 27), *range(28, 32)])
_MAGIC_NUMBERS = {
    b"\x1f\x8b": "gzip data (try `zcat`)",
    b"\x28\xb5\x2f\xfd": "zstd data (try `zstdcat`)",
    b"\xfd7zXZ": "xz data (try `xzcat`)",
    **{b"BZh%d1AY&SY" % level: "bzip2 data (try `bzcat`)" for level in range(1, 10)},
    b"PK\x03\x04": "a zip archive (try `unzip -p`)",
    b"\xff\xfe\0\0": "UTF-32 text (try `iconv -f UTF-32`)",
    b"\0\0\xfe\xff": "UTF-32 text (try `iconv -f UTF-32`)",
    b"\x7fELF": "an ELF program",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"%PDF-": "a PDF document",
    b"SQLite format 3\0": "an SQLite database",
}
_NULS_OF_ASCII = {  # where the NULs stand in an ASCII character
    "UTF-32LE": (False, True, True, True),
    "UTF-32BE": (True, True, True, False),
    "UTF-16LE": (False, True),
    "UTF-16BE": (True, False),
}


def describe_binary(start: bytes) -> str:
    """Says what binary data starts with these bytes, or returns "" for text.

    Text may hold stray bytes, NUL separators or a hole left by a crash.
    """
    for magic, name in _MAGIC_NUMBERS.items():
        if start.startswith(magic):
            return name
    if not is_utf16(start) and (encoding := _wide_encoding(start)):
        return f"probably {encoding} text with no byte order mark (try `iconv -f {encoding}`)"
    controls = len(start) - len(start.translate(None, _NEVER_IN_TEXT))
    unreadable = b"\0" in start or "\ufffd" in start[:-3].decode(errors="replace")
    dense = controls * _MAX_BYTES_PER_CONTROL > len(start) - start.count(0)
    if controls >= _MIN_CONTROLS and dense and unreadable and not is_utf16(start):
        return "data of an unknown format"
    return ""


def describe_stream(chunks: Iterator[bytes]) -> tuple[str, Iterator[bytes]]:
    """Returns `describe_binary` of a stream's start, and all of the stream."""
    start = b""
    while len(start) < SAMPLE_BYTES and (chunk := next(chunks, b"")):
        start += chunk
    return describe_binary(start[:SAMPLE_BYTES]), chain([start], chunks)


def _wide_encoding(start: bytes) -> str:
    """Names the encoding that would explain a regular pattern of NULs, if one would."""
    if b"\0" not in start or len(start) < 12:
        return ""
    for name, nuls in _NULS_OF_ASCII.items():
        columns = [start[offset :: len(nuls)] for offset in range(len(nuls))]
        if tuple(column.count(0) * 2 > len(column) for column in columns) == nuls:
            return name
    return ""
