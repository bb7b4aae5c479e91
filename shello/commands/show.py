"""`show`: prints a cached output, or a part of it."""

import re
from itertools import pairwise

import click

from shello.commands.declaration import (
    DeclaredCommand,
    complete_input,
    conversation_option,
    declare,
)
from shello.commands.inputs import open_merged
from shello.commands.invocation import Invocation
from truncation import read_selection

_BARE_RANGE = r"(?!--)[-+].*\d|\d+-\d*"
_CITATION = r"\[?(cmd_\d+):(\d+)(?:-(\d+))?\]?"


class _ShowCommand(DeclaredCommand):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Reads a range that stands alone, such as `-20`, or a citation's, as `--lines`."""
        if cited := args and re.fullmatch(_CITATION, args[0]):
            args = [cited[1], f"--lines={cited[2]}-{cited[3] or cited[2]}", *args[1:]]
        words = [
            f"--lines={word}"
            if re.fullmatch(_BARE_RANGE, word) and not re.fullmatch(r"--\w+", previous)
            else word
            for previous, word in pairwise(["", *args])
        ]
        return super().parse_args(ctx, words)


@declare(
    cls=_ShowCommand,
    examples=(
        "/show cmd_003 -20",
        r"/show --since 5m --grep 'status=5\d\d'",
        "shello show cmd_003 --lines +5,-20",
        "shello show proxy.log app.log.gz --since 03:10 --until 03:15",
    ),
)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1, shell_complete=complete_input)
@click.option("--lines", metavar="RANGE", help="+N (first), -N (last), +N,-M (both) or N-M.")
@click.option("--grep", metavar="RE", help="Lines that match, with context and line numbers.")
@click.option("--jq", metavar="FILTER", help="The result of a jq filter.")
@click.option("--since", metavar="TIME", help="From 03:10, 03:10:05, an ISO time, or the last 5m.")
@click.option("--until", metavar="TIME", help="Up to and including that time.")
@conversation_option
def command(
    invocation: Invocation, inputs: tuple[str, ...], conversation: str | None, **query: str | None
) -> None:
    """Read a cached output, a file, a directory or an archive, unmasked. Several merge by time.

    /show with no INPUT reads the latest output. One INPUT with no option gives its exact bytes.
    """
    output = open_merged(invocation, inputs, conversation)
    formats = invocation.settings.log_formats() if query["since"] or query["until"] else ()
    invocation.write(read_selection(output, **query, formats=formats, note=invocation.warn))
