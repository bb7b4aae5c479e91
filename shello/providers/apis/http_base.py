"""The base class of OpenAI's and Anthropic's APIs: the HTTP client, the key and the errors."""

import base64
import contextlib
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import httpx2

from shello import __version__
from shello.messages import Request
from shello.providers.apis.base import CONNECT_TIMEOUT, MIN_SECRET_CHARS, BaseApi
from shello.providers.apis.event_stream import read_events
from shello.providers.diagnosis import KEY_REMEDY, error_detail
from shello.providers.failures import ProviderError
from shello.providers.http_failures import connection_error, parse_api_error, parse_body
from shello.providers.protocol import Json, Notice
from shello.providers.reply_builder import ReplyBuilder
from shello.providers.truncation_guard import TruncationGuard
from shello.settings import PRESETS, Endpoint
from shello.settings.addresses import is_loopback
from shello.settings.credentials.keys import api_key

KEY_HEADERS = {"authorization", "x-api-key", "api-key"}
NO_KEY = "none"  # some local servers want a key, though any will do
LIST_TIMEOUT = 15.0
LOOK_UP_TIMEOUT = 5.0
# Long enough for a command to run between two requests, and under the usual idle limit of 60 s.
POOL_LIMITS = httpx2.Limits(keepalive_expiry=50)


