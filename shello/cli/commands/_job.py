"""The hidden subcommand that is a background job's process."""

import click

from shello.jobs.background import announce_crash, serve


@click.command(hidden=True)
@click.option("--crashed", metavar="ID", help="Only tell the channels that this job was killed.")
def command(crashed: str | None) -> None:
    announce_crash(crashed) if crashed else serve()
