"""A stand-in for Loki, written from its HTTP API reference. It knows a little of LogQL."""

import json
import random
import re
import threading
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

_STRING = r'"(?:[^"\\]|\\.)*"'
_MATCHER = rf"(\w+) *(=~|!~|!=|=) *({_STRING})"
_FILTER = rf" *(\|=|!=|\|~|!~) *({_STRING})"
_LOGS = rf"\{{(?P<matchers>(?:{_MATCHER}[, ]*)+)\}}(?P<filters>(?:{_FILTER})*)"
_COUNT = r"sum by \((\w+)\) \(count_over_time\((.*?) ?\[(\d+)m\]\)\)"
_SECOND = 10**9


class Refusal(Exception):
    pass


class Loki:
    """`entries` holds each line's labels, nanoseconds and text. `requests` is what was asked."""

    def __init__(self):
        self.entries = []
        self.requests = []
        self.max_entries = 5000
        self.warnings = []
        self.before_reply = lambda: None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.loki = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add(self, seconds, line, **labels):
        self.entries.append((labels, round(seconds * 1000) * 10**6, line))

    def answer(self, path, query):
        start, end = int(query["start"]), int(query["end"])
        if path == "/loki/api/v1/query_range":
            if counting := re.fullmatch(_COUNT, query["query"]):
                return self._counts(*counting.groups(), start, end, float(query["step"]))
            return self._streams(query, start, end)
        streams = [labels for labels, _, _ in self._select(query.get("query"), start, end)]
        if path == "/loki/api/v1/labels":
            return sorted({name for labels in streams for name in labels})
        name = unquote(re.fullmatch("/loki/api/v1/label/([^/]+)/values", path)[1])
        return sorted({labels[name] for labels in streams if name in labels})

    def _select(self, query, start, end):
        """`start` is in the range, and `end` is not."""
        entries = [entry for entry in self.entries if start <= entry[1] < end]
        if query is None:
            return entries
        if not (parsed := re.fullmatch(_LOGS, query)):
            raise Refusal("parse error at line 1, col 1: syntax error: unexpected IDENTIFIER")
        for name, sign, value in re.findall(_MATCHER, parsed["matchers"]):
            fits = _test(sign, value, re.fullmatch)
            entries = [entry for entry in entries if fits(entry[0].get(name, ""))]
        for sign, value in re.findall(_FILTER, parsed["filters"]):
            fits = _test(sign, value, re.search)
            entries = [entry for entry in entries if fits(entry[2])]
        return entries

    def _streams(self, query, start, end):
        if (limit := int(query.get("limit", 100))) > self.max_entries:
            raise Refusal(
                "max entries limit per query exceeded, limit > max_entries_limit_per_query"
                f" ({limit} > {self.max_entries})"
            )
        entries = self._select(query["query"], start, end)
        random.Random(len(self.requests)).shuffle(entries)  # no order is promised within a time
        entries.sort(key=lambda entry: entry[1], reverse=query.get("direction") != "forward")
        streams = defaultdict(list)
        for labels, time, line in entries[:limit]:
            streams[tuple(labels.items())].append([str(time), line])
        result = [{"stream": dict(labels), "values": own} for labels, own in streams.items()]
        return {"resultType": "streams", "result": result, "stats": {}}

    def _counts(self, label, logs, minutes, start, end, step):
        width, series = int(minutes) * 60 * _SECOND, defaultdict(list)
        entries = self._select(logs, start - width, end + 1)
        for at in range(start, end + 1, int(step * _SECOND)):
            counts = Counter(own.get(label) for own, time, _ in entries if at - width < time <= at)
            for value, count in counts.items():
                series[value].append([at / _SECOND, str(count)])
        result = [{"metric": {label: value}, "values": own} for value, own in series.items()]
        return {"resultType": "matrix", "result": result, "stats": {}}


def _test(sign, quoted, match):
    value = json.loads(quoted)
    pattern = value if "~" in sign else re.escape(value)
    return lambda text: bool(match(pattern, text)) != sign.startswith("!")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        loki, url = self.server.loki, urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        loki.requests.append((url.path, query))
        try:
            loki.before_reply()
            reply = {"status": "success", "data": loki.answer(url.path, query)}
            reply |= {"warnings": loki.warnings} if loki.warnings else {}
            status, kind, body = 200, "application/json", json.dumps(reply)
        except Refusal as refusal:
            status, kind, body = 400, "text/plain; charset=utf-8", f"{refusal}\n"
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
