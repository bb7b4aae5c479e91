import json
import os

import pytest

from shello.sources.errors import SourceError
from shello.sources.firing import firing_alerts
from shello.sources.request import open_source
from tests.support.alerts import PAGERDUTY_KEY, alert, incident, pagerduty
from tests.support.http_service import HttpService
from tests.support.sources import ask, configure

LINK = "http://prometheus.invalid/graph?g0.expr=up+%3D%3D+0&g0.tab=1"
AS_TEXT = f"""Labels:
 - alertname = Down
 - namespace = shop
Annotations:
 - summary = a = b
Source: {LINK}
Labels:
 - namespace = other
"""
AS_JSON = [alert("Down", "up == 0", namespace="shop", annotations={"summary": "a = b"})]


def config_of(service):
    return {"type": "pagerduty", "url": service.url, "token": PAGERDUTY_KEY}


def ids(reply):
    return [json.loads(line)["id"] for line in reply.data.splitlines()]


def test_pagerduty_is_read_page_by_page_up_to_the_limit():
    incidents = [*map(incident, range(250)), incident(250, "acknowledged", days=60)]
    with HttpService(pagerduty([*incidents, incident(300, "resolved")])) as service:
        whole = ask(config_of(service))
        assert (ids(whole), whole.partial) == ([one["id"] for one in incidents], "")
        service.received.clear()
        part = ask(config_of(service), limit=150)
        assert (len(ids(part)), len(service.received)) == (150, 2)
        assert "limit of 150" in part.partial
        assert ids(ask(config_of(service), "status=resolved", since="6h")) == ["Q300"]
        assert not ask(config_of(service), "status=resolved").data
        assert ask(config_of(service), list="services").data == b"PS1 Checkout\n"
        with pytest.raises(SourceError, match="not a filter"):
            ask(config_of(service), "checkout")


def test_the_pages_before_a_failure_are_kept():
    answer = pagerduty([*map(incident, range(150))])
    limited = 429, {"error": {"message": "Rate Limit Exceeded", "code": 2020}}
    with HttpService(lambda r: answer(r) if r.params["offset"] == "0" else limited) as service:
        reply = ask(config_of(service))
    assert len(ids(reply)) == 100 and "429: Rate Limit Exceeded" in reply.partial


@pytest.mark.parametrize(
    "firing", [AS_TEXT, AS_JSON, json.dumps(AS_JSON)], ids=["text", "list", "json"]
)
def test_an_incident_has_the_labels_that_alertmanager_sent(firing):
    with HttpService(pagerduty([incident(1)], {"firing": firing, "num_firing": "2"})) as service:
        settings = configure(it=config_of(service))
        (listed,) = firing_alerts(settings, os.environ).alerts
        with open_source("it", settings.document.sources["it"], {}) as source:
            found = source.detailed(listed)
    assert (found.namespace, found.summary, found.expression) == ("shop", "a = b", "up == 0")


def test_alerts_are_ranked_and_a_source_that_fails_hides_no_others():
    alerts = [alert("Slow", severity="warning"), alert("Down", severity="critical")]
    with HttpService(lambda _: alerts) as up, HttpService(pagerduty([])) as refusing:
        settings = configure(
            am={"type": "alertmanager", "url": up.url}, pd=config_of(refusing) | {"token": "wrong"}
        )
        firing = firing_alerts(settings, {})
    assert [one.name for one in firing.alerts] == ["Down", "Slow"]
    assert firing.failures == ["pd answered 401. Check its credentials."]


def test_a_prometheus_with_no_rules_does_not_pass_for_quiet():
    with HttpService(lambda _: {"status": "success", "data": {"groups": []}}) as service:
        firing = firing_alerts(configure(it={"type": "prometheus", "url": service.url}), {})
    assert "has no alerting rules" in firing.failures[0]
