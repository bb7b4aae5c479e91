"""Takes the user through an MCP server's OAuth sign-in, in a browser here or elsewhere."""

import os
import sys
import threading
import webbrowser

from shello.errors import UsageError
from shello.mcp.client import Server
from shello.mcp.client.oauth import SignIn, signing_in
from shello.repl.session import Session
from shello.ui.dialog import read_line


def sign_in(session: Session, server: Server) -> bool:
    """Returns whether the user went through with it. Raises ServerError if it fails."""
    if not (session.options.interactive or _has_browser()):
        raise UsageError(f"Signing in needs a terminal. Run /mcp login {server.name} in one.")
    auth = server.auth(session.workspace.state.env, session.workspace.masker)
    with signing_in(auth, server.challenge) as pending:
        session.screen.say(f"Open this address to sign in to {server.name}:\n\n{pending.url}\n")
        if _has_browser():  # some return only when they are closed
            threading.Thread(target=webbrowser.open, args=[pending.local_url], daemon=True).start()
        if session.options.interactive and not _wait_or_paste(session, pending):
            return False
        pending.outcome.result()
    return True


def _wait_or_paste(session: Session, pending: SignIn) -> bool:
    session.screen.note(
        "A browser on another machine ends at a page that does not load. Paste that page's address."
    )
    while address := read_line("Address (Enter cancels): ", until=pending.outcome):
        if pending.paste(address):
            return True
        session.screen.warn("That is not this sign-in's last address, which has `code=` in it.")
    return pending.outcome.done()


def _has_browser() -> bool:
    """Without a display, Python would start a text browser over the prompt."""
    if sys.platform in ("darwin", "win32") and "SSH_CONNECTION" not in os.environ:
        return True
    return any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
