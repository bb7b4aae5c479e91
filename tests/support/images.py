"""Image files for tests."""

import struct
import zlib


def png(width=2, height=2, padding=0):
    """A black image. `padding` bytes of comment make the file larger."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    chunks = [
        chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)),
        chunk(b"tEXt", b"Comment\0" + b" " * padding),
        chunk(b"IDAT", zlib.compress(bytes((width + 1) * height))),
        chunk(b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)
