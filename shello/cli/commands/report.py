"""`shello report`: writes a stored conversation as an incident report."""

import sys
from pathlib import Path

import click

from shello.conversation import Store
from shello.outputs import open_outputs
from shello.report import FORMATS, format_of, render, save
from shello.settings import load_settings


@click.command()
@click.argument("name", metavar="[ID|latest]", default="latest")
@click.option("-o", "--output", "file", metavar="FILE", default="-", help="[default: print it]")
@click.option(
    "--format",
    "form",
    type=click.Choice(FORMATS),
    help="jsonl and csv are the event log.  [default: by FILE's suffix, or markdown]",
)
def command(name: str, file: str, form: str | None) -> None:
    """Write the findings, cited lines, timeline and changes of a conversation, masked."""
    settings, store = load_settings(), Store()
    conversation = store.resolve(name)
    outputs = open_outputs(conversation, settings)
    text = render(store, outputs, form or format_of(file))
    if file in ("-", "/dev/stdout"):
        sys.stdout.buffer.write(text.encode())
    else:
        save(Path(file), text)
        click.echo(f"Wrote {file}", err=True)
