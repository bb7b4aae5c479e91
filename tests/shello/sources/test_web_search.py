from functools import partial

import pytest

from shello.errors import UsageError
from shello.sources.errors import SourceError
from tests.support.http_service import HttpService
from tests.support.sources import ask
from tests.support.web_search import KEY, SEARCH_ENGINES, brave, searxng

PASSWORD = "plain-words-4417-only"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.mark.parametrize("kind", SEARCH_ENGINES)
def test_a_search_is_sent_without_secrets_and_its_results_stay_text(kind):
    with HttpService(SEARCH_ENGINES[kind]) as engine:
        config = {"type": kind, "url": engine.url, "token": KEY}
        reply = ask(config, f"login {TOKEN} failed {PASSWORD}", {"DB_PASSWORD": PASSWORD}, limit=2)
    (sent,) = engine.received
    assert "login failed" in (sent.params.get("q") or sent.body.decode())
    assert not any(secret in str(sent) for secret in (TOKEN, PASSWORD, "masked"))
    assert reply.summary == "results: 2, for: login failed"
    assert reply.data.decode().splitlines()[:4] == [
        "FATAL: sorry, too many clients already",
        "  https://forum.invalid/t/1",
        "  The error means that max_connections is reached. It's safe to use a pool.",
        r"Pools \x1b]0;owned\x07",
    ]


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (TOKEN, {}, "all secret"),
        ("x" * 401, {}, "limit of 400"),
        (" ", {}, "takes words"),
        ("x", {"since": "1d"}, "no time range"),
    ],
)
def test_what_cannot_be_searched_is_not_sent(query, options, message):
    with HttpService(searxng) as engine, pytest.raises(UsageError, match=message):
        ask({"type": "searxng", "url": engine.url}, query, **options)
    assert not engine.received


@pytest.mark.parametrize(
    ("kind", "answer", "message"),
    [
        ("brave", brave, "422: The provided subscription token is invalid"),
        ("tavily", SEARCH_ENGINES["tavily"], "401: Unauthorized: missing or invalid API key"),
        ("searxng", lambda _: (403, b"<!doctype html><title>403 Forbidden</title>"), "has json"),
    ],
)
def test_a_refusal_is_explained(kind, answer, message):
    with HttpService(answer) as engine, pytest.raises(SourceError, match=message):
        ask({"type": kind, "url": engine.url, "token": "wrong"}, "x")


def test_finding_nothing_differs_from_engines_that_are_down():
    with HttpService(brave) as engine:
        reply = ask({"type": "brave", "url": engine.url, "token": KEY}, "nothing")
    assert (reply.data, reply.partial) == (b"", "")
    with HttpService(partial(searxng, unresponsive=[["one", "timeout"]])) as engine:
        reply = ask({"type": "searxng", "url": engine.url}, "x")
    assert reply.partial == "these engines did not answer: one (timeout)"
