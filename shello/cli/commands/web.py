"""`shello web`: serves the live incident page."""

import time

import click

from shello.conversation import Store
from shello.outputs import open_masker
from shello.settings import load_settings
from shello.web.server import page_server


@click.command()
@click.argument("name", metavar="[ID|latest]", required=False)
@click.option("--no-open", is_flag=True, help="Only print the link.")
def command(name: str | None, no_open: bool) -> None:
    """Serve a conversation as a live page on 127.0.0.1, masked, or with no ID the list of all."""
    settings = load_settings()
    conversation = Store().resolve(name) if name else ""
    server = page_server(settings, open_masker(settings))
    link = server.link_to(conversation)
    click.echo(link)
    if not no_open:
        server.open_browser(link)
    click.echo(f"Serving until Ctrl-C. {server.tunnel_hint()}".strip(), err=True)
    while True:
        time.sleep(3600)
