"""/mcp login and logout, against the SDK's authorization server."""

import json
import re
import stat

import httpx2
from mcp.shared.auth import OAuthClientInformationFull

from tests.support.mcp_servers.with_oauth import oauth_server
from tests.support.model_server import Call
from tests.support.sshd import free_port
from tests.support.terminal import CTRL_C

WHOAMI = Call("mcp__ops__whoami")
LOGIN = "`/mcp login ops`"


def set_up(shello, **servers):
    servers = {name: config | {"allow": ["*"]} for name, config in servers.items()}
    shello.write_settings(json.dumps({"mcp_servers": servers}), "user-settings.json")


def begin_login(terminal):
    """Returns the address to which the authorization server sends the browser back."""
    shown = terminal.text.count("Address (Enter")
    terminal.enter("/mcp login ops")
    terminal.wait_until(lambda: terminal.text.count("Address (Enter") > shown)
    url = re.findall(r"http://\S+/authorize\?[!-~]+", terminal.raw.decode())[-1]
    assert "code_challenge_method=S256" in url
    return httpx2.get(url, trust_env=False).headers["location"]


def test_a_pasted_sign_in_lasts_is_refreshed_and_stays_secret(shello, model, home):
    with oauth_server() as authority, oauth_server() as other:
        set_up(shello, ops={"url": authority.url}, other={"url": other.url})
        terminal = shello.repl(columns=200)
        assert LOGIN in terminal.run("/mcp start ops")
        assert not authority.clients

        callback = begin_login(terminal)
        terminal.enter(callback.replace("state=", "state=a"))
        terminal.wait_for("That is not this sign-in's")
        assert "ops is running, with 1 tool" in terminal.run(f" {callback} ")
        assert "`/mcp login other`" in terminal.run("/mcp start other")

        authority.access.clear()  # as if it had expired
        model.script(WHOAMI, "Done.")
        assert shello.run("-p", "look").returncode == 0
        assert "you are [masked:" in model.requests[-1].results[0].text
        assert (len(authority.issued), authority.sign_ins) == (4, 1)
        tokens = home / ".shello_cli/mcp/oauth.sqlite3"
        assert stat.S_IMODE(tokens.stat().st_mode) == 0o600
        for path in (home / ".shello_cli").glob("*"):
            stored = path.read_bytes() if path.is_file() else b""
            assert not any(token.encode() in stored for token in authority.issued), path

        assert "Signed out of ops.\n" in terminal.run("/mcp logout ops") + "\n"
        assert not authority.refresh
        assert not any(token.encode() in tokens.read_bytes() for token in authority.issued)
        assert "not signed in" in terminal.run("/mcp logout ops")


def test_a_browser_here_ends_the_wait_and_a_lost_grant_asks_again(shello, model):
    with oauth_server() as authority:
        set_up(shello, ops={"url": authority.url})
        terminal = shello.repl(columns=200)
        begin_login(terminal)
        terminal.send(CTRL_C)
        terminal.wait_for_prompt()

        for authority.denies, outcome in ((True, "access was denied"), (False, "ops is running")):
            httpx2.get(begin_login(terminal), trust_env=False)
            terminal.wait_for(outcome)
            terminal.wait_for_prompt()

        authority.access.clear()
        authority.refresh.clear()
        model.script(WHOAMI, "Done.")
        terminal.run("? look")
        assert LOGIN in model.requests[-1].results[0].text
        assert authority.sign_ins == 3


def test_a_registered_client_and_a_run_with_no_terminal(shello, model):
    port = free_port()
    with oauth_server(registers=False) as authority:
        authority.clients["shello"] = OAuthClientInformationFull(
            client_id="shello",
            client_secret="correct-horse",
            redirect_uris=[f"http://127.0.0.1:{port}/callback"],
            token_endpoint_auth_method="client_secret_post",
        )
        client = {"oauth_client_id": "shello", "oauth_issuer": authority.origin, "oauth_port": port}
        client |= {"url": authority.url, "oauth_client_secret": "${MINE}"}
        set_up(shello, ops=client, bare={"url": authority.url})
        shello.env |= {"MINE": "correct-horse", "HTTP_PROXY": model.origin}  # which is no proxy
        model.script(WHOAMI, "Done.")
        result = shello.run(stdin="? look\n/mcp login ops\n")
        assert LOGIN in model.requests[-1].results[0].text
        assert "Signing in needs a terminal" in result.stdout + result.stderr
        assert not authority.sign_ins

        shello.env["BROWSER"] = "curl -sLo /dev/null --noproxy * %s"
        result = shello.run(stdin="/mcp login bare\n/mcp login ops\n")
        assert "set oauth_client_id" in result.stdout + result.stderr
        assert f"oauth_issuer: {authority.origin}" in result.stdout
        assert "ops is running" in result.stdout
