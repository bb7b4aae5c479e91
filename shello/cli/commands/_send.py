"""The hidden subcommand that is the process of a channel's sender."""

import click

from shello.notify.sender import serve


@click.command(hidden=True)
def command() -> None:
    serve()
