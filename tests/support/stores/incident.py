"""The same made-up incident, put into each store, so that it ends now."""

import json
import time
from datetime import UTC, datetime

from tests.support import traces
from tests.support.digests import digest
from tests.support.service_logs import HOSTS, LAYOUTS, ODD_HOST, START, requests

PODS = dict(zip(HOSTS, (f"books-7d9f8c6b5-x{letter}k2p" for letter in "bcdfgh"), strict=True))
ODD_POD = PODS[ODD_HOST]


def log_lines(fault="host slows", layout="json", count=2000):
    """Returns the time, the pod and the text of each line of the last half hour."""
    shift = time.time() - 1830 - START.timestamp()
    return [
        (round(one.at.timestamp() + shift, 3), PODS[one.host], LAYOUTS[layout](one))
        for one in requests(fault, count=count)
    ]


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def index_documents(opensearch, index, documents, **definition):
    opensearch.put(f"/{index}", json=definition).raise_for_status()
    body = "".join(f'{{"index": {{}}}}\n{json.dumps(document)}\n' for document in documents)
    headers = {"Content-Type": "application/x-ndjson"}
    reply = opensearch.post(f"/{index}/_bulk?refresh=true", content=body, headers=headers)
    assert not reply.json()["errors"]


def send_traces(jaeger, collector, spans):
    """Returns once Jaeger has them all, as it stores them from a queue."""
    shift = (time.time() - 30) * 1000 - traces.START - max(span.start for span in spans)
    written = traces.zipkin([span._replace(start=span.start + shift) for span in spans])
    for trace in written:
        jaeger.post(collector, json=trace).raise_for_status()
    for trace in written:
        path = f"/api/traces/{trace[0]['traceId']}"
        while len((jaeger.get(path).json()["data"] or [{"spans": []}])[0]["spans"]) < len(trace):
            time.sleep(0.05)


def findings_in(reply):
    return [one.text for one in digest(reply.data.decode().splitlines(), budget=8000).findings]
