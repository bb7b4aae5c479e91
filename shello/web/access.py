"""Lets through only reads, by the holder of the link, under the page's own host name."""

import hmac
import re
import secrets
import time

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shello.web.link import HOST, PageLink

TICKET_SECONDS = 120
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
REFUSAL = "This is not the page's link. `shello web` or /web prints it.\n"


class AccessGuard:
    """Stands before an application, which it serves under /TOKEN/.

    The token is in the path, since a cookie would go to every other port of 127.0.0.1 too.
    """

    def __init__(self, app: ASGIApp, link: PageLink) -> None:
        self._app = app
        self._link = link
        self._tickets: dict[str, tuple[str, float]] = {}

    def ticket_to(self, url: str) -> str:
        """Returns an address that leads to `url` once. A browser's arguments are public."""
        path = f"/{secrets.token_urlsafe(24)}"
        self._tickets[path] = url, time.monotonic() + TICKET_SECONDS
        return self._link.origin + path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] == "http":
            app = self._own_answer(Request(scope)) or self._app
            await app(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        # Another site can point its own name at 127.0.0.1. The port may be a tunnel's.
        if not re.fullmatch(rf"{re.escape(HOST)}(:\d+)?", request.headers.get("host", "")):
            return PlainTextResponse(REFUSAL, 403)
        path: str = request.scope["path"]
        url, expires = self._tickets.pop(path, ("", 0))
        if url and time.monotonic() < expires:
            return RedirectResponse(url, 303)
        given = path.removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(given.encode(errors="replace"), self._link.token.encode()):
            return PlainTextResponse(REFUSAL, 403, self._proof(request))
        if request.method not in ("GET", "HEAD"):
            return PlainTextResponse("The page only reads.\n", 405, {"Allow": "GET, HEAD"})
        self._link.keep()
        return None

    def _proof(self, request: Request) -> dict[str, str]:
        """Shows a page that has lost its server that this one knows the token.

        Until then the page keeps the token to itself, as anyone may have taken the port.
        """
        if not (challenge := request.headers.get("shello-challenge")):
            return {}
        signed = hmac.digest(self._link.token.encode(), challenge.encode(), "sha256")
        return {"Shello-Proof": signed.hex()}
