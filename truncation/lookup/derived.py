"""Makes files, and text that is worked out from an output, readable as a cached output is."""

import tempfile
from collections.abc import Callable, Iterable
from functools import partial

from truncation.cache import CachedOutput, CacheError
from truncation.cache.frames import Frame, compress, decompress
from truncation.lookup.ranges import Span
from truncation.lookup.view import View
from truncation.records.replies import ReplyOpener, find_reply
from truncation.text.clean import clean_stream, is_utf16
from truncation.text.inputs import InputError, InputReader, is_plain_file
from truncation.text.lines import LineBlock, whole_lines
from truncation.text.newlines import lines_end_in_cr
from truncation.text.redactor import Redactor
from truncation.text.sections import text_of

_FRAME_BYTES = 1 << 20
_MAX_SPOOL_IN_MEMORY = 32 << 20
_MIN_DENSE_LINE_BYTES = 300  # an indented reply has shorter lines than this, on average


def open_file(path: str, name: str) -> CachedOutput:
    """Reads a plain file in place, whatever its size. Any other is unpacked to a private spool."""
    try:
        if is_plain_file(path):
            with open(path, "rb") as file:
                head = file.read(_FRAME_BYTES)
            if not is_utf16(head) and not lines_end_in_cr(head):
                return _in_place(path, name)
        inputs = InputReader([path])
        output = spooled(name, (text for file in inputs for text in text_of(file.chunks)))
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}") from error
    if inputs.problems and not output.total_bytes:
        raise InputError(f"Cannot read anything: {inputs.problems[0]}.")
    output.partial = ", ".join(inputs.problems)
    return output


def spooled(name: str, chunks: Iterable[bytes], command: str = "") -> CachedOutput:
    """Keeps UTF-8 text, compressed, for as long as the result is in use."""
    spool = tempfile.SpooledTemporaryFile(_MAX_SPOOL_IN_MEMORY)  # noqa: SIM115
    frames: list[Frame] = []
    places: dict[Frame, tuple[int, int]] = {}
    for block in whole_lines(chunks, 1):
        frames.append(_frame_after(frames, block))
        places[frames[-1]] = spool.tell(), spool.write(compress(block.text))

    def read(frame: Frame) -> bytes:
        offset, size = places[frame]
        spool.seek(offset)
        return decompress(spool.read(size), frame.size) or b""

    return CachedOutput(name, command, frames, read, complete=True)


def as_records(
    output: CachedOutput, redactor: Callable[[], Redactor] | None, *, always: bool = False
) -> CachedOutput:
    """Returns a log store's reply as a record a line, and any other output as it is.

    A reply in which each record has a line of its own stays as it is too, unless `always`.
    """
    is_dense = output.total_bytes > _MIN_DENSE_LINE_BYTES * output.total_lines
    is_worth_a_look = always or is_dense or output.total_lines == 1
    if not (is_worth_a_look and len(output.parts) == 1 and output.starts_like_json):
        return output
    head = b"".join(clean_stream(map(output.read, output.parts[0][:2])))
    if not (reply := find_reply(head)):
        return output
    opener = ReplyOpener(reply)
    blocks = View(output, redactor).blocks(Span(1, output.total_lines))
    opened = spooled(output.id, opener.open_all(block.text for block in blocks), output.command)
    opened.has_filler = True
    opened.partial = "; ".join(filter(None, [output.partial, opener.note]))
    return opened if always or opener.is_renumbered else output


def _in_place(path: str, name: str) -> CachedOutput:
    frames: list[Frame] = []
    with open(path, "rb") as file:
        for block in whole_lines(iter(partial(file.read, _FRAME_BYTES), b""), 1):
            frames.append(_frame_after(frames, block))

    def read(frame: Frame) -> bytes:
        with open(path, "rb") as file:
            file.seek(frame.start)
            if len(data := file.read(frame.size)) == frame.size:
                return data
        raise CacheError(f"{name} was cut or rotated while it was being read")

    return CachedOutput(name, "", frames, read, complete=True)


def _frame_after(frames: list[Frame], block: LineBlock) -> Frame:
    start = frames[-1].start + frames[-1].size if frames else 0
    last_line = block.line + block.text.count(b"\n", 0, -1)
    return Frame(start, len(block.text), block.line, last_line)
