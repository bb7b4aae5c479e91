"""A real Prometheus and a real Alertmanager as sources, with an alert that one sends the other."""

import json
import re
import time

import httpx2
import pytest

from shello.sources.errors import SourceError
from tests.support.monitoring import running_alertmanager, running_prometheus
from tests.support.shells import eventually
from tests.support.sources import ask, configure
from tests.support.stores.incident import iso

pytestmark = [pytest.mark.rig, pytest.mark.timeout(300)]

RULES = [
    {
        "alert": "CheckoutErrors",
        "expr": "error_ratio > 0.05",
        "labels": {"severity": "critical"},
        "annotations": {"summary": "{{ $labels.pod }} fails"},
    },
    {"alert": "Known", "expr": "vector(1)"},
    {"alert": "NotYet", "expr": "vector(1)", "for": "1h"},
]


def error_ratio(pod):
    return lambda ago: (0.4 if pod == 2 and ago < 600 else 0.01) + ago % 7 / 2000


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monitoring")
    history = {f'error_ratio{{pod="checkout-{pod}"}}': error_ratio(pod) for pod in range(4)}
    with (
        running_alertmanager(folder) as manager,
        running_prometheus(folder, history, RULES, manager) as metrics,
        httpx2.Client(base_url=f"{manager}/api/v2", trust_env=False) as api,
    ):
        silence = {"matchers": [{"name": "alertname", "value": "Known", "isRegex": False}]}
        silence |= {"startsAt": iso(time.time()), "endsAt": iso(time.time() + 3600)}
        api.post("/silences", json=silence | {"createdBy": "sam", "comment": "planned"})
        eventually(lambda: len(api.get("/alerts").json()) == 2)
        yield {
            "metrics": {"type": "prometheus", "url": metrics},
            "pages": {"type": "alertmanager", "url": manager},
        }


def test_a_reply_has_a_finding_whose_line_sql_also_finds(shello, servers):
    configure(**servers)
    done = shello.run("source", "metrics", "error_ratio", "--format", "json")
    (finding,) = json.loads(done.stdout)["findings"]
    assert "checkout-2} rose from 0.01" in finding["text"]
    sql = "select pod, min(line) as line from cmd_001 where value > 0.1 group by 1"
    rows = json.loads(shello.run("query", sql, "--format", "json").stdout)
    assert rows == [{"pod": "checkout-2", "line": finding["line"]}]


def test_names_are_listed(servers):
    metrics = servers["metrics"]
    assert ask(metrics, "ratio", list="metrics").data == b"error_ratio\n"
    assert ask(metrics, "error_ratio", list="labels").data == b"__name__\npod\n"
    assert ask(metrics, 'pod {pod=~".*[01]"}', list="values").data == b"checkout-0\ncheckout-1\n"
    assert ask(servers["pages"], list="silences").data.endswith(b"by sam: planned\n")


@pytest.mark.parametrize(
    ("query", "options", "summary"),
    [
        ("error_ratio", {"since": "2d"}, r"\d series every 900 s"),
        ("error_ratio", {"instant": True}, "4 series at"),
        ("error_ratio[5m]", {}, "4 series at"),
        ("1 + 1", {"instant": True}, "1 series at"),
        ("absent_metric", {}, "0 series"),
        (" or ".join(["error_ratio"] * 200), {}, "4 series every 15 s"),
    ],
    ids=["days", "instant", "range vector", "scalar", "nothing", "long"],
)
def test_each_kind_of_result_is_understood(servers, query, options, summary):
    assert re.match(summary, ask(servers["metrics"], query, **options).summary)


@pytest.mark.parametrize(
    ("name", "query", "options", "message"),
    [
        ("metrics", "rate(x", {}, "parse error: unclosed left parenthesis"),
        ("metrics", "up", {"since": "1d", "step": "1s"}, "exceeded maximum resolution"),
        ("pages", "severity", {}, "bad matcher format"),
    ],
)
def test_a_bad_query_shows_the_services_message(servers, name, query, options, message):
    with pytest.raises(SourceError, match=message):
        ask(servers[name], query, **options)


def test_alertmanager_does_the_filtering(servers):
    reply = ask(servers["pages"], 'severity="critical",pod=~"checkout-(2|3){1,2}"')
    assert json.loads(reply.data)["expression"] == "error_ratio > 0.05"


def test_only_alertmanager_knows_what_is_silenced(shello, servers):
    def firing(**sources):
        configure(**sources)
        return [one["name"] for one in json.loads(shello.run("alerts", "--format=json").stdout)]

    assert firing(**servers) == ["CheckoutErrors"]
    assert firing(metrics=servers["metrics"]) == ["CheckoutErrors", "Known"]


def test_an_alert_starts_with_its_labels_and_the_chart_of_its_expression(shello, servers):
    configure(**servers)
    terminal = shello.repl(rows=60)
    shown = terminal.run("/alerts checkout")
    for part in "checkout-2 fails", "metrics: error_ratio\n", "███", "rose from 0.01":
        assert part in shown


def test_doctor_checks_both(shello, servers):
    configure(**servers, swapped=servers["pages"] | {"type": "prometheus"})
    shown = shello.run("doctor").stdout
    assert "metrics: Prometheus answers" in shown and "pages: Alertmanager answers" in shown
    assert "swapped answered 4" in shown
