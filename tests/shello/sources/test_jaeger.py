"""Jaeger's API v3, against a stand-in. tests/rigs/test_stores.py asks a real Jaeger 1."""

import pytest

from shello.sources.errors import SourceError
from tests.support.http_service import HttpService
from tests.support.sources import ask
from tests.support.stores.incident import findings_in
from tests.support.traces import checkouts, otlp

SPANS = checkouts(60, lambda n: {"charge": 900} if n > 40 else {})


def only_v3(request):
    if request.path == "/api/v3/services":
        return {"services": ["web", "payment"]}
    if request.path != "/api/v3/traces":
        return 404, b"404 page not found"
    if request.params["query.service_name"] != "web":
        return 404, {"error": {"httpCode": 404, "message": "No traces found"}}
    return {"result": otlp(SPANS)}


@pytest.fixture
def jaeger():
    with HttpService(only_v3) as server:
        server.config = {"type": "jaeger", "url": server.url}
        yield server


def test_a_search_gives_traces_whose_fault_is_found(jaeger):
    reply = ask(jaeger.config, "web operation='POST /checkout' minDuration=5ms error=true")
    assert reply.summary.startswith("traces: 60") and not reply.partial
    assert "payment" in findings_in(reply)[0]
    assert jaeger.received[-1].params.items() >= {
        ("query.operation_name", "POST /checkout"),
        ("query.duration_min", "5ms"),
        ("query.attributes", '{"error":"true"}'),
        ("query.search_depth", "200"),
    }


def test_sql_has_a_row_for_each_span_on_its_own_line(jaeger, shello):
    data = ask(jaeger.config, "web").data
    (shello.cwd / "spans.json").write_bytes(data)
    sql = "select line from log where service = 'payment' and duration_ms >= 900"
    _, *numbers = shello.run("query", sql, "spans.json", "--format", "csv").stdout.split()
    assert len(numbers) == 20
    assert all(b'"name":"charge"' in data.split(b"\n")[int(n) - 1] for n in numbers)


def test_no_traces_is_an_answer_and_a_full_reply_may_be_partial(jaeger):
    assert ask(jaeger.config, "service=nobody").summary.startswith("traces: 0")
    assert "may be more traces" in ask(jaeger.config, "web", limit=60).partial
    assert ask(jaeger.config, list="services").data == b"payment\nweb\n"


@pytest.mark.parametrize("query", ["error=true", "web cart", "web service=cart", "web 'open"])
def test_a_search_that_is_unclear_is_not_sent(jaeger, query):
    with pytest.raises(SourceError, match=r"one service|cannot be read"):
        ask(jaeger.config, query)
    assert not jaeger.received
