"""`shello route`: where a line would go. Nothing is run."""

import contextlib
import functools
import sys
from collections.abc import Iterator

import click
import msgspec

from shello.errors import UsageError
from shello.repl.routing import Lane, Route, Router
from shello.shell import ShellState, open_user_shell
from shello.text import one_line, printable

_RC_PATIENCE = 5.0


@click.command("route", context_settings={"ignore_unknown_options": True})
@click.argument("line", required=False)
@click.option("--batch", is_flag=True, help="Read one JSON string a line from stdin.")
def command(line: str | None, batch: bool) -> None:
    """Say whether LINE would run in the shell or go to the model, and why."""
    if batch == (line is not None):
        raise click.UsageError("Give either one LINE, in quotes, or --batch.")
    state = ShellState.inherit()
    with contextlib.closing(open_user_shell(state, interactive=False)) as shell:
        # The rc files get one wait in all, not one a line.
        vocabulary = functools.cache(lambda: shell.vocabulary(_RC_PATIENCE))
        router = Router(state, lambda _: vocabulary(), ())
        for text in _batch() if line is None else [line]:
            print(_describe(router.route(text)), flush=True)


def _batch() -> Iterator[str]:
    for number, row in enumerate(sys.stdin.buffer, 1):
        if text := row.decode("utf-8-sig", errors="replace").strip():
            try:
                yield msgspec.json.decode(text, type=str)
            except msgspec.DecodeError as error:
                raise UsageError(f"Line {number} is not a JSON string: {error}") from None


def _describe(route: Route) -> str:
    """Whatever would not run is `model`; the reason says if it would not be sent either."""
    reason = route.reason or "the line is empty"
    if route.suggestion:
        reason += f"; did you mean: {one_line(printable(route.suggestion), 200)}"
    return f"{Lane.SHELL if route.lane is Lane.SHELL else Lane.MODEL}\t{reason}"
