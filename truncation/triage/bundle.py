"""Reads the files of a directory or an archive as evidence, one at a time."""

from collections.abc import Callable, Iterator

from truncation.text.binary import SAMPLE_BYTES, describe_binary
from truncation.text.clean import clean_stream
from truncation.text.inputs import InputError, InputFile, InputReader
from truncation.text.newlines import normalise_newlines
from truncation.text.redactor import Redactor
from truncation.text.units import format_bytes
from truncation.triage.evidence import EvidenceFile

MAX_BUNDLE_BYTES = 2_000_000_000  # unpacked
MAX_FILE_BYTES = 200_000_000


def read_bundle(
    reader: InputReader, redactor: Callable[[str], Redactor], skipped: list[str]
) -> Iterator[EvidenceFile]:
    """Yields each text file, masked by `redactor(name)`. `skipped` gets what was not read."""
    total = 0
    for file in reader:
        raw, size = _held(file, MAX_BUNDLE_BYTES - total)
        if (total := total + size) > MAX_BUNDLE_BYTES:
            raise InputError(
                f"It unpacks to over {format_bytes(MAX_BUNDLE_BYTES)}. Name a part of it."
            )
        if size > MAX_FILE_BYTES:
            skipped.append(f"{file.name} is over {format_bytes(MAX_FILE_BYTES)}")
        elif raw and not describe_binary(raw[0][:SAMPLE_BYTES]):
            mask = redactor(file.name)
            masked = b"".join(map(mask.feed, clean_stream(normalise_newlines(raw))))
            yield EvidenceFile(file.name, masked + mask.finish())
    skipped += reader.problems


def _held(file: InputFile, limit: int) -> tuple[list[bytes], int]:
    """Returns a file's chunks, if it is small enough to hold, and its size up to `limit`."""
    chunks, size = [], 0
    for chunk in file.chunks:
        if (size := size + len(chunk)) > limit:
            break
        if size <= MAX_FILE_BYTES:
            chunks.append(chunk)
    return chunks, size
