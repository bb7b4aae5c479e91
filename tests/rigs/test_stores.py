"""A real OpenSearch, a real Jaeger and moto as sources, each with a planted fault."""

import json
import time
from datetime import UTC, datetime

import pytest

from shello.sources.errors import SourceError
from tests.support.sources import ask, configure
from tests.support.stores.incident import (
    ODD_POD,
    findings_in,
    index_documents,
    iso,
    log_lines,
    send_traces,
)
from tests.support.stores.servers import running_jaeger, running_moto, running_opensearch
from tests.support.traces import checkouts

pytestmark = [pytest.mark.rig, pytest.mark.timeout(600)]

KEYS = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing"}


def records_of(reply):
    return [json.loads(line) for line in reply.data.splitlines()]


@pytest.fixture(scope="module")
def opensearch():
    with running_opensearch() as server:
        documents = [
            {"@timestamp": iso(at), "kubernetes": {"pod_name": pod}} | json.loads(line) | {"ts": 0}
            for at, pod, line in log_lines()
        ]
        index_documents(server, "logs-books", documents, settings={"number_of_shards": 3})
        index_documents(server, "orders", [{"made": iso(time.time() - n * 999)} for n in range(9)])
        server.config = {"type": "opensearch", "url": str(server.base_url), "index": "logs-*"}
        yield server


