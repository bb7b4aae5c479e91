"""Shello sends and reads what the vendors' own SDKs do."""

import json
import socket

import anthropic
import openai
import pytest

from shello.providers.apis.event_stream import DONE
from tests.support.model_server import KEY, Call, ModelServer, Raw
from tests.support.providers import Client, client_for

PATHS = {"chat": "/chat/completions", "responses": "/responses", "anthropic": "/v1/messages"}
REPLY = ["Voilà: \u2028 日本語\n\ndata: not an event", Call("run", command="df")]


def sdk_events(api, url, body):
    sdk = anthropic if api == "anthropic" else openai
    with sdk.Client(base_url=url, api_key=KEY) as client:
        options = {"cast_to": object, "stream": True, "stream_cls": sdk.Stream[object]}
        return list(client.post(PATHS[api], body=body, **options))


@pytest.mark.parametrize("api", PATHS)
def test_a_request_and_its_events_are_the_sdks(api):
    with client_for(api) as client:
        server = client.server
        client.turn("Hi.")
        ours = server.conversation()
        server.script(REPLY)
        sent = sdk_events(api, server.url, dict(ours))
        theirs = server.conversation()
        server.script(Raw([encoded(api, event) for event in sent]))
        with client.provider.events(PATHS[api], dict(ours)) as events:
            assert [event for event in events if event is not DONE] == sent
    assert len(sent) > 3
    assert (ours.path, dict(ours)) == (theirs.path, dict(theirs))
    for name in "accept", "content-type", "anthropic-version":
        assert ours.headers[name] == theirs.headers[name]
    assert ours.headers["authorization"] == f"Bearer {KEY}"


def encoded(api, event):
    name = "" if api == "chat" else f"event: {event['type']}\r\n"
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n".encode()


def test_anthropics_models_are_listed_page_by_page():
    pages = [
        {"data": [{"id": "b"}], "has_more": True, "last_id": "b"},
        {"data": [{"id": "a"}], "has_more": False, "last_id": "a"},
    ]
    with client_for("anthropic") as client:
        client.server.routes["/v1/models"] = lambda _: pages.pop(0)
        assert client.provider.list_models() == ["a", "b"]


def test_openai_is_told_the_organization_and_the_project(monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.0.1", *a, **k))
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    with ModelServer() as server:
        client = Client(server, base_url=server.url.replace("127.0.0.1", "api.openai.com"))
        client.turn("Hi.")
        client.provider.close()
    headers = server.conversation().headers
    assert (headers["openai-organization"], headers["openai-project"]) == ("org-1", "proj-1")
