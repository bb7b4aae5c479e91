"""What `digest` and `run` share: a conversation of their own, and how a digest is printed."""

import gc
import sys

import click
import msgspec

from shello.interrupts import defer_signals
from shello.outputs import Capture, Outputs, open_outputs
from shello.paths import STANDALONE
from shello.settings import Settings, load_settings

_GC_THRESHOLD = 200_000  # new objects between collections: a digest makes many, and no cycles

budget_option = click.option(
    "--budget",
    type=click.IntRange(min=1),
    metavar="N",
    help="Print at most N characters.  [default: by the type of output]",
)


def standalone_outputs(settings: Settings | None = None) -> Outputs:
    """Returns the outputs of the conversation that `digest` and `run` share."""
    gc.set_threshold(_GC_THRESHOLD)
    return open_outputs(STANDALONE, settings or load_settings())


@defer_signals
def print_digest(
    capture: Capture, exit_code: int | None, partial: str = "", *, as_json: bool = False
) -> None:
    """Finishes the capture, and prints its digest with how to read the whole output."""
    hint = f"Whole output: shello show {capture.id} --conversation {STANDALONE}"
    digest = capture.finish(
        exit_code, hint=hint, reserve=len("\n"), partial=partial, numbered=False
    )
    text = digest.text
    if as_json:
        findings = [{"text": f.text, "time": f.time, "line": f.line} for f in digest.findings]
        text = msgspec.json.encode({"text": text, "findings": findings}).decode()
    sys.stdout.buffer.write(text.removesuffix("\n").encode() + b"\n")
    gc.freeze()  # the program ends here, and need not search what it has loaded for garbage
    if capture.problem:
        click.echo(f"shello: {capture.problem}", err=True)
