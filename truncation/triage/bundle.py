"""Reads the files of a directory or an archive, and makes evidence of a file's bytes."""

from collections.abc import Callable, Iterable, Iterator

from truncation.text.binary import describe_stream
from truncation.text.clean import clean_stream
from truncation.text.inputs import InputError, InputFile, InputReader
from truncation.text.newlines import normalise_newlines
from truncation.text.redactor import Redactor
from truncation.text.units import counted, format_bytes

MAX_BUNDLE_BYTES = 2_000_000_000  # unpacked
MAX_FILE_BYTES = 200_000_000


class Bundle:
    """The text files under a path. Nothing is unpacked to disk.

    It is measured before any file is analysed, so that one that is too large is refused at once.
    `skipped` says what is left out, which includes the files for which `is_withheld` holds.
    """

    def __init__(self, path: str, is_withheld: Callable[[str], bool] | None = None) -> None:
        self.path = path
        self.skipped: list[str] = []
        self._wanted: set[int] = set()  # by position, as an archive may hold a name twice
        self._held: list[tuple[str, list[bytes]]] | None = []  # None if they are read again
        reader = InputReader([path])
        self.is_one_file = reader.is_one_file
        self._measure(reader, None if self.is_one_file else is_withheld)

    def __iter__(self) -> Iterator[InputFile]:
        if self._held is not None:
            return (InputFile(name, iter(chunks)) for name, chunks in self._held)
        files = enumerate(InputReader([self.path]))
        return (file for position, file in files if position in self._wanted)

    def _measure(self, reader: InputReader, is_withheld: Callable[[str], bool] | None) -> None:
        total = binaries = withheld = 0
        for position, file in enumerate(reader):
            _check_size(reader.stated_bytes)
            if is_withheld and is_withheld(file.name):
                withheld += 1
                continue
            is_binary, chunks = describe_stream(file.chunks)
            size, kept = 0, []
            for chunk in chunks:
                size, total = size + len(chunk), total + len(chunk)
                _check_size(total)
                if total <= MAX_FILE_BYTES:
                    kept.append(chunk)
            if is_binary:
                binaries += 1
            elif size > MAX_FILE_BYTES:
                limit = format_bytes(MAX_FILE_BYTES)
                self.skipped.append(f"{file.name} (over {limit}: `shello digest` reads it)")
            elif size:
                self._wanted.add(position)
                if total > MAX_FILE_BYTES:
                    self._held = None
                elif self._held is not None:
                    self._held.append((file.name, kept))
        self.skipped += reader.problems
        if binaries:
            self.skipped.append(counted(binaries, "binary file"))
        if withheld:
            self.skipped.append(f"{counted(withheld, 'file')} that a model may not read unasked")


def masked_text(chunks: Iterable[bytes], redactor: Redactor) -> bytes:
    """Returns an output as clean UTF-8 with its secrets masked, and each line at its number."""
    cleaned = clean_stream(normalise_newlines(chunks))
    return b"".join(map(redactor.feed, cleaned)) + redactor.finish()


def _check_size(size: int) -> None:
    if size > MAX_BUNDLE_BYTES:
        raise InputError(
            f"That unpacks to over {format_bytes(MAX_BUNDLE_BYTES)}, which is more than triage "
            "reads. Name a part of it."
        )
