"""`shello route`: where a line would go. Nothing is run."""

import contextlib
import functools

import click

from shello.cli.batch import batch_option, input_texts
from shello.repl.routing import Lane, Route, Router
from shello.shell import ShellState, open_user_shell
from shello.text import one_line, printable

_RC_FILES_SECONDS = 5.0


@click.command("route", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="[LINE]")
@batch_option
def command(words: tuple[str, ...], batch: bool) -> None:
    """Say whether LINE would run in the shell or go to the model, and why."""
    texts = input_texts(words, batch, "LINE")
    state = ShellState.inherit()
    with contextlib.closing(open_user_shell(state, interactive=False)) as shell:
        # The rc files get one wait in all, not one a line.
        vocabulary = functools.cache(lambda: shell.vocabulary(_RC_FILES_SECONDS))
        router = Router(state, lambda _: vocabulary(), (), lambda: shell.preferences().autocd)
        for text in texts:
            print(_describe(router.route(text)), flush=True)


def _describe(route: Route) -> str:
    """Returns the lane and the reason. A line that would not run is `model`, even if unsent."""
    reason = route.reason or "the line is empty"
    if route.suggestion:
        reason += f"; did you mean: {one_line(printable(route.suggestion), 200)}"
    return f"{Lane.SHELL if route.lane is Lane.SHELL else Lane.MODEL}\t{reason}"
