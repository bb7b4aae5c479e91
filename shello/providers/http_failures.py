"""Turns failed HTTP connections and error bodies into Shello's errors."""

import json
import ssl
from collections.abc import Iterator
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2

from shello.providers.api_error import ApiError
from shello.providers.diagnosis import broken_connection_error, error_detail, timeout_error
from shello.providers.failures import ProviderError
from shello.settings.addresses import is_loopback

# An error in mid-stream has a name where another has a status.
STATUS_BY_ERROR_NAME = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}


def connection_error(
    error: BaseException, who: str, url: httpx2.URL, secrets: list[str]
) -> ProviderError:
    """Returns the error for a request that got no response, with the likely remedy."""
    if isinstance(error, httpx2.ReadTimeout):
        return timeout_error(who)
    detail = error_detail(str(error) or type(error).__name__, secrets)
    if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return broken_connection_error(who, detail)
    reason = f"Cannot reach {who}{detail}"
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in _causes(error)):
        return ProviderError(reason, "If a private authority signed it, set SSL_CERT_FILE.")
    proxies = getproxies()
    is_direct = is_loopback(str(url)) or proxy_bypass(url.host)
    if proxies.keys() & {url.scheme, "all"} and not is_direct:
        reason = f"Cannot reach {who} through a proxy{detail}"
        remedy = "Check the proxy variables, or list the host in NO_PROXY."
    else:
        remedy = "Check that the server is running, and the network and the base URL."
    return ProviderError(reason, remedy, retryable=True)


def parse_body(text: str) -> Any:
    """Returns an error's body as JSON or, from a proxy that writes none, as text."""
    try:
        return json.loads(text)
    except ValueError:
        return text.strip()


def parse_api_error(body: Any, status: int | None = None, headers: Any = None) -> ApiError:
    """Reads an error in any of the shapes that servers give it."""
    if isinstance(body, list) and body:
        body = body[0]
    while isinstance(body, dict) and body.get("error"):
        body = body["error"]
    if not isinstance(body, dict):
        return ApiError(status, "", str(body or ""), headers)
    codes = [str(body[name]) for name in ("code", "type", "status") if body.get(name)]
    message = str(body.get("message") or body.get("detail") or body)
    # OpenRouter puts the words of the provider behind it here.
    if isinstance(body.get("metadata"), dict) and body["metadata"].get("raw"):
        message += f" ({body['metadata']['raw']})"
    named = (
        int(c) if len(c) == 3 and c.isdecimal() else STATUS_BY_ERROR_NAME.get(c) for c in codes
    )
    status = status or next(filter(None, named), None)
    details = {name: value for name, value in body.items() if name not in ("message", "param")}
    return ApiError(status, " ".join(codes), message, headers, str(details))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
