"""CloudWatch Logs Insights. AWS bills a query as it runs, so one that is given up is stopped."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from shello.sources.errors import SourceError
from shello.sources.protocol import (
    SourceApi,
    SourceQuery,
    SourceReply,
    names_reply,
    reads_unchecked_json,
    take_pages,
)
from shello.sources.rows import Record, record_lines, series_table
from shello.sources.services.aws import AwsApi

TIMEOUTS_PER_QUERY = 4  # a query may run for this many of the source's timeouts

_MAX_POLL_SECONDS, _PAUSE_SECONDS = 1.0, 0.05
_RUNNING = "Scheduled", "Running"
_TIME = re.compile(r"(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d\.\d{3})")  # in UTC, which it does not say
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(\.\d+)?")
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|/(?:\\.|[^/\\\n ])+/|(?m:^ *#.*)""")


class CloudWatchLogs(SourceApi):
    @reads_unchecked_json
    def query(self, query: SourceQuery) -> SourceReply:
        commands = _commands_in(query.text)
        params: dict[str, Any] = {} if "source" in commands else self._groups(query)
        if "limit" not in commands:
            params["limit"] = query.limit + 1
        start, end = map(int, query.range)
        query_id = self._aws.call(
            "start_query", queryString=query.text, startTime=start, endTime=end + 1, **params
        )["queryId"]
        first = self._outcome(query_id)
        rows, cut = take_pages(self._rows(query_id, first), query.limit, "rows")
        if unfinished := self._why_unfinished(first["status"]):
            if not rows:
                raise self.client.error("gave no result", unfinished)
            cut = "; ".join(filter(None, [unfinished, cut]))
        summary = f"rows: {len(rows):,}"
        if matched := first.get("statistics", {}).get("recordsMatched"):
            summary += f", from {matched:,.0f} matching events"
        if "stats" in commands:
            return SourceReply(_counts(rows), summary, cut)
        if matched and matched > len(rows) and not cut and "dedup" not in commands:
            cut = f"it has {len(rows):,} of {matched:,.0f} matching events"
        return SourceReply(record_lines(_oldest_first(rows)), summary, cut)

    @reads_unchecked_json
    def names(self, kind: str, query: SourceQuery) -> SourceReply:
        if kind == "groups":
            word = {"logGroupNamePattern": query.text} if query.text else {}
            pages = self._aws.pages("describe_log_groups", "nextToken", **word)
            each = ([one["logGroupName"] for one in page["logGroups"]] for page in pages)
            names, cut = take_pages(each, query.limit, kind)
            return names_reply(names, query.limit, kind, cut)
        (groups,) = self._groups(query).values()
        replies = (self._aws.call("get_log_group_fields", logGroupIdentifier=one) for one in groups)
        fields = {one["name"] for reply in replies for one in reply.get("logGroupFields", ())}
        wanted = sorted(name for name in fields if query.text.lower() in name.lower())
        return names_reply(wanted, query.limit, kind)

    @reads_unchecked_json
    def check(self) -> str:
        self._aws.call("describe_log_groups", limit=1)
        return f"CloudWatch Logs answers in {self._aws.region}"

    @cached_property
    def _aws(self) -> AwsApi:
        return AwsApi(self.client, "logs")

    def _groups(self, query: SourceQuery) -> dict[str, list[str]]:
        groups = query.indices.replace(",", " ").split() or list(self.client.config.log_groups)
        if not groups:
            raise SourceError(
                "Name the log groups, with the option index or the source's log_groups. "
                "The list of groups has their names."
            )
        has_arn = any(group.startswith("arn:") for group in groups)
        return {"logGroupIdentifiers" if has_arn else "logGroupNames": groups}

    def _outcome(self, query_id: str) -> dict[str, Any]:
        """Waits for the query to end, and returns the first page. After too long, what it has."""
        deadline = time.monotonic() + self.client.config.timeout * TIMEOUTS_PER_QUERY
        status, wait = "Running", _PAUSE_SECONDS
        try:
            while True:
                self.client.check_interrupt()
                page = self._aws.call("get_query_results", queryId=query_id)
                if (status := page["status"]) not in _RUNNING or time.monotonic() > deadline:
                    return page
                wait = min(2 * wait, _MAX_POLL_SECONDS)
                for _ in range(round(wait / _PAUSE_SECONDS)):
                    self.client.check_interrupt()
                    time.sleep(_PAUSE_SECONDS)
        finally:
            if status in _RUNNING:
                with suppress(SourceError):  # it has ended meanwhile
                    self._aws.call("stop_query", queryId=query_id)

    def _why_unfinished(self, status: str) -> str:
        if status in _RUNNING:
            seconds = self.client.config.timeout * TIMEOUTS_PER_QUERY
            return f"the query was stopped after {seconds} s; narrow it, or raise the timeout"
        return "" if status == "Complete" else f"the query ended as {status}"

    def _rows(self, query_id: str, first: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
        token = first.get("nextToken")
        rest = self._aws.pages("get_query_results", "nextToken", queryId=query_id, nextToken=token)
        for page in chain([first], rest if token else ()):
            yield [
                {one["field"]: _value(one.get("value")) for one in row if one["field"] != "@ptr"}
                for row in page.get("results", ())
            ]


def _commands_in(text: str) -> set[str]:
    return set(re.findall(r"(?:^|\|)\s*(\w+)\s", _QUOTED.sub("", text).lower()))


def _value(text: str | None) -> str | None:
    found = _TIME.fullmatch(text or "")
    return f"{found[1]}T{found[2]}Z" if found else text


def _oldest_first(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Turns round rows that are newest first, and leaves any other order."""
    times = [row.get("@timestamp") or "" for row in rows]
    return rows[::-1] if all(times) and times == sorted(times, reverse=True) else rows


def _counts(rows: list[dict[str, Any]]) -> bytes:
    """Insights gives every value as text."""
    numbered: list[Record] = [{name: _number(one) for name, one in row.items()} for row in rows]
    if period := next((name for row in rows[:1] for name in row if _is_period(name, rows)), ""):
        return series_table(sorted(numbered, key=lambda row: str(row[period])))
    return record_lines(numbered)


def _is_period(name: str, rows: list[dict[str, Any]]) -> bool:
    """Whether a column is of `bin()`, under any name."""
    return all(str(row.get(name)).endswith(".000Z") for row in rows)


def _number(text: str | None) -> str | float | None:
    found = _NUMBER.fullmatch(text or "")
    return text if not found else float(found[0]) if found[1] else int(found[0])
