"""Stand-ins for Alertmanager and PagerDuty, written from their API documents."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

PAGERDUTY_KEY = "u+Xk4sT9wQz2LmB7vRcA"


def ago(**delta):
    return f"{datetime.now(UTC) - timedelta(**delta):%Y-%m-%dT%H:%M:%SZ}"


def alert(name, expression="", link="http://prometheus.invalid", annotations=None, **labels):
    """Returns an alert as Alertmanager lists it."""
    silences = ["s1"] if labels.pop("silenced", False) else []
    return {
        "labels": {"alertname": name, **labels},
        "annotations": annotations or {},
        "startsAt": ago(minutes=10),
        "generatorURL": f"{link}/graph?{urlencode({'g0.expr': expression, 'g0.tab': 1})}",
        "status": {"state": "suppressed" if silences else "active", "silencedBy": silences},
    }


def incident(number, status="triggered", days=0):
    return {
        "id": f"Q{number}",
        "title": f"Incident {number}",
        "status": status,
        "urgency": "high",
        "created_at": ago(days=days, minutes=number),
        "html_url": f"https://shop.pagerduty.invalid/incidents/Q{number}",
        "service": {"id": "PS1", "type": "service_reference", "summary": "Checkout"},
    }


def pagerduty(incidents, details=None):
    """Returns an answer for `HttpService`."""

    def answer(request):
        params = request.params
        if request.headers.get("authorization") != f"Token token={PAGERDUTY_KEY}":
            return 401, b""
        if request.headers["accept"] != "application/vnd.pagerduty+json;version=2":
            return 406, {"error": {"message": "Not Acceptable"}}
        offset, limit = int(params.get("offset", 0)), min(int(params.get("limit", 25)), 100)
        since = "" if params.get("date_range") == "all" else params.get("since", ago(days=30))
        statuses = params.get("statuses[]", ["triggered", "acknowledged", "resolved"])
        key = request.path.rpartition("/")[2]
        found = {
            "incidents": [
                i for i in incidents if i["status"] in statuses and i["created_at"] > since
            ],
            "alerts": [{"body": {"type": "alert_body", "details": details}}],
            "services": [{"id": "PS1", "summary": "Checkout"}],
        }[key]
        more = len(found) > offset + limit
        return {key: found[offset : offset + limit], "offset": offset, "limit": limit, "more": more}

    return answer


def error_ratio(request):
    """Answers as Prometheus: of four pods, checkout-2 fails for the last quarter of the range."""
    if "label" in request.path:
        return {"status": "success", "data": ["ALERTS", "error_ratio"]}
    if request.params["query"].count("(") != request.params["query"].count(")"):
        return 400, {"status": "error", "errorType": "bad_data", "error": "1:7: unclosed bracket"}
    if request.path.endswith("/query"):
        return {"status": "success", "data": {"resultType": "vector", "result": []}}
    start, end, step = (int(request.params[key]) for key in ("start", "end", "step"))

    def value(pod, time):
        is_failing = pod == 2 and time > end - (end - start) // 4
        return f"{(0.4 if is_failing else 0.01) + (time - start) // step * 7 % 5 / 2000:.4f}"

    result = [
        {
            "metric": {"__name__": "error_ratio", "pod": f"checkout-{pod}"},
            "values": [[time, value(pod, time)] for time in range(start, end + 1, step)],
        }
        for pod in range(4)
    ]
    return {"status": "success", "data": {"resultType": "matrix", "result": result}}
