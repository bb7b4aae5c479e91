"""/web, which serves the conversation as a live page."""

import click

from shello.commands.declaration import declare
from shello.repl.session import Session
from shello.web.server import page_server


@declare()
@click.argument("name", metavar="[ID|latest]", required=False)
@click.option("--no-open", is_flag=True, help="Only print the link.")
def web_command(session: Session, name: str | None, no_open: bool) -> None:
    """Serve this conversation, or another, as a live page on 127.0.0.1, masked."""
    workspace = session.workspace
    conversation = workspace.store.resolve(name) if name else workspace.conversation.id
    server = page_server(workspace.settings, workspace.masker)  # which learns what is exported
    server.awaited.add(workspace.conversation.id)
    link = server.link_to(conversation)
    session.screen.say(link)
    if not no_open:
        server.open_browser(link)
    session.screen.note(f"Serving until you leave Shello. {server.tunnel_hint()}".strip())
