"""A server behind the SDK's own authorization server, which approves everyone at once."""

import contextlib
import secrets
import socket
import threading
import time

import uvicorn
from mcp.server import MCPServer
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import Context
from mcp.shared.auth import OAuthToken


class Authority:
    """Keeps clients and tokens in memory. A refresh token works once."""

    def __init__(self, origin):
        self.origin, self.url = origin, f"{origin}/mcp"
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.issued = []
        self.sign_ins = 0
        self.denies = False

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        self.sign_ins += 1
        code = secrets.token_hex(16)
        fields = params.model_dump(exclude={"state"}) | {"scopes": params.scopes or []}
        self.codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 300, **fields
        )
        answer = {"error": "access_denied"} if self.denies else {"code": code}
        return construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def exchange_authorization_code(self, client, code):
        return self._issue(client, code.scopes)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def exchange_refresh_token(self, client, token, scopes):
        return self._issue(client, scopes)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def revoke_token(self, token):
        self.access.clear()
        self.refresh.clear()

    def _issue(self, client, scopes):
        # These look like hashes, which the mask leaves alone unless it has been told of them.
        access, refresh = secrets.token_hex(20), secrets.token_hex(20)
        owner = {"client_id": client.client_id, "scopes": scopes, "resource": self.url}
        self.access[access] = AccessToken(token=access, **owner)
        self.refresh[refresh] = RefreshToken(token=refresh, **owner)
        self.issued += [access, refresh]
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)


@contextlib.contextmanager
def oauth_server(registers=True):
    """Serves on loopback from a thread, and gives the Authority."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        authority = Authority(f"http://127.0.0.1:{listener.getsockname()[1]}")
        settings = AuthSettings(
            issuer_url=authority.origin,
            resource_server_url=authority.url,
            validate_token_resource=True,
            client_registration_options=ClientRegistrationOptions(enabled=registers),
            revocation_options=RevocationOptions(enabled=True),
        )
        server = MCPServer("ops", auth_server_provider=authority, auth=settings, log_level="ERROR")

        @server.tool()
        def whoami(context: Context) -> str:
            return "you are " + context.request_context.request.headers["authorization"].split()[-1]

        config = uvicorn.Config(server.streamable_http_app(), log_level="error")
        web = uvicorn.Server(config)
        thread = threading.Thread(target=web.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield authority
        finally:
            web.should_exit = web.force_exit = True
            thread.join()
