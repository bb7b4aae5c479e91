import json
from typing import get_args

from shello.settings.schema import SourceTypeName
from shello.sources.registry import SOURCE_TYPES
from tests.support.http_service import HttpService
from tests.support.sources import ask


def matrix(count=1, **more):
    result = [{"metric": {"pod": f"p{n}"}, "values": [[1, "0"], [2, "1"]]} for n in range(count)]
    return {"status": "success", "data": {"resultType": "matrix", "result": result}, **more}


def test_every_type_in_the_settings_has_a_row():
    assert set(get_args(SourceTypeName)) == set(SOURCE_TYPES)


def test_a_query_covers_the_last_hour_and_its_reply_is_unchanged():
    with HttpService(lambda _: matrix(2)) as service:
        config = {"type": "mimir", "url": f"{service.url}/prometheus/", "tenant": "shop"}
        reply = ask(config, "a + b")
    (sent,) = service.received
    assert (sent.path, sent.params["query"]) == ("/prometheus/api/v1/query_range", "a + b")
    assert int(sent.params["end"]) - int(sent.params["start"]) == 3600
    assert sent.headers["x-scope-orgid"] == "shop"
    assert json.loads(reply.data) == matrix(2)
    assert b'\n[1,"0"],\n' in reply.data
