"""What the OpenAI and Anthropic SDKs share: the HTTP client, the key and the ways to fail."""

import contextlib
import time
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import httpx2

from shello.providers.diagnosis import KEY_REMEDY, quote
from shello.providers.failures import ProviderError
from shello.providers.history import Json
from shello.providers.http_failures import refusal_in, unreachable
from shello.providers.wire import CONNECT_TIMEOUT, Wire
from shello.settings import PRESETS, api_key

# Both SDKs add headers from the environment, such as OPENAI_CUSTOM_HEADERS, whatever the URL.
SENT_HEADERS = {
    "accept",
    "accept-encoding",
    "anthropic-version",
    "authorization",
    "connection",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}
OPENAI_ACCOUNT_HEADERS = {"openai-organization", "openai-project"}
# The SDKs refuse an empty key, and look in the environment for a missing one.
NO_KEY = "none"
LIST_TIMEOUT = 15.0
# Long enough for a command to run between two requests, and under the usual idle limit of 60 s.
LIMITS = httpx2.Limits(keepalive_expiry=50)


class _Watched(httpx2.SyncByteStream):
    """Keep-alives reset the read timeout, so a server could send nothing else for ever."""

    def __init__(self, body: httpx2.SyncByteStream, silence: float) -> None:
        self._body = body
        self._patience = 3 * silence
        self.note_progress()

    def note_progress(self) -> None:
        self._deadline = time.monotonic() + self._patience

    def __iter__(self) -> Iterator[bytes]:
        for data in self._body:
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("only keep-alives")
            yield data

    def close(self) -> None:
        self._body.close()


class HttpWire(Wire):
    """Requests go through the SDK's `post`, and events come back as plain JSON.

    The typed methods would import hundreds more modules, and build a model for every token.
    """

    default_url: str
    sdk_error: type[Exception]

    @cached_property
    def url(self) -> httpx2.URL:
        try:
            return httpx2.URL(self.endpoint.base_url or self.default_url)
        except httpx2.InvalidURL as error:
            raise ProviderError(
                f"The base URL of {self.endpoint.provider} is not valid{quote(str(error), [])}"
            ) from None

    @abstractmethod
    def post(self, path: str, body: Json) -> Any:
        """The SDK's stream of events."""

    def client_options(self) -> Json:
        key = self.key
        return {
            "api_key": key,
            "base_url": self.url,
            "default_headers": {"Authorization": f"Bearer {key}"},
            "http_client": self._http,
            "max_retries": 0,
            "timeout": httpx2.Timeout(self.silence, connect=CONNECT_TIMEOUT),
        }

    @contextlib.contextmanager
    def events(self, path: str, body: Json) -> Iterator[Iterator[Json]]:
        with self.translated(), self.post(path, body) as stream:
            yield self._checked(stream)

    @contextlib.contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except (self.sdk_error, httpx2.HTTPError) as error:
            cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__
            response = getattr(error, "response", None)
            body = getattr(error, "body", None)
            if response is None and body is None:
                raise unreachable(cause or error, self._place, self.url, self.secrets) from None
            if response is None or response.is_success:
                raise refusal_in(body) from None
            if response.status_code == 401 and self.key == NO_KEY:
                raise self._no_key() from None
            moved_to = response.headers.get("location") if response.is_redirect else None
            raise refusal_in(moved_to or body, response.status_code, response.headers) from None

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    @cached_property
    def _http(self) -> httpx2.Client:
        try:
            # A redirect would take the conversation to an address that the user did not choose.
            return httpx2.Client(
                follow_redirects=False, limits=LIMITS, event_hooks={"request": [self._strip]}
            )
        except (ValueError, httpx2.InvalidURL):
            raise ProviderError(
                "A proxy variable cannot be read.",
                "Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY.",
            ) from None
        except OSError as error:
            raise ProviderError(
                f"The trusted certificates cannot be read{quote(str(error), [])}",
                "Check SSL_CERT_FILE and SSL_CERT_DIR.",
            ) from None

    def _strip(self, request: httpx2.Request) -> None:
        is_openai = f".{request.url.host}".endswith(".api.openai.com")
        allowed = SENT_HEADERS | OPENAI_ACCOUNT_HEADERS if is_openai else SENT_HEADERS
        for name in set(request.headers) - allowed:
            del request.headers[name]

    def _no_key(self) -> ProviderError:
        variable = self.endpoint.key_variable
        remedy = f"Set {variable}, or run `shello setup`." if variable else KEY_REMEDY
        return ProviderError(f"{self._place} wants a key, and none is set.", remedy)

    @cached_property
    def key(self) -> str:
        endpoint = self.endpoint
        key = (api_key(endpoint) or "").strip()
        preset = PRESETS.get(endpoint.preset)
        if not key and preset and preset.key_variable and preset.base_url == endpoint.base_url:
            raise self._no_key()
        if not (key.isascii() and key.isprintable()):
            reason = f"The key for {self.endpoint.provider} holds a character that no key has."
            raise ProviderError(reason, KEY_REMEDY)
        # A short key is a placeholder, and blanking it would garble the message.
        self.secrets = [secret for secret in (key, self.url.password) if len(secret) >= 8]
        return key or NO_KEY

    def _checked(self, stream: Any) -> Iterator[Json]:
        is_empty = True
        body = stream.response.stream = _Watched(stream.response.stream, self.silence)
        for event in stream:
            is_empty = False
            yield event
            body.note_progress()
        # Only now, as some servers label a real stream wrongly.
        if is_empty:
            self.check_is_stream(stream.response.headers.get("content-type", ""))

    @property
    def _place(self) -> str:
        return f"{self.endpoint.provider} at {self.url.netloc.decode()}"
