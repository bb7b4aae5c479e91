"""Sends a source's requests. They go to the server in its `url` and to no other."""

import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
import msgspec

from shello import __version__
from shello.providers.diagnosis import error_detail
from shello.settings.addresses import is_loopback, same_server, server_of
from shello.settings.schema import SourceConfig
from shello.sources.credentials import SourceCredentials
from shello.sources.errors import SourceError
from shello.sources.registry import SOURCE_TYPES

T = TypeVar("T")
Params = Mapping[str, Any]  # a list repeats its key, and None leaves it out

MAX_BYTES = 100_000_000  # of all the replies to one query, unpacked
MAX_REDIRECTS = 5
CONNECT_SECONDS = 10
HIDDEN = "[credential]"
# A password such as "prometheus" or "20270102" also stands in honest data, which must not change.
_DISTINCT_SECRET = r"(?![a-z]{0,15}$|\d{0,15}$).{8,}"
_ERROR_KEYS = "error message Message msg detail reason errors root_cause caused_by"
_ADVICE = {
    401: "Check its credentials.",
    403: "Check that its credentials may read this.",
    404: "Check its url, with any path before the API.",
}


class SourceClient:
    """One source's connection. No credential is in what it returns or raises.

    `check_interrupt` is called between reads, and raises if the user has asked to stop.
    """

    def __init__(
        self,
        name: str,
        config: SourceConfig,
        env: Mapping[str, str],
        check_interrupt: Callable[[], None] = lambda: None,
    ):
        self.name = name
        self.config = config
        self.type = SOURCE_TYPES[config.type]
        self.credentials = SourceCredentials(name, config, env)
        self.check_interrupt = check_interrupt
        self._bytes_read = 0

    def get(self, path: str, shape: type[T], params: Params | None = None) -> T:
        """Returns the JSON at a path under the source's url, checked against `shape`."""
        return self.decode(self.request("GET", path, params=params), shape)

    def post(self, path: str, shape: type[T], body: Any, params: Params | None = None) -> T:
        """The same, for a read that takes a JSON body."""
        return self.decode(self.request("POST", path, params=params, json=body), shape)

    def request(
        self,
        method: str,
        path: str,
        *,
        params: Params | None = None,
        json: Any = None,
        form: Params | None = None,
        headers: Mapping[str, str] = {},
    ) -> bytes:
        """Returns the body of a successful reply. Put a name into `path` with `path_segment`."""
        deadline = time.monotonic() + self.config.timeout
        with self._translated_errors():
            url = self._url_of(path, params or {})
            for _ in range(MAX_REDIRECTS + 1):
                self.check_interrupt()
                request = self._http.build_request(
                    method, url, json=json, data=form, headers=dict(headers)
                )
                self._authenticate(request)
                with closing(self._http.send(request, stream=True)) as response:
                    if not response.has_redirect_location:
                        return self._body_of(response, deadline)
                url = self._redirected(url, response.headers["location"])
        raise self.error("redirects in a circle")

    def decode(self, body: bytes, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(body, type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            is_json = body.lstrip()[:1] in (b"{", b"[")
            detail = str(error) if is_json else body[:10_000].decode(errors="replace")
            raise self.misshapen(detail) from None

    def misshapen(self, detail: str) -> SourceError:
        problem = f"did not answer as {self.type.title} does"
        return self.error(problem, detail, "Check its type and url.")

    def error(
        self, problem: str, detail: str = "", advice: str = "", status: int | None = None
    ) -> SourceError:
        """Returns "NAME problem: detail. advice". `detail` may be the service's own words."""
        for secret in self._secrets():
            detail = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, detail)
        detail = self.without_secrets(detail.encode(errors="replace")).decode()
        return SourceError(
            f"{self.name} {problem}{error_detail(detail, ())} {advice}".strip(), status
        )

    def without_secrets(self, data: bytes) -> bytes:
        """Takes out the source's credentials, which a proxy may echo and a log store may hold."""
        for secret in self._secrets():
            if re.fullmatch(_DISTINCT_SECRET, secret):
                plain = secret.encode(errors="replace")
                in_json = msgspec.json.encode(plain.decode())[1:-1]
                for form in {plain, in_json, in_json.replace(b"/", rb"\/")}:
                    data = data.replace(form, HIDDEN.encode())
        return data

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    def _secrets(self) -> list[str]:
        return sorted(filter(None, self.credentials.secrets), key=len, reverse=True)

    @cached_property
    def _http(self) -> httpx2.Client:
        verify = self.credentials.tls()
        # A client that is given its transport ignores the proxy variables.
        direct = httpx2.HTTPTransport(verify=verify) if is_loopback(str(self._base)) else None
        timeout = self.config.timeout
        try:
            return httpx2.Client(
                headers={"user-agent": f"shello/{__version__}", "accept": "application/json"},
                verify=verify,
                transport=direct,
                timeout=httpx2.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
            )
        except (ValueError, httpx2.InvalidURL, OSError):
            advice = "Check the proxy variables, SSL_CERT_FILE and SSL_CERT_DIR."
            raise self.error("cannot be reached", advice=advice) from None

    @cached_property
    def _base(self) -> httpx2.URL:
        return httpx2.URL(self.credentials.url).copy_with(userinfo=b"", fragment=None)

    def _url_of(self, path: str, params: Params) -> httpx2.URL:
        given = httpx2.QueryParams({key: one for key, one in params.items() if one is not None})
        # Spaces as %20, which is the form that AWS signs.
        query = str(self._base.params.merge(given)).replace("+", "%20")
        prefix = self._base.raw_path.partition(b"?")[0].rstrip(b"/")
        return self._base.copy_with(raw_path=prefix + f"{path}?{query}".rstrip("?").encode())

    def _authenticate(self, request: httpx2.Request) -> None:
        request.headers.update(self.credentials.headers)
        if self.config.aws_region and self.type.aws_service:
            request.headers.update(self._aws_signature(request))

    def _aws_signature(self, request: httpx2.Request) -> dict[str, str]:
        from hashlib import sha256

        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

        try:
            if not (chain := self.credentials.aws.get_credentials()):
                raise NoCredentialsError
            keys = chain.get_frozen_credentials()
        except (BotoCoreError, ClientError) as error:
            advice = "Sign in with `aws login` or `aws sso login`, or set aws_profile."
            raise self.error("has no AWS credentials", str(error), advice) from None
        self.credentials.secrets.update(filter(None, (keys.secret_key, keys.token)))
        body = request.read()
        digest = {"x-amz-content-sha256": sha256(body).hexdigest()}
        signed = AWSRequest(request.method, str(request.url), digest, body)
        is_serverless = request.url.host.endswith(".aoss.amazonaws.com")
        service = "aoss" if is_serverless else self.type.aws_service
        SigV4Auth(keys, service, str(self.config.aws_region)).add_auth(signed)
        return dict(signed.headers.items())

    def _redirected(self, url: httpx2.URL, location: str) -> httpx2.URL:
        target = url.join(location).copy_with(userinfo=b"")
        if not same_server(str(target), str(self._base)):
            advice = (
                "Nothing was sent there. If it is no login page and you trust it, put it in url."
            )
            raise self.error("redirects to another server", server_of(str(target)), advice)
        return target

    def _body_of(self, response: httpx2.Response, deadline: float) -> bytes:
        chunks = []
        for chunk in response.iter_bytes():
            self.check_interrupt()
            chunks.append(chunk)
            self._bytes_read += len(chunk)
            if self._bytes_read > MAX_BYTES:
                problem = f"sent more than the limit of {MAX_BYTES // 10**6} MB"
                raise self.error(problem, advice="Narrow the query or its time range.")
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("it kept sending")
        body = self.without_secrets(b"".join(chunks))
        if response.is_success:
            return body
        status = response.status_code
        raise self.error(f"answered {status}", _message_in(body), _ADVICE.get(status, ""), status)

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except httpx2.ReadTimeout:
            advice = "Narrow the query or its time range, or raise its timeout."
            raise self.error(f"did not answer in {self.config.timeout} s", advice=advice) from None
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise self.error("cannot be sent that", str(error)) from None
        except (httpx2.HTTPError, ssl.SSLError) as error:
            is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            raise self.error(
                f"cannot be reached at {server_of(str(self._base))}",
                str(error) or type(error).__name__,
                "If a private authority signed it, set ca_file." if is_untrusted else "",
            ) from None


def path_segment(name: str) -> str:
    """Returns a name as one part of a path, so that it cannot lead to another part of the API."""
    if not name.strip("."):
        raise SourceError(f"{name!r} is not a name.")
    return quote(name, safe="*,:", errors="replace")


def _message_in(body: bytes) -> str:
    """Returns the service's own words, from any of the shapes that services give an error."""
    try:
        return _words_of(msgspec.json.decode(body))
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return body[:10_000].decode(errors="replace")


def _words_of(error: Any) -> str:
    if isinstance(error, list):
        return "; ".join(dict.fromkeys(map(_words_of, error)))
    if not isinstance(error, dict):
        return str(error)
    parts = (_words_of(error[key]) for key in _ERROR_KEYS.split() if error.get(key))
    return ": ".join(dict.fromkeys(parts)) or str(error)
