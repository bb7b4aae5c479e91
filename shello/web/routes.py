"""The page's addresses: the list, a conversation, an output's lines, and the static files."""

import hashlib
from collections.abc import Container
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route

from shello.conversation import Store
from shello.errors import ShelloError
from shello.outputs import Outputs, open_cache
from shello.report.html import stylesheet
from shello.settings import Settings
from shello.text import printable
from shello.web.incident import IncidentPages
from shello.web.listing import list_page
from shello.web.viewer import LinesRequest, OutputViewer, StillRunning
from truncation import CacheError, QueryError
from trust import Masker

_STATIC = Path(__file__).with_name("static")
# Not by `mimetypes`, which on Windows may call a script plain text.
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATUSES = {
    StillRunning: 409,
    ShelloError: 404,
    CacheError: 404,
    QueryError: 400,
    msgspec.ValidationError: 400,
}


def application(
    prefix: str, settings: Settings, masker: Masker, awaited: Container[str]
) -> Starlette:
    """`awaited` names conversations that have a page before they have an event."""
    site = _Site(settings, masker, awaited)
    routes = [
        Route("/", site.listing),
        Route("/static/{name}", site.static_file),
        Route("/{conversation}", site.incident),
        Route("/{conversation}/{cache_id}", site.lines),
    ]
    return Starlette(
        routes=[Mount(prefix, routes=routes)],
        exception_handlers=dict.fromkeys([*_STATUSES, Exception], site.failure),
    )


class _Site:
    """The handlers. Each runs on a thread, so a search holds up no update."""

    def __init__(self, settings: Settings, masker: Masker, awaited: Container[str]) -> None:
        self._settings = settings
        self._masker = masker
        self._awaited = awaited
        self._store = Store()
        self._cache = open_cache(settings)
        self._viewer = OutputViewer(self._store)
        self._incidents = IncidentPages(self._store, masker)
        own = (path for path in _STATIC.iterdir() if path.suffix in _MEDIA_TYPES)
        self._files = {path.name: path.read_text("utf-8") for path in own}
        self._files["page.css"] = stylesheet()

    def listing(self, request: Request) -> Response:
        show_all = "all" in request.query_params
        return _unless_known(request, list_page(self._store, self._masker.mask, show_all=show_all))

    def static_file(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in self._files:
            raise ShelloError("There is no such file.")
        return Response(self._files[name], media_type=_MEDIA_TYPES[Path(name).suffix])

    def incident(self, request: Request) -> Response:
        conversation = self._conversation(request)
        if conversation != request.path_params["conversation"]:  # `latest` may come to mean another
            return RedirectResponse(conversation, 303)
        return _unless_known(request, self._incidents.page(conversation))

    def lines(self, request: Request) -> Response:
        wanted = msgspec.convert(dict(request.query_params), LinesRequest, strict=False)
        reply = self._viewer.lines(self._outputs(request), request.path_params["cache_id"], wanted)
        return Response(msgspec.json.encode(reply), media_type="application/json")

    def failure(self, _: Request, error: Exception) -> Response:
        for kind, status in _STATUSES.items():
            if isinstance(error, kind):
                return PlainTextResponse(printable(self._masker.mask(str(error))), status)
        # Its text may quote an output, unmasked.
        return PlainTextResponse(
            f"That failed through a bug in Shello ({type(error).__name__}).", 500
        )

    def _conversation(self, request: Request) -> str:
        name: str = request.path_params["conversation"]
        return name if name in self._awaited else self._store.resolve(name)

    def _outputs(self, request: Request) -> Outputs:
        policy, formats = self._settings.digest_policy(), self._settings.log_formats()
        return Outputs(self._conversation(request), self._cache, self._masker, policy, formats)


def _unless_known(request: Request, page: str) -> Response:
    """Returns the page, or only that it is as the browser has it."""
    body = page.encode(errors="replace")
    headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()[:32]}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return HTMLResponse(body, headers=headers)
