"""What a real OpenSearch cannot be made to show. tests/rigs/test_stores.py has the rest."""

import pytest

from shello.sources.errors import SourceError
from shello.sources.services.aggregations import AggregationTable
from tests.support.http_service import HttpService
from tests.support.sources import ask

FIELDS = {"indices": ["logs"], "fields": {"@timestamp": {"date": {}}}}
HIT = {"_index": "logs", "_id": "1", "_source": {"message": "hi"}, "sort": [1_900_000_000_000]}


@pytest.fixture
def store():
    with HttpService(lambda sent: FIELDS if sent.method == "GET" else server.result) as server:
        server.result = {"hits": {"total": {"value": 1}, "hits": [HIT]}}
        server.config = {"type": "elasticsearch", "url": server.url}
        yield server


@pytest.mark.parametrize(
    "index",
    ["_scripts", "a,_template", "a/_doc", "a/_delete_by_query?x=", "..", "a#", "a b", "a,", "a\\b"],
)
def test_no_index_name_leads_to_another_api(store, index):
    for options in ({}, {"list": "fields"}):
        with pytest.raises(SourceError, match=r"is not (the|a) name"):
            ask(store.config, "*", index=index, **options)
    assert not store.received


def test_patterns_exclusions_and_remote_clusters_are_names(store):
    ask(store.config, "*", index="logs-*, -logs-old,eu:app%2F")
    assert store.received[-1].path == "/logs-*,-logs-old,eu:app%252F/_search"


@pytest.mark.parametrize(
    ("said", "partial"),
    [
        ({}, ""),
        ({"timed_out": True}, "the search timed out"),
        ({"_clusters": {"total": 2, "skipped": 1}}, "a remote cluster did not answer in full"),
        (
            {"_shards": {"total": 5, "failed": 2, "failures": [{"reason": {"reason": "no node"}}]}},
            "2 of 5 shards failed (no node)",
        ),
    ],
)
def test_a_partial_reply_says_why(store, said, partial):
    store.result |= said
    assert ask(store.config, "*").partial == partial


@pytest.mark.parametrize(
    "query",
    ["@timestamp:[now-1d TO now]", '{"query": {"range": {"@timestamp": {"gte": "now-1d"}}}}'],
)
def test_a_querys_own_range_is_not_narrowed_in_silence(store, query):
    assert "cut to one hour" in ask(store.config, query).partial
    assert not ask(store.config, query, since="1d").partial


def test_amazons_service_gets_signed_requests(store):
    keys = {"AWS_ACCESS_KEY_ID": "AKIDEXAMPLE", "AWS_SECRET_ACCESS_KEY": "made-up"}
    ask(store.config | {"aws_region": "eu-west-1"}, "*", env=keys)
    assert all(
        "/eu-west-1/es/aws4_request" in one.headers["authorization"] for one in store.received
    )


def test_a_key_from_a_log_is_no_formula_and_no_new_line():
    keys = {"buckets": [{"key": "=1+1\nx", "doc_count": 2}]}
    hour = {"key": 1_900_000_000_000, "key_as_string": "", "doc_count": 2, "agent": keys}
    table = AggregationTable({"time": {"buckets": [hour]}})
    assert table.written(table.rows) == b"time,agent,doc_count\n2030-03-17T17:46:40Z,'=1+1\\nx,2\n"
