"""`shello digest`: prints what a model would get for some files, or for stdin."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import click

from shello.cli.standalone import budget_option, print_digest, standalone_outputs
from shello.errors import ShelloError
from shello.outputs import Baseline
from shello.text import printable
from truncation.text.inputs import STDIN, InputError, InputReader
from truncation.text.sections import join_files
from trust.masking.origins import is_credentials_file

MAX_PROBLEMS_NAMED = 3


@click.command()
@click.argument("files", nargs=-1, type=click.Path(readable=False, allow_dash=True))
@budget_option
@click.option("--command", "source", default="", metavar="CMD", help="What printed the output.")
@click.option("--exit-code", type=int, metavar="N", help="How that command ended.")
@click.option(
    "--baseline",
    type=click.Path(readable=False),
    metavar="FILE",
    help="A good run, to compare this one with.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"]),
    default="text",
    help="json prints the text and its findings as one object.",
)
def command(
    files: tuple[str, ...],
    budget: int | None,
    source: str,
    exit_code: int | None,
    baseline: str | None,
    form: str,
) -> None:
    """Print the digest of FILES, or of stdin, with secrets masked.

    Directories, archives (.tar, .tgz, .zip), compressed files (.gz, .bz2, .xz, .zst) and cache ids
    are read too.
    """
    files = files or (STDIN,)
    if STDIN in files and sys.stdin.isatty():
        raise click.UsageError("Name a FILE, or pipe the output in.")
    try:
        good_run = Baseline(*_open([baseline])[:2]) if baseline else None
        chunks, command, problems = _open(files)
        capture = standalone_outputs().capture(source or command, budget=budget, baseline=good_run)
        try:
            for chunk in chunks:
                capture.write(chunk)
        except (KeyboardInterrupt, SystemExit):  # the usual way to end `kubectl logs -f | …`
            print_digest(capture, exit_code, "reading was interrupted", as_json=form == "json")
            raise
    except InputError as error:
        raise ShelloError(str(error)) from error
    print_digest(capture, exit_code, _summarise(problems), as_json=form == "json")
    for problem in problems:
        click.echo(f"shello: {printable(problem)}", err=True)


class _Input(NamedTuple):
    chunks: Iterator[bytes]
    command: str  # that printed it, where the mask needs to know
    problems: list[str]  # grows as the chunks are read


def _open(names: Sequence[str]) -> _Input:
    if any(re.fullmatch(r"cmd_\d+", name) and not os.path.lexists(name) for name in names):
        from shello.cli.invocation import CliInvocation
        from shello.commands.inputs import open_each
        from truncation.lookup.derived import joined

        outputs = open_each(CliInvocation(click.get_current_context()), names, None)
        output = joined("", outputs) if outputs[1:] else outputs[0]
        commands = "; ".join(filter(None, (one.command for one in outputs)))
        return _Input(output.chunks(), commands, list(filter(None, [output.caveat])))
    reader, path = InputReader(names), os.path.abspath(names[0])
    is_secret = reader.is_one_file and is_credentials_file(path)
    return _Input(_read(reader), f"cat {shlex.quote(path)}" if is_secret else "", reader.problems)


def _read(reader: InputReader) -> Iterator[bytes]:
    """Returns the input's bytes. It fails at once if nothing is readable, to take no cache id."""
    one = reader.is_one_file
    chunks = (chunk for file in reader for chunk in file.chunks) if one else join_files(reader)
    first = next(chunks, b"")
    if not first and (reader.problems or not one):
        cause = _summarise(reader.problems) or f"there is no file in {', '.join(reader.paths)}"
        raise InputError(f"Cannot read anything: {cause}.")
    return chain([first], chunks)


def _summarise(problems: list[str]) -> str:
    more = len(problems) - MAX_PROBLEMS_NAMED
    return ", ".join(problems[:MAX_PROBLEMS_NAMED]) + (f", and {more} more" if more > 0 else "")
