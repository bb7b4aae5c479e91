"""The progress compressor: keeps only the final state of a line that is redrawn.

Carriage returns and backspaces are applied where they redraw a line, and nowhere else. A CR also
strays into text from Windows files. There it is often the very fault, so it is shown. Progress that
is printed as separate lines is folded later: see `Line.superseded` in `select/lines.py`.
"""

import re
import string
from itertools import groupby

ERASE = b"\r\f"  # stands for any escape that wipes the line
VISIBLE_CR = "␍".encode()

_BLANKED = re.compile(rb"\r +\r")
_PROGRESS = re.compile(
    rb"\d ?%|\d ?/ ?\d+\b(?![/:])|\d ?[kKMG]?i?B/s|\bETA\b|\d:\d\d:\d\d +\d|--:--"
    rb"|[=#]{3}|=>  |\.\.\.\s*$|(?:^|\s)[-\\|/]\s*$|\xe2[\x94\x96\xa0-\xa3]"  # bars and spinners
)
_LOG_RECORD = re.compile(
    rb"\W{0,2}(?:\d{4}[-/]\d\d[-/]\d\d|(?:[A-Z][a-z]{2} +\d+ )?\d\d:\d\d:\d\d)"
)
_ERROR_WORD = re.compile(rb"rror:|ERROR|atal:|FATAL|FAILED")
_SEPARATORS = tuple(bytes([mark]) for mark in b" \t,;:|\"')")
_NOT_LETTERS = bytes(set(range(256)) - set(string.ascii_letters.encode() + b"\r"))
_MIN_DRAWINGS = 3  # so many pieces that differ only in their numbers are a counter
_BACKSPACES = re.compile("(\b+)")


def apply_carriage_returns(line: bytes) -> tuple[list[bytes], int]:
    """Returns the pieces of a line that no later drawing replaces, and how many were replaced."""
    text = _BLANKED.sub(ERASE, line).rstrip(b"\r\f ")
    erased, _, text = text.rpartition(ERASE)
    kept = _surviving(text.replace(b"\f", b""), after_erase=bool(erased))
    if erased:
        kept = _last_error(erased.replace(b"\f", b""), unless_in=text) + kept
    drawings = line.strip(b"\r\f ").count(b"\r") + 1
    return kept, max(0, drawings - len(kept))


def apply_backspaces(line: bytes) -> bytes:
    """Returns what a terminal shows once later characters have overwritten earlier ones."""
    cells: list[str] = []
    cursor = margin = 0
    for part in _BACKSPACES.split(line.decode(errors="replace")):
        if part.startswith("\b"):
            cursor = max(margin, cursor - len(part))
            continue
        head, cr, tail = part.partition("\r")
        cells[cursor : cursor + len(head)] = head
        cursor += len(head)
        if cr:
            cells += cr + tail
            cursor, margin = len(cells), len(cells) - len(part.rpartition("\r")[2].lstrip("\f"))
    return "".join(cells).encode()


def _surviving(text: bytes, after_erase: bool) -> list[bytes]:
    pieces = text.split(b"\r")
    if len(pieces) == 1:
        return pieces
    if len(pieces) == 2 and pieces[0] and not after_erase:
        redrawn = all(map(_is_progress, pieces)) and not pieces[1].startswith(_SEPARATORS)
        return pieces[redrawn:]
    kept: list[bytes] = []
    start = 0
    for _, alike in groupby(text.translate(None, _NOT_LETTERS).split(b"\r")):
        run = pieces[start : (start := start + len(list(alike)))]
        if not _is_redrawn(run):
            kept += run
        elif start == len(pieces) or _ERROR_WORD.search(run[-1]):
            kept.append(run[-1])
    return [piece for piece in kept if piece.strip()] or pieces[-1:]


def _is_redrawn(run: list[bytes]) -> bool:
    """Whether pieces that have the same words are drawings of one report."""
    if _LOG_RECORD.match(run[-1]):
        return False
    if _PROGRESS.search(run[-1]):
        return True
    return len(run) >= _MIN_DRAWINGS and not all(p.startswith(_SEPARATORS) for p in run[1:])


def _is_progress(piece: bytes) -> bool:
    return bool(_PROGRESS.search(piece)) and not _ERROR_WORD.search(piece)


def _last_error(erased: bytes, unless_in: bytes) -> list[bytes]:
    """Returns the last error that a redraw wiped from the screen, as it is still worth reading."""
    errors = list(_ERROR_WORD.finditer(erased))
    if not errors or _ERROR_WORD.search(unless_in):
        return []
    return [erased[erased.rfind(b"\r", 0, errors[-1].start()) + 1 :].partition(b"\r")[0]]
