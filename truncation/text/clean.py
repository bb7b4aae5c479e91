"""Cleans raw output into the text that a terminal would leave on screen, line for line."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator

from truncation.text.progress import ERASE, VISIBLE_CR, apply_backspaces, apply_carriage_returns

BLOCK_BYTES = 1 << 18
_MAX_ESCAPE_BYTES = 4096
_MAX_COLUMNS = 500

_ESCAPE = re.compile(
    rb"\x1b(?!\[(?:[01]?G|\d{0,4}[CD]|[12]K))(?:\[[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    rb"|[]_P^X][^\a\x1b\n]{0,4000}(?:\a|\x1b\\)"  # titles, links and other strings
    rb"|[ -/]*[0-~]|)"
)
_CRLF = re.compile(rb"\r\n")
_RETURN_AND_ERASE = re.compile(rb"\r(?:\x1b\[[\d;]*m)*\x1b\[0?[KJ]")
_MOVE_IN_LINE = re.compile(rb"\x1b\[(\d*)([CDGK])")
_JOURNAL_BYTES = re.compile(rb'("MESSAGE" ?: ?)\[((?: ?\d{1,3},)*+ ?\d{1,3}) ?\]')
_C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
_WIDE_TEXT = re.compile(rb"\0{1,3}(?:[^\0]\0{1,3}){5,}")  # UTF-16 or UTF-32, read as bytes
_BREAKS = bytes.maketrans(b"\0\v\f", b"   ")  # they separate words, as in `find -print0`
_CONTROLS = bytes({*range(1, 32), 127} - set(b"\b\t\n\r\f\x1b"))


class Cleaner:
    """Decodes a stream, strips its escapes and applies its redraws.

    It works in blocks of a fixed size, so that how the input arrives changes nothing.
    """

    def __init__(self) -> None:
        self.size = 0  # of the text as UTF-8 with LF ends, whatever form it came in
        self.redraws = 0
        self._start = b""
        self._decoder: codecs.IncrementalDecoder | None = None
        self._started = False
        self._waiting = bytearray()
        self._open_line = b""

    def feed(self, data: bytes) -> Iterator[bytes]:
        """Yields the cleaned text of each block that `data` completes."""
        self._waiting += self._decode(data, final=False)
        while len(self._waiting) >= BLOCK_BYTES:
            text = self._open_line + self._waiting[:BLOCK_BYTES]
            del self._waiting[:BLOCK_BYTES]
            end = text.rfind(b"\n") + 1
            if end:
                self._open_line = text[end:]
                yield self._clean(text[:end])
            else:
                yield self._release_open_line(text)

    def finish(self) -> bytes:
        """Returns the cleaned text of all that is still waiting."""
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
        if b"{" in text and b'"MESSAGE"' in text:
            text = _JOURNAL_BYTES.sub(_journal_bytes_as_text, text)
        text = _strip_escapes(text)
        return _on_lines_with(b"\r", self._redraw, text)

    def _release_open_line(self, line: bytes) -> bytes:
        """Returns the settled start of a line that may never end, and keeps the rest."""
        end = _safe_cut(line)
        self.size += end
        text = _strip_escapes(line[:end])
        self._open_line = line[end:]
        if b"\r" not in text:
            return text
        settled, mark, last = self._redraw(text).rpartition(VISIBLE_CR)
        if len(last) > BLOCK_BYTES // 2:
            return settled + mark + last
        unsettled = b"\r" + last + (b"\r" if text.endswith((b"\r", ERASE)) else b"")
        self.size -= len(unsettled)
        self._open_line = unsettled + self._open_line
        return settled + mark

    def _redraw(self, line: bytes) -> bytes:
        pieces, replaced = apply_carriage_returns(line)
        self.redraws += replaced
        return VISIBLE_CR.join(pieces)


def clean_stream(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields valid UTF-8 with no escapes or redraws, and with as many lines as went in."""
    cleaner = Cleaner()
    for chunk in chunks:
        yield from filter(None, cleaner.feed(chunk))
    if rest := cleaner.finish():
        yield rest


def without_colours(text: str) -> str:
    """Strips the escapes from a string that was taken out of JSON."""
    return _ESCAPE.sub(b"", text.encode(errors="replace")).decode() if "\x1b" in text else text


def _journal_bytes_as_text(found: re.Match[bytes]) -> bytes:
    """journald writes a message that has colours as numbers, which would hide it from the mask."""
    import json

    data = bytes(int(number) & 0xFF for number in found[2].split(b","))
    return found[1] + json.dumps(without_colours(data.decode(errors="replace"))).encode()


def is_utf16(start: bytes) -> bool:
    """Whether these bytes open with a UTF-16 byte order mark."""
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _strip_escapes(text: bytes) -> bytes:
    """Removes escapes, and every control character but tabs, line ends, CRs and `ERASE`."""
    if b"\0" in text:  # a terminal shows wide text as plain text, and so must the mask read it
        text = _WIDE_TEXT.sub(lambda found: found[0].replace(b"\0", b""), text)
    if any(map(text.__contains__, b"\0\v\f")):
        text = text.translate(_BREAKS)
    if b"\x1b" in text:
        text = _ESCAPE.sub(b"", _RETURN_AND_ERASE.sub(ERASE, text) if b"\r" in text else text)
    if b"\x1b" in text:
        text = _MOVE_IN_LINE.sub(_as_controls, text)
    if any(map(text.__contains__, _CONTROLS)):  # far quicker than a translation that finds none
        text = text.translate(None, _CONTROLS)
    if not text.isascii():
        text = text.decode(errors="replace").encode()
    text = _C1_CONTROL.sub(b"", text) if b"\xc2" in text else text
    return _on_lines_with(b"\b", apply_backspaces, text)


def _as_controls(move: re.Match[bytes]) -> bytes:
    """Returns the plain characters that do what this cursor escape does."""
    count, letter = int(move[1] or 1), move[2]
    if letter == b"C":
        return b" " * min(count, _MAX_COLUMNS)
    return b"\b" * count if letter == b"D" and count < _MAX_COLUMNS else ERASE


def _on_lines_with(mark: bytes, change: Callable[[bytes], bytes], text: bytes) -> bytes:
    parts: list[bytes] = []
    done = 0
    while (found := text.find(mark, done)) >= 0:
        start = text.rfind(b"\n", 0, found) + 1
        end = text.find(b"\n", found)
        end = len(text) if end < 0 else end
        parts += text[done:start], change(text[start:end])
        done = end
    return b"".join([*parts, text[done:]]) if parts else text


def _safe_cut(line: bytes) -> int:
    """Returns an offset near the end that is inside no escape, no character and no CRLF."""
    escape = line.rfind(b"\x1b", -_MAX_ESCAPE_BYTES)
    if escape >= 0:
        return escape
    end = len(line) - 1
    while end > len(line) - 4 and line[end] & 0xC0 == 0x80:
        end -= 1
    return end
