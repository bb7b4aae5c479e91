"""Starts the page's server, and opens a browser on it."""

import os
import sys
import threading
import webbrowser

from cachetools import cached

from shello.http_server import serve_in_background
from shello.settings import Settings
from shello.web.access import AccessGuard
from shello.web.link import HOST, claim_link
from shello.web.routes import application
from trust import Masker


class PageServer:
    """Serves every stored conversation, on a thread, until the process ends."""

    def __init__(self, settings: Settings, masker: Masker) -> None:
        self._link = claim_link()
        self.awaited: set[str] = set()  # conversations that are stored with their first event
        app = application(f"/{self._link.token}", settings, masker, self.awaited)
        self._guard = AccessGuard(app, self._link)
        serve_in_background(self._guard, self._link.listener)

    def link_to(self, conversation: str) -> str:
        """Returns the link to a conversation's page, or with "" to the list."""
        return f"{self._link.origin}/{self._link.token}/{conversation}"

    def open_browser(self, url: str) -> None:
        """Does nothing with no desktop, where a text browser would take over the terminal."""
        has_desktop = any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
        if has_desktop or sys.platform in ("darwin", "win32"):
            ticket = self._guard.ticket_to(url)
            threading.Thread(target=webbrowser.open, args=[ticket], daemon=True).start()

    def tunnel_hint(self) -> str:
        """Returns how to reach the page, if the user has come to this machine by ssh."""
        port = self._link.port
        hint = f"On your own machine, first run: ssh -NL {port}:{HOST}:{port} THIS_HOST"
        return hint if "SSH_CONNECTION" in os.environ else ""


@cached({}, key=lambda *_: "the only one")
def page_server(settings: Settings, masker: Masker) -> PageServer:
    """Returns this process's server, which the first call starts."""
    return PageServer(settings, masker)
