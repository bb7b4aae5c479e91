"""Makes files, and text that is worked out from an output, readable as a cached output is."""

import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import IO

from truncation.cache import CachedOutput, CacheError
from truncation.cache.frames import Frame, compress, decompress
from truncation.lookup.ranges import LineSpan
from truncation.lookup.view import View
from truncation.records.log_format import LogFormat
from truncation.records.replies import ReplyOpener, find_reply
from truncation.text.clean import clean_stream, is_utf16
from truncation.text.inputs import InputError, InputReader, is_plain_file
from truncation.text.lines import LineBlock, whole_lines
from truncation.text.newlines import lines_end_in_cr
from truncation.text.redactor import Redactor
from truncation.text.sections import join_files, text_of

_FRAME_BYTES = 1 << 20
_MAX_SPOOL_IN_MEMORY = 32 << 20
_MIN_DENSE_LINE_BYTES = 300  # an indented reply has shorter lines than this, on average


def open_files(path: str, name: str) -> list[CachedOutput]:
    """Returns each file at or under a path. `name` is the path as the user wrote it.

    A plain file is read in place, whatever its size. Any other is unpacked to a private spool.
    """
    inputs = InputReader([path])
    try:
        if is_plain_file(path):
            with open(path, "rb") as plain:
                head = plain.read(_FRAME_BYTES)
            if not (is_utf16(head) or lines_end_in_cr(head)):
                return [_in_place(path, name)]
        spool = _new_spool()
        outputs = [
            spooled(name if inputs.is_one_file else file.name, text_of(file.chunks), spool=spool)
            for file in inputs
        ]
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}") from error
    if not outputs or (inputs.problems and not any(output.total_bytes for output in outputs)):
        raise InputError(
            f"Cannot read anything: {next(iter(inputs.problems), f'there is no file in {name}')}."
        )
    outputs[0].partial = ", ".join(inputs.problems)
    return outputs


def joined(name: str, outputs: Sequence[CachedOutput]) -> CachedOutput:
    """Returns the outputs one after another, each under a heading."""
    opened = [as_records(output, None, always=True) for output in outputs]
    together = spooled(name, join_files((output.id, output.chunks()) for output in opened))
    together.partial = " ".join(filter(None, (output.caveat for output in opened))).removesuffix(
        "."
    )
    return together


def merged(
    name: str,
    outputs: Sequence[CachedOutput],
    formats: Sequence[LogFormat],
    note: Callable[[str], object],
) -> CachedOutput:
    """Returns the outputs' records in the order of their times, each after its output's name."""
    from truncation.lookup.merge import LogMerger

    merger = LogMerger(formats)
    for output in (as_records(one, None, always=True) for one in outputs):
        merger.add(output.id, View(output, None).blocks(LineSpan(1, output.total_lines)))
        if output.caveat:
            note(output.caveat)
    for text in merger.notes:
        note(f"{text}.")
    return spooled(name, merger.merged())


def spooled(
    name: str, chunks: Iterable[bytes], command: str = "", spool: IO[bytes] | None = None
) -> CachedOutput:
    """Keeps UTF-8 text, compressed, for as long as the result is in use."""
    file = spool or _new_spool()
    frames: list[Frame] = []
    places: dict[Frame, tuple[int, int]] = {}
    for block in whole_lines(chunks, 1):
        frames.append(_frame_after(frames, block))
        places[frames[-1]] = file.seek(0, os.SEEK_END), file.write(compress(block.text))

    def read(frame: Frame) -> bytes:
        offset, size = places[frame]
        file.seek(offset)
        return decompress(file.read(size), frame.size) or b""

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
    blocks = View(output, redactor).blocks(LineSpan(1, output.total_lines))
    opened = spooled(output.id, opener.open_all(block.text for block in blocks), output.command)
    opened.has_filler = True
    opened.partial = "; ".join(filter(None, [output.partial, opener.note]))
    return opened if always or opener.is_renumbered else output


def _new_spool() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(_MAX_SPOOL_IN_MEMORY)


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
