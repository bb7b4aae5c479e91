"""A stand-in for Loki, written from its HTTP API reference. It knows a little of LogQL."""

import json
import random
import re
from collections import Counter, defaultdict
from urllib.parse import unquote

from tests.support.http_service import HttpService

_STRING = r'"(?:[^"\\]|\\.)*"'
_MATCHER = rf"(\w+) *(=~|!~|!=|=) *({_STRING})"
_FILTER = rf" *(\|=|!=|\|~|!~) *({_STRING})"
_LOGS = rf"\{{(?P<matchers>(?:{_MATCHER}[, ]*)+)\}}(?P<filters>(?:{_FILTER})*)"
_COUNT = r"sum by \((\w+)\) \(count_over_time\((.*?) ?\[(\d+)m\]\)\)"
_SECOND = 10**9


class Refusal(Exception):
    pass


class Loki(HttpService):
    """`entries` holds each line's labels, nanoseconds and text."""

    def __init__(self):
        super().__init__(self._reply)
        self.entries = []
        self.max_entries = 5000
        self.warnings = None

    def add(self, seconds, line, **labels):
        self.entries.append((labels, round(seconds * 1000) * 10**6, line))

    def _reply(self, request):
        try:
            data = self._data(request.path, request.params)
        except Refusal as refusal:
            return 400, f"{refusal}\n".encode()
        return {"status": "success", "data": data, "warnings": self.warnings}

    def _data(self, path, query):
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
        random.Random(len(self.received)).shuffle(entries)  # no order is promised within a time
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
