"""The input of a command that judges one text, or many with `--batch`."""

import sys
from collections.abc import Iterable, Iterator

import click
import msgspec

from shello.errors import UsageError

batch_option = click.option("--batch", is_flag=True, help="Read one JSON string a line from stdin.")


def texts_given(text: str | None, batch: bool, metavar: str) -> Iterable[str]:
    if batch == (text is not None):
        raise click.UsageError(f"Give either one {metavar}, in quotes, or --batch.")
    return _from_stdin() if text is None else [text]


def _from_stdin() -> Iterator[str]:
    for number, row in enumerate(sys.stdin.buffer, 1):
        if text := row.decode("utf-8-sig", errors="replace").strip():
            try:
                yield msgspec.json.decode(text, type=str)
            except msgspec.DecodeError as error:
                raise UsageError(f"Line {number} is not a JSON string: {error}") from None
