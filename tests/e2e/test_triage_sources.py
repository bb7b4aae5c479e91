"""Triage with sources: a stand-in kubectl and Loki. tests/rigs has it with real servers."""

import json
import threading
import time

import pytest

from tests.support.http_service import HttpService
from tests.support.shells import eventually
from tests.support.sources import configure
from tests.support.stores.incident import iso
from tests.support.stores.loki import Loki
from tests.support.terminal import CTRL_C
from tests.support.triage import HEALTHY_PODS, StandInCluster, StandInHosts

SECRET = "correct-horse-4417-staple"
CHECKOUT, STOREFRONT, *_ = HEALTHY_PODS


@pytest.fixture
def cluster(shello, tmp_path):
    return StandInCluster(tmp_path / "cluster", shello.env).make_healthy()


@pytest.fixture
def loki():
    with Loki() as server:
        yield server


@pytest.fixture
def silent():
    """A source that never answers."""
    end = threading.Event()
    with HttpService(lambda _: end.wait() and {}) as server:
        yield server
        end.set()


def log(loki, error="", **labels):
    for ago in range(600, 0, -2):
        text = f"ERROR {error}" if error and ago < 120 else f"INFO served order {ago}"
        loki.add(time.time() - ago, text, **labels)


def alert(name, state="active", **labels):
    labels |= {"alertname": name, "severity": "critical"}
    return {"labels": labels, "startsAt": iso(time.time() - 90), "status": {"state": state}}


def test_what_only_the_sources_know_is_a_suspect_and_a_bad_source_costs_only_itself(
    shello, cluster, loki, silent
):
    log(loki, f"cannot write the journal, password={SECRET}", namespace="shop", pod=CHECKOUT)
    log(loki, namespace="shop", pod=STOREFRONT)
    log(loki, "a fault of others", namespace="bank", pod="ledger-5b8f7d9c4-bbbbb")
    alerts = [
        alert("SlowPages", namespace="shop", deployment="storefront", pod="exporter"),
        alert("Silenced", "suppressed", namespace="shop"),
        alert("OfOthers", namespace="bank"),
    ]
    with HttpService(lambda _: alerts) as pager, HttpService(lambda _: (503, b"full")) as broken:
        configure(
            logs={"type": "loki", "url": loki.url},
            pager={"type": "alertmanager", "url": pager.url},
            metrics={"type": "prometheus", "url": broken.url},
            traces={"type": "jaeger", "url": silent.url, "timeout": 5},
            live={"type": "loki", "url": broken.url, "contexts": ["live"]},
            costly={"type": "loki", "url": broken.url, "triage": False},
        )
        done = shello.run("triage", "-n", "shop", "--format=json")

    result = json.loads(done.stdout)
    first, second = result["suspects"]
    assert first["name"] == "checkout" and "cannot write the journal" in first["reason"]
    assert second["name"] == "storefront" and "SlowPages is firing in pager" in second["reason"]
    for suspect, words in (first, "cannot write the journal"), (second, "SlowPages"):
        quote = suspect["evidence"][0]
        assert words in shello.run("show", f"{quote['file']}:{quote['line']}").stdout
    looked, _, missed = result["text"].partition("Not looked at: ")
    assert "in logs: stored logs; in pager: alerts" in looked
    assert "of metrics (answered 503: full)" in missed
    assert "traces of traces (" in missed and "answer in 5 s)" in missed
    assert not any(word in done.stdout for word in (SECRET, "Silenced", "OfOthers", "ledger"))
    assert not any("loki" in one.path for one in broken.received)

    asked = len(loki.received)
    assert "1. checkout" in shello.run("triage", "cmd_001").stdout
    shello.run("changes", "-n", "shop")
    assert len(loki.received) == asked


def test_a_host_gets_its_stored_logs_its_alerts_and_the_users_own_query(shello, tmp_path, loki):
    StandInHosts(tmp_path / "hosts", shello.env)
    log(loki, "upstream timed out", machine="web1", job="nginx")
    alerts = [alert("HostHot", instance="web1:9100"), alert("HostCold", instance="web10:9100")]
    with HttpService(lambda _: alerts) as pager:
        own = {"stored logs": '{machine="{host}"}'}
        configure(
            logs={"type": "loki", "url": loki.url, "probes": own},
            pager={"type": "alertmanager", "url": pager.url},
        )
        text = shello.run("triage", "-H", "web1").stdout
    assert "1. web1 (host): " in text and "2. " not in text
    assert "upstream timed out" in text and "HostHot" in text and "HostCold" not in text
    assert [one.params["query"] for one in loki.received] == ['{machine="web1"}']


def test_ctrl_c_does_not_wait_for_a_source(shello, cluster, silent):
    configure(logs={"type": "loki", "url": silent.url, "timeout": 600})
    terminal = shello.spawn("triage", "-n", "shop")
    eventually(lambda: silent.received)
    terminal.send(CTRL_C)
    terminal.wait_for("stopped by the user")
    assert terminal.wait_for_exit() == 130
