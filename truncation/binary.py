"""Names output that is not text."""

from truncation.clean import is_utf16

SAMPLE = 4096
_NEVER_IN_TEXT = bytes([*range(1, 7), *range(16, 27), *range(28, 32)])
_SIGNATURES = {
    b"\x1f\x8b": "gzip data",
    b"\x28\xb5\x2f\xfd": "zstd data",
    b"\xfd7zXZ": "xz data",
    b"PK\x03\x04": "a zip archive",
    b"\x7fELF": "an ELF program",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"%PDF-": "a PDF document",
    b"SQLite format 3\0": "an SQLite database",
}


def name_of_binary(start: bytes) -> str:
    """Nothing for text, even text with stray bytes, NUL separators or a hole left by a crash."""
    for signature, name in _SIGNATURES.items():
        if start.startswith(signature):
            return name
    odd = len(start) - len(start.translate(None, _NEVER_IN_TEXT))
    unreadable = b"\0" in start or "\ufffd" in start[:-3].decode(errors="replace")
    if odd >= 4 and odd * 40 > len(start) - start.count(0) and unreadable and not is_utf16(start):
        return "data of an unknown format"
    return ""
