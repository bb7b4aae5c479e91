"""OAuth for HTTP servers, through the SDK. Only `signing_in` ever involves the user."""

import contextlib
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp.client.oauth import (
    Challenge,
    FileOAuthStore,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StoredTokens,
    StoreKey,
    UserAuth,
    authorize_in_browser,
)

from shello.mcp.client.records import ServerError
from shello.paths import private_dir
from shello.settings import McpServer

Learn = Callable[[str], None]  # tells the mask of a secret

_NO_PROXY = dict.fromkeys(("all://127.0.0.1", "all://localhost", "all://[::1]"))


class _TokenStore(FileOAuthStore):
    """The SDK's private file. The mask learns each token before any server can echo it."""

    def __init__(self, learn: Learn) -> None:
        super().__init__(private_dir("mcp"), encryption_key=None)
        self._learn = learn

    async def get(self, key: StoreKey) -> str | None:
        self._note(key, value := await super().get(key))
        return value

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        self._note(key, value)
        return await super().compare_and_set(key, expected, value, ttl)

    def _note(self, key: StoreKey, value: str | None) -> None:
        with contextlib.suppress(ValueError):  # the SDK deals with a value that it cannot read
            stored = key.kind == "tokens" and value and StoredTokens.model_validate_json(value)
            if stored and stored.tokens:
                self._learn(stored.tokens.access_token)
                self._learn(stored.tokens.refresh_token or "")


def stored_auth(config: McpServer, learn: Learn) -> UserAuth:
    """Returns what sends and refreshes the tokens that are stored for the server's URL."""
    url = str(config.url)
    app = OAuthApp(
        "Shello",
        store=_TokenStore(learn),
        server_settings={url: _server_settings(config)},
        http_client_factory=lambda: httpx2.AsyncClient(mounts=_NO_PROXY),
    )
    return app.auth(url, user_id="local")


def _server_settings(config: McpServer) -> ServerSettings:
    issuer, client_id = config.oauth_issuer, config.oauth_client_id
    if client_id and not issuer:
        raise ServerError("its oauth_client_id needs oauth_issuer, the server that issued it")
    # Without a fixed issuer, the path must tell which authorization server has answered.
    path = "callback" if issuer else "{issuer_hash}/callback"
    try:
        return ServerSettings(
            client=RegisteredClient(
                issuer=issuer, client_id=client_id, client_secret=config.oauth_client_secret
            )
            if issuer and client_id
            else None,
            issuer=issuer,
            scopes=config.oauth_scopes or None,
            redirect_uri=f"http://127.0.0.1:{config.oauth_port or 0}/{path}",
            allow_fixed_redirect_uri=bool(issuer),
        )
    except ValueError as error:
        raise ServerError("its OAuth settings are not valid", str(error)) from None


class SignIn(NamedTuple):
    """A sign-in that waits for the browser to come back."""

    url: str  # the authorization server's page
    local_url: str  # leads there from this machine, and is safe on a command line
    outcome: Future[None]

    def paste(self, address: str) -> bool:
        """Takes the address at which another machine's browser ended. Returns whether it fits."""
        try:
            pasted = urlsplit("".join(address.split()).strip("'\"<>"))
            if parse_qs(pasted.query).get("state") != parse_qs(urlsplit(self.url).query)["state"]:
                return False
            # Whatever host it names, it goes to the SDK's listener alone.
            target = urlsplit(self.local_url)._replace(path=pasted.path, query=pasted.query)
            return httpx2.get(target.geturl(), trust_env=False).is_success
        except (ValueError, httpx2.InvalidURL, httpx2.TransportError):
            return self.outcome.done()


@contextlib.contextmanager
def signing_in(auth: UserAuth, challenge: Challenge | None) -> Iterator[SignIn]:
    """Starts a sign-in, which leaving the block cancels. Raises ServerError if it fails."""
    addresses: queue.SimpleQueue[tuple[str, str] | None] = queue.SimpleQueue()

    async def publish(local_url: str) -> None:
        async with httpx2.AsyncClient(trust_env=False) as client:
            addresses.put(((await client.get(local_url)).headers["location"], local_url))

    async def authorize() -> None:
        try:
            await authorize_in_browser(auth, challenge, open_url=publish)
        except OAuthError as error:
            raise ServerError(explain(error), detail(error)) from None

    with start_blocking_portal() as portal:
        outcome = portal.start_task_soon(authorize)
        outcome.add_done_callback(lambda _: addresses.put(None))
        try:
            if not (started := addresses.get()):
                raise outcome.exception() or ServerError("it ended before it began")
            yield SignIn(*started, outcome)
        finally:
            outcome.cancel()


def sign_out(auth: UserAuth) -> bool | None:
    """Deletes the tokens. Returns whether they were revoked too, or None if there were none."""

    async def delete() -> bool | None:
        had_tokens = await auth.get_tokens() is not None
        revoked = await auth.delete_tokens()
        return revoked if had_tokens else None

    try:
        return anyio.run(delete)
    except OAuthError as error:
        raise ServerError(explain(error), detail(error)) from None


def explain(error: OAuthError) -> str:
    """Returns the cause in Shello's own words, as the SDK's can quote a server."""
    if isinstance(error, PreRegistrationRequiredError):
        return (
            "its authorization server does not register clients. Register Shello there, with the "
            "redirect http://127.0.0.1:PORT/callback, and set oauth_client_id, oauth_issuer and "
            "oauth_port"
        )
    return {
        "access_denied": "access was denied",
        "expired": "the browser did not come back in time",
        "insecure_server_url": "OAuth needs an https address",
        "port_unavailable": "its oauth_port is in use",
    }.get(error.reason, "OAuth failed")


def detail(error: OAuthError) -> str:
    if isinstance(error, PreRegistrationRequiredError):
        return f"oauth_issuer: {error.issuer}"
    return "" if error.reason == "insecure_server_url" else f"{error}\n{error.description or ''}"
