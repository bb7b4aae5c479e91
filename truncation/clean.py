"""Turns what a program wrote into the text a terminal would leave on show, line for line."""

import codecs
import re
from collections.abc import Iterable, Iterator

BLOCK = 1 << 18
_LONGEST_ESCAPE = 4096

_ESCAPE = re.compile(
    rb"\x1b(?!\[[01]?G)(?:\[[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    rb"|[]_P^X][^\a\x1b\n]{0,4000}(?:\a|\x1b\\)"  # titles, links and other strings
    rb"|[ -/]*[0-~]|)"
)
_CRLF = re.compile(rb"\r\n")
_TO_FIRST_COLUMN = re.compile(rb"\x1b\[[01]?G")
_C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
_CONTROLS = bytes({*range(1, 32), 127} - set(b"\t\n\r\x1b"))
_ALARMS = (b"rror:", b"ERROR", b"atal:", b"FATAL", b"FAILED")


class Cleaner:
    """Works in blocks of a fixed size, so that how the input arrives changes nothing."""

    def __init__(self) -> None:
        self.size = 0  # of the text as UTF-8 with LF ends, whatever form it came in
        self.redraws = 0
        self._start = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._started = False
        self._waiting = bytearray()
        self._open_line = b""

    def feed(self, data: bytes) -> Iterator[bytes]:
        self._waiting += self._decode(data, final=False)
        while len(self._waiting) >= BLOCK:
            text = self._open_line + self._waiting[:BLOCK]
            del self._waiting[:BLOCK]
            end = text.rfind(b"\n") + 1
            if end:
                self._open_line = text[end:]
                yield self._clean(text[:end])
            else:
                yield self._shorten(text)

    def finish(self) -> bytes:
        text = self._open_line + self._waiting + self._decode(b"", final=True)
        self._open_line, self._waiting = b"", bytearray()
        return self._clean(text)

    def _decode(self, data: bytes, final: bool) -> bytes:
        if not self._started:
            data = self._start = self._start + data
            if len(data) < len(codecs.BOM_UTF8) and not final:
                return b""
            self._started, self._start = True, b""
            if is_utf16(data):
                self._decoder = codecs.getincrementaldecoder("utf-16")("replace")
            data = data.removeprefix(codecs.BOM_UTF8)
        return self._decoder.decode(data, final).encode() if self._decoder else data

    def _clean(self, text: bytes) -> bytes:
        if b"\r" in text:
            text = _CRLF.sub(b"\n", text)  # twice as quick as `replace`
        self.size += len(text)
        text = _strip_escapes(text)
        return self._last_drawings(text) if b"\r" in text else text

    def _shorten(self, line: bytes) -> bytes:
        """Lets go of the start of a line that may never end."""
        end = _safe_cut(line)
        self.size += end
        text = _strip_escapes(line[:end])
        self._open_line = line[end:]
        if b"\r" not in text:
            return text
        body = text.rstrip(b"\r")
        drawing = self._last_drawing(body) + text[len(body) :][:1]
        if len(drawing) > BLOCK // 2:
            return drawing.rstrip(b"\r")
        self.size -= len(drawing)
        self._open_line = drawing + self._open_line
        return b""

    def _last_drawings(self, text: bytes) -> bytes:
        parts: list[bytes] = []
        done = 0
        while (found := text.find(b"\r", done)) >= 0:
            start = text.rfind(b"\n", 0, found) + 1
            end = text.find(b"\n", found)
            end = len(text) if end < 0 else end
            parts += text[done:start], self._last_drawing(text[start:end])
            done = end
        parts.append(text[done:])
        return b"".join(parts)

    def _last_drawing(self, line: bytes) -> bytes:
        """The final state of a redrawn line, after any error that a redraw wiped out."""
        earlier, _, last = line.rstrip(b"\r ").rpartition(b"\r")
        if not earlier:
            return last
        self.redraws += earlier.count(b"\r") + 1
        alarm = max(map(earlier.rfind, _ALARMS))
        if alarm < 0 or max(map(last.find, _ALARMS)) >= 0:
            return last
        wiped = earlier[earlier.rfind(b"\r", 0, alarm) + 1 :].partition(b"\r")[0]
        return wiped[:_LONGEST_ESCAPE].decode(errors="ignore").encode() + b" " + last


def clean_stream(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Valid UTF-8 with no escapes or redraws, and with as many lines as went in."""
    cleaner = Cleaner()
    for chunk in chunks:
        yield from filter(None, cleaner.feed(chunk))
    if rest := cleaner.finish():
        yield rest


def is_utf16(start: bytes) -> bool:
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _strip_escapes(text: bytes) -> bytes:
    if b"\x1b" in text:
        text = _ESCAPE.sub(b"", text)
    if b"\x1b" in text:
        text = _TO_FIRST_COLUMN.sub(b"\r", text)
    if b"\0" in text:
        text = text.replace(b"\0", b" ")  # it separates, as in `find -print0`
    if any(map(text.__contains__, _CONTROLS)):  # far quicker than a translation that finds none
        text = text.translate(None, _CONTROLS)
    if not text.isascii():
        text = text.decode(errors="replace").encode()
    return _C1_CONTROL.sub(b"", text) if b"\xc2" in text else text


def _safe_cut(line: bytes) -> int:
    """A place near the end that is inside no escape, no character and no CRLF."""
    escape = line.rfind(b"\x1b", -_LONGEST_ESCAPE)
    if escape >= 0:
        return escape
    end = len(line) - 1
    while end > len(line) - 4 and line[end] & 0xC0 == 0x80:
        end -= 1
    return end