class TestOpenSearch:
    def test_the_digest_names_the_fault_and_its_line_shows_it(self, opensearch, shello):
        configure(logs=opensearch.config)
        assert shello.run("source", "logs", "status:200").returncode == 0
        made = json.loads(shello.run("digest", "cmd_001", "--format", "json").stdout)
        assert "rose" in made["findings"][0]["text"] and ODD_POD in made["findings"][0]["text"]
        assert ODD_POD in shello.run("show", f"cmd_001:{made['findings'][0]['line']}").stdout
        counted = shello.run("query", "select count(*) from cmd_001 where status = 200")
        (count,) = records_of(
            ask(opensearch.config, '{"size": 0, "query": {"term": {"status": 200}}}')
        )
        assert counted.stdout.split()[-1].replace(",", "") == str(count["count"])

    def test_aggregations_over_time_have_findings_and_a_chart(self, opensearch, shello):
        pods = {"terms": {"field": "kubernetes.pod_name.keyword"}}
        pods["aggs"] = {"latency": {"percentiles": {"field": "latency_ms", "percents": [50]}}}
        minutes = {"date_histogram": {"field": "@timestamp", "fixed_interval": "1m"}}
        query = json.dumps({"aggs": {"time": minutes | {"aggs": {"pod": pods}}}})
        assert ODD_POD in findings_in(ask(opensearch.config, query))[0]
        configure(logs=opensearch.config)
        shello.run("source", "logs", query)
        terminal = shello.spawn("query", 'select time, pod, "latency.p50" from cmd_001')
        terminal.wait_for("█")

    def test_other_aggregations_are_rows_that_say_what_they_leave_out(self, opensearch):
        failed = {"filter": {"range": {"status": {"gte": 500}}}}
        inner = {"failed": failed, "ms": {"stats": {"field": "latency_ms"}}}
        top = {"terms": {"field": "status", "size": 1, "shard_size": 9}, "aggs": inner}
        reply = ask(opensearch.config, json.dumps({"aggs": {"status": top}}))
        (row,) = records_of(reply)
        assert (row["status"], row["failed.doc_count"]) == (200, 0)
        assert row["ms.count"] == row["doc_count"] > 1000
        assert reply.partial == "status has only its top values; raise its size for more"

    @pytest.mark.parametrize("kind", ["date", "date_nanos"])
    def test_no_hit_is_lost_or_doubled_where_pages_end_within_one_moment(self, opensearch, kind):
        start = int(time.time()) - 60
        documents = [{"at": iso(start + n // 6000), "n": n} for n in range(13_000)]
        for half, mapped in enumerate(["date", kind]):
            mappings = {"properties": {"at": {"type": mapped}}}
            index_documents(opensearch, f"{kind}-{half}", documents[half::2], mappings=mappings)
        reply = ask(opensearch.config, "*", index=f"{kind}-*", limit=13_000)
        assert sorted(one["n"] for one in records_of(reply)) == list(range(13_000))
        assert not reply.partial
        reply = ask(opensearch.config, "*", index=f"{kind}-*", limit=7000)
        assert sorted(one["n"] for one in records_of(reply)) == list(range(6000, 13_000))
        assert "the latest 7,000 of 13,000 hits" in reply.partial

    def test_the_time_field_is_found_and_indices_that_lack_it_are_named(self, opensearch):
        assert ask(opensearch.config, "*", index="orders").summary.startswith("hits: 4 by made")
        reply = ask(opensearch.config, "status:500", index="logs-*,orders")
        assert reply.partial == "indices with no @timestamp were not searched (orders)"

    def test_a_querys_own_order_is_kept(self, opensearch):
        reply = ask(opensearch.config, '{"sort": [{"latency_ms": "desc"}], "size": 5}')
        times = [one["latency_ms"] for one in records_of(reply)]
        assert times == sorted(times, reverse=True) and "it has 5 of" in reply.partial

    @pytest.mark.parametrize(
        ("query", "index", "message"),
        [
            ("a:(b", "logs-*", r"Failed to parse query \[a:\(b\]"),
            ("a:(b", "logs-*,orders", "Failed to parse query"),
            ('{"query": {"macth": {}}}', "logs-*", r"unknown query \[macth\]"),
            ("*", "log", r"no such index \[log\]"),
            ("*", "lgo*", "no index that matches"),
        ],
    )
    def test_a_mistake_is_an_error_that_names_it(self, opensearch, query, index, message):
        with pytest.raises(SourceError, match=message):
            ask(opensearch.config, query, index=index)

    def test_indices_and_fields_are_listed(self, opensearch):
        assert ask(opensearch.config, "book", list="indices").data == b"logs-books\n"
        assert ask(opensearch.config, "latency", list="fields").data == b"latency_ms float\n"


@pytest.fixture(scope="module")
def jaeger(tmp_path_factory):
    with running_jaeger(tmp_path_factory.mktemp("jaeger")) as (server, collector):
        send_traces(server, collector, checkouts(90, lambda n: {"charge": 900 * (n > 60) + 20}))
        yield {"type": "jaeger", "url": str(server.base_url)}


class TestJaeger:
    def test_the_digest_names_the_slow_service(self, jaeger):
        assert "payment" in findings_in(ask(jaeger, "web"))[0]

    def test_jaeger_does_the_filtering_and_sql_reads_the_spans(self, jaeger, shello):
        configure(traces=jaeger)
        asked = shello.run("source", "traces", "service=payment operation=charge minDuration=500ms")
        assert "traces: 30" in asked.stderr
        sql = "select count(*) as n from cmd_001 where service = 'payment' and duration_ms > 900"
        assert json.loads(shello.run("query", sql, "--format", "json").stdout) == [{"n": 30}]

    def test_a_trace_is_found_by_its_id(self, jaeger):
        assert len(json.loads(ask(jaeger, f"{7:032x}").data)["data"][0]["spans"]) == 7

    def test_services_and_operations_are_listed(self, jaeger):
        assert ask(jaeger, list="services").data == b"cart\npayment\nstock\nweb\n"
        assert ask(jaeger, "cart", list="operations").data == b"SELECT items\nload\n"

    def test_a_bad_query_shows_jaegers_message(self, jaeger):
        with pytest.raises(SourceError, match="missing unit in duration"):
            ask(jaeger, "web minDuration=5")


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    with running_moto(tmp_path_factory.mktemp("moto")) as url:
        yield {"url": url, "aws_region": "eu-west-1"}


class TestCloudWatch:
    def client(self, moto, service):
        import boto3

        session = boto3.Session(*KEYS.values(), region_name=moto["aws_region"])
        return session.client(service, endpoint_url=moto["url"])

    def test_logs_have_findings(self, moto):
        logs, lines = self.client(moto, "logs"), log_lines("errors on a host", "logfmt")
        logs.create_log_group(logGroupName="/books")
        for pod in {pod for _, pod, _ in lines}:
            stream = {"logGroupName": "/books", "logStreamName": pod}
            own = [{"timestamp": int(at * 1000), "message": m} for at, p, m in lines if p == pod]
            logs.create_log_stream(**stream)
            logs.put_log_events(**stream, logEvents=own)
        config = {"type": "cloudwatch_logs", **moto}
        assert ask(config, env=KEYS, list="groups").data == b"/books\n"
        reply = ask(config, "fields @timestamp, @logStream, @message", KEYS, index="/books")
        assert len(records_of(reply)) == len(lines)
        assert ODD_POD in findings_in(reply)[0]

    def test_a_listed_metric_is_a_query_with_findings(self, moto):
        points = [
            {
                "MetricName": "Latency",
                "Dimensions": [{"Name": "Service", "Value": "book shop"}],
                "Timestamp": datetime.fromtimestamp(time.time() - 60 * ago + 30, UTC),
                "Value": (400 if ago < 20 else 40) + ago % 3,
            }
            for ago in range(1, 60)
        ]
        self.client(moto, "cloudwatch").put_metric_data(Namespace="Shop", MetricData=points)
        config = {"type": "cloudwatch_metrics", **moto}
        listed = ask(config, "Shop", KEYS, list="metrics").data.decode()
        assert listed == "Shop Latency 'Service=book shop'\n"
        assert "Latency Maximum rose" in findings_in(ask(config, f"{listed} maximum", KEYS))[0]