class HttpApi(BaseApi):
    """An API that takes JSON and answers with server-sent events.

    The vendors' SDKs would add only this plumbing, and take 0.3 to 0.7 s to import. Tests compare
    what is sent and read here with what they send and read.
    """

    default_url: str

    def __init__(self, endpoint: Endpoint, default_output: int | None = None) -> None:
        super().__init__(endpoint, default_output)
        self._guard = TruncationGuard(endpoint, self.limits, self.fetch)

    @cached_property
    def url(self) -> httpx2.URL:
        try:
            return httpx2.URL(self.endpoint.base_url or self.default_url)
        except httpx2.InvalidURL as error:
            raise ProviderError(
                f"The base URL of {self.endpoint.provider} is not valid"
                f"{error_detail(str(error), [])}"
            ) from None

    @cached_property
    def base(self) -> str:
        """The address that the API's paths follow."""
        return str(self.url.copy_with(query=None)).rstrip("/")

    @cached_property
    def root(self) -> str:
        """The address above /v1."""
        return str(self.url.copy_with(query=None)).rstrip("/").removesuffix("/v1")

    @abstractmethod
    def api_headers(self) -> dict[str, str]:
        """Returns the headers that this API adds to every request."""

    def prepare(self, request: Request) -> None:
        self._guard.before(request)

    def check_was_read(self, request: Request, builder: ReplyBuilder) -> Iterator[Notice]:
        return self._guard.after(request, builder.usage)

    def is_relayed(self) -> bool:
        with contextlib.suppress(ProviderError), self._diagnosed_errors(Request("", ())):
            return self._guard.is_relayed
        return False  # a server that is down passes nothing on

    def fetch(self, path: str, body: Json | None = None) -> Json:
        """Returns the JSON at a path under `root`, or {} if the server has no answer to it."""
        with self.translated_errors():
            try:
                response = self._http.request(
                    "GET" if body is None else "POST",
                    self.root + path,
                    json=body,
                    # A server that does not know the path may leave the body unread.
                    headers=None if body is None else {"connection": "close"},
                    timeout=_timeout(LOOK_UP_TIMEOUT if body is None else self.max_silence),
                )
                answer = response.json() if response.is_success else None
            except (httpx2.ReadTimeout, httpx2.ReadError, httpx2.RemoteProtocolError, ValueError):
                answer = None
        return answer if isinstance(answer, dict) else {}

    def get_list(self, path: str, query: Json | None = None) -> Any:
        """Returns the JSON at a path under `base`, and raises if the server refuses."""
        with self.translated_errors():
            response = self._http.get(self.base + path, params=query, timeout=LIST_TIMEOUT)
            self._raise_for_status(response)
            return response.json()

    @contextlib.contextmanager
    def events(self, path: str, body: Json) -> Iterator[Iterator[Json]]:
        """Posts the body, and yields an iterator over the response's events."""
        url, timeout = self.base + path, _timeout(self.max_silence)
        with (
            self.translated_errors(),
            self._http.stream("POST", url, json=body, timeout=timeout) as response,
        ):
            self._raise_for_status(response)
            yield self._read_events(response)

    @contextlib.contextmanager
    def translated_errors(self) -> Iterator[None]:
        """Turns a failed connection in the block into ProviderError."""
        try:
            yield
        except httpx2.HTTPError as error:
            raise connection_error(error, self._who, self.url, self.secrets) from None

    def _raise_for_status(self, response: httpx2.Response) -> None:
        if response.is_success:
            return
        if response.status_code == 401 and self.key == NO_KEY and not self.endpoint.headers:
            raise self._no_key()
        response.read()
        moved_to = response.headers.get("location") if response.is_redirect else None
        body = moved_to or parse_body(response.text)
        raise parse_api_error(body, response.status_code, response.headers)

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    @cached_property
    def _http(self) -> httpx2.Client:
        try:
            # A client that is given its transport ignores the proxy variables.
            direct = (
                httpx2.HTTPTransport(limits=POOL_LIMITS) if is_loopback(str(self.url)) else None
            )
            return httpx2.Client(
                # A redirect would take the conversation to an address that the user did not choose.
                follow_redirects=False,
                headers={"accept": "application/json", "user-agent": f"shello/{__version__}"},
                limits=POOL_LIMITS,
                transport=direct,
                event_hooks={"request": [self._set_headers_and_query]},
            )
        except (ValueError, httpx2.InvalidURL):
            raise ProviderError(
                "A proxy variable cannot be read.",
                "Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY.",
            ) from None
        except OSError as error:
            raise ProviderError(
                f"The trusted certificates cannot be read{error_detail(str(error), [])}",
                "Check SSL_CERT_FILE and SSL_CERT_DIR.",
            ) from None

    def _set_headers_and_query(self, request: httpx2.Request) -> None:
        """Gives a request the endpoint's headers and query."""
        request.headers.update(
            self.api_headers() | self._credentials() | dict(self.endpoint.headers)
        )
        if query := self.url.query:
            request.url = request.url.copy_with(
                query=b"&".join(filter(None, [query, request.url.query]))
            )

    def _credentials(self) -> dict[str, str]:
        key, url = self.key, self.url
        if url.userinfo:
            login = base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
            return {"authorization": f"Basic {login}"}
        if key == NO_KEY and self.endpoint.headers:
            return {}  # the key may be among them, and a gateway would refuse the placeholder
        is_azure = self.endpoint.preset == "azure" or url.host.endswith(".azure.com")
        # Azure's dated API versions take a key only here, and an Entra token only as a bearer.
        also = {"api-key": key} if is_azure and not key.startswith("eyJ") else {}
        return {"authorization": f"Bearer {key}", **also}

    def _no_key(self) -> ProviderError:
        variable = self.endpoint.key_variable
        remedy = f"Set {variable}, or run `shello setup`." if variable else KEY_REMEDY
        return ProviderError(f"{self._who} wants a key, and none is set.", remedy)

    @cached_property
    def key(self) -> str:
        endpoint = self.endpoint
        key = (api_key(endpoint) or "").strip()
        preset = PRESETS.get(endpoint.preset)
        needs_one = preset and preset.key_variable and preset.base_url == endpoint.base_url
        if needs_one and not (key or dict(endpoint.headers).keys() & KEY_HEADERS):
            raise self._no_key()
        if not (key.isascii() and key.isprintable()):
            reason = f"The key for {self.endpoint.provider} holds a character that no key has."
            raise ProviderError(reason, KEY_REMEDY)
        self.secrets += (each for each in (key, self.url.password) if len(each) >= MIN_SECRET_CHARS)
        return key or NO_KEY

    def _read_events(self, response: httpx2.Response) -> Iterator[Json]:
        content_type, is_empty = response.headers.get("content-type", ""), True
        for event in read_events(response, self.max_silence):
            is_empty = False
            yield event
        if is_empty:
            self.check_is_stream(content_type)

    @property
    def _who(self) -> str:
        return f"{self.endpoint.provider} at {self.url.netloc.decode()}"


def _timeout(silence: float) -> httpx2.Timeout:
    return httpx2.Timeout(silence, connect=CONNECT_TIMEOUT)
