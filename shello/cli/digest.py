import sys
import zlib
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING

import click

from shello.cli.standalone import budget_option, print_digest, standalone_outputs
from shello.errors import ShelloError

if TYPE_CHECKING:
    from gzip import GzipFile

CHUNK = 1 << 20
STDIN = "-"


@click.command(short_help="Print what a model would get for an output.")
@click.argument("file", default=STDIN, type=click.Path(readable=False, allow_dash=True))
@budget_option
@click.option("--command", "source", default="", metavar="CMD", help="What printed the output.")
@click.option("--exit-code", type=int, metavar="N", help="How that command ended.")
@click.option(
    "--baseline",
    type=click.Path(readable=False),
    metavar="FILE",
    help="A good run: lines that it has too rank low.",
)
def command(
    file: str, budget: int | None, source: str, exit_code: int | None, baseline: str | None
) -> None:
    """Print the digest of FILE, or of stdin, with secrets masked. A .gz file is unpacked."""
    if file == STDIN and sys.stdin.isatty():
        raise click.UsageError("Name a FILE, or pipe the output in.")
    chunks = _read(file)
    first = next(chunks, b"")  # a file that cannot be read takes no cache id
    good_run = _read(baseline) if baseline else None
    capture = standalone_outputs().capture(source, budget=budget, baseline=good_run)
    capture.write(first)
    for chunk in chunks:
        capture.write(chunk)
    print_digest(capture, exit_code)


def _read(path: str) -> Iterator[bytes]:
    try:
        with _open(path) as file:
            while chunk := file.read(CHUNK):
                yield chunk
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ShelloError(f"Cannot read {path}: {cause}") from error


def _open(path: str) -> "IO[bytes] | GzipFile":
    if not path.lower().endswith(".gz"):
        return click.open_file(path, "rb")
    from gzip import GzipFile

    return GzipFile(path)
