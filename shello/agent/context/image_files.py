"""Finds the image files that a question names with `@`, and reads them within the APIs' limits."""

import os
import re
import struct
from collections.abc import Iterator

from shello.errors import ShelloError
from shello.messages import Image

# Bedrock's limits, which are the lowest. Anthropic's 5 MB of base64 comes to the same.
MAX_BYTES = 3_750_000
MAX_PIXELS = 8000  # on a side
_MENTION = r"""(?<![^\s(])@(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\ |\S)+))"""
_IMAGE_NAME = r"(?i).\.(png|jpe?g|gif|webp|bmp|tiff?|heic|avif|svg)$"
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def named_files(question: str, cwd: str) -> Iterator[str]:
    """Yields the path of each `@FILE` that is there, or looks like a mistyped image."""
    for double, single, bare in re.findall(_MENTION, question):
        name = double or single or bare.rstrip(".,;:!?)").replace("\\ ", " ")
        if not name.isprintable():
            continue
        path = os.path.normpath(os.path.join(cwd, os.path.expanduser(name)))
        if os.path.isfile(path) or (has_image_name(path) and os.path.isdir(os.path.dirname(path))):
            yield path


def has_image_name(path: str) -> bool:
    return bool(re.search(_IMAGE_NAME, os.path.basename(path)))


def read_image(path: str) -> Image:
    """Reads an image, whose content decides its format. Raises ShelloError with the cause."""
    if not os.path.isfile(path):  # opening a named pipe would wait for ever
        raise ShelloError(f"{path} is not a file.")
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        kind, width, height = _header(data)
    except OSError as error:
        raise ShelloError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, struct.error):
        raise ShelloError(f"{path} is not a PNG, JPEG, GIF or WebP image.") from None
    if len(data) > MAX_BYTES:
        raise ShelloError(f"{path} is too large: the limit is {MAX_BYTES / 1e6} MB.")
    if not 0 < min(width, height) <= max(width, height) <= MAX_PIXELS:
        size = f"{width:,} by {height:,} pixels"
        raise ShelloError(f"{path} is {size}: the limit is {MAX_PIXELS:,} on a side.")
    return Image(path, kind, data)


def _header(data: bytes) -> tuple[str, int, int]:
    """Returns the format, width and height."""
    if data.startswith(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"):
        return "png", *_pair(">II", data, 16)
    if data.startswith((b"GIF87a", b"GIF89a")):
        return "gif", *_pair("<HH", data, 6)
    if data.startswith(b"\xff\xd8\xff"):
        return "jpeg", *_jpeg_size(data)
    if data.startswith(b"RIFF") and data[8:15] == b"WEBPVP8":
        return "webp", *_webp_size(data)
    raise ValueError


def _pair(layout: str, data: bytes, offset: int) -> tuple[int, int]:
    width, height = struct.unpack_from(layout, data, offset)
    return width, height


def _jpeg_size(data: bytes) -> tuple[int, int]:
    at = 2
    while True:
        start, marker, length, _, height, width = struct.unpack_from(">BBHBHH", data, at)
        if start != 0xFF:
            raise ValueError
        if marker in _JPEG_FRAMES:
            return width, height
        at += 1 if marker == 0xFF else 2 + length  # 0xFF may pad a marker


def _webp_size(data: bytes) -> tuple[int, int]:
    if data[15:16] == b"X":  # extended
        width, height = struct.unpack_from("3s3s", data, 24)
        return int.from_bytes(width, "little") + 1, int.from_bytes(height, "little") + 1
    if data[15:16] == b"L":  # lossless
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = _pair("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF
