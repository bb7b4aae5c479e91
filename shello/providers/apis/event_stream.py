"""Reads a response of server-sent events as JSON, in OpenAI's form and in Anthropic's."""

import json
import time
from collections.abc import Iterator

import httpx2

from shello.providers.http_failures import parse_api_error, parse_body
from shello.providers.protocol import Json

DONE: Json = {"type": "[DONE]"}  # stands for the mark that ends an OpenAI stream
STALL_FACTOR = 3  # keep-alives alone may go on for this many times as long as silence
MAX_EVENT_BYTES = 64 << 20  # the last event of Responses repeats the whole reply


def read_events(response: httpx2.Response, max_silence: float) -> Iterator[Json]:
    """Yields each event but the keep-alives, and raises one that is an error."""
    assert isinstance(response.stream, httpx2.SyncByteStream)
    body = response.stream = _StallDetector(response.stream, max_silence)
    # Some servers label a real stream wrongly.
    response.headers["content-type"] = "text/event-stream; charset=utf-8"
    for sent in httpx2.EventSource(response, MAX_EVENT_BYTES):
        if sent.data.startswith("[DONE]"):
            yield DONE
            return
        if sent.event == "error":
            raise parse_api_error(parse_body(sent.data))
        if not sent.data or sent.event == "ping":
            continue
        event = json.loads(sent.data)
        if event.get("error"):
            raise parse_api_error(event)
        yield event
        body.note_progress()


class _StallDetector(httpx2.SyncByteStream):
    """Times out a response that sends only keep-alives, which reset the read timeout."""

    def __init__(self, body: httpx2.SyncByteStream, max_silence: float) -> None:
        self._body = body
        self._max_stall = STALL_FACTOR * max_silence
        self.note_progress()

    def note_progress(self) -> None:
        self._deadline = time.monotonic() + self._max_stall

    def __iter__(self) -> Iterator[bytes]:
        for data in self._body:
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("only keep-alives")
            yield data

    def close(self) -> None:
        self._body.close()
