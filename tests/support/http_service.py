"""A stand-in for an HTTP service, which answers by a function and keeps what it was sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit


class Received(NamedTuple):
    method: str
    target: str  # the path and the query, as they were sent
    headers: dict  # by lower-case name
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def params(self):
        """Those of the address or of a form. Only a repeated one is a list."""
        is_form = "urlencoded" in self.headers.get("content-type", "")
        found = parse_qs(self.body.decode() if is_form else urlsplit(self.target).query)
        return {name: values if values[1:] else values[0] for name, values in found.items()}


class HttpService:
    """`answer` takes a `Received`, and returns a body, (status, body) or (status, body, headers).

    A body that is not bytes is sent as JSON.
    """

    def __init__(self, answer, tls=None, port=0):
        self.answer = answer
        self.received = []
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.service = self
        self._server.handle_error = lambda *_: None  # a client may hang up, or fail a handshake
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.command, self.path, headers, body)
        self.server.service.received.append(request)
        answer = self.server.service.answer(request)
        status, body, *more = answer if isinstance(answer, tuple) else (200, answer)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-length": len(body), **(more[0] if more else {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_DELETE = do_GET

    def log_message(self, *args):
        pass
