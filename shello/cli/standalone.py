"""What `digest` and `run` share: a conversation of their own, and how a digest is printed."""

import sys

import click

from shello.outputs import Capture, Outputs, open_cache, open_masker
from shello.settings import load_settings

CONVERSATION = "standalone"

budget_option = click.option(
    "--budget",
    type=click.IntRange(min=1),
    metavar="N",
    help="Print at most N characters.  [default: by the type of output]",
)


def standalone_outputs() -> Outputs:
    settings = load_settings()
    return Outputs(
        CONVERSATION, open_cache(settings), open_masker(settings), settings.digest_policy()
    )


def print_digest(capture: Capture, exit_code: int | None) -> None:
    hint = f"Whole output: shello show {capture.id} --conversation {CONVERSATION}"
    text = capture.finish(exit_code, hint=hint, reserve=len("\n")).text
    sys.stdout.buffer.write(text.removesuffix("\n").encode() + b"\n")
    if capture.problem:
        click.echo(f"shello: {capture.problem}", err=True)
