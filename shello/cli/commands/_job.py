"""The hidden subcommand that is a background job's process."""

import signal

import click

from shello.cli.signals import unwind_on_signals
from shello.jobs.background import announce_crash, serve


@click.command(hidden=True)
@click.option("--crashed", metavar="ID", help="Only tell the channels that this job was killed.")
def command(crashed: str | None) -> None:
    if crashed:
        announce_crash(crashed)
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)  # it cancels, even if it came ignored
    unwind_on_signals()
    serve()
