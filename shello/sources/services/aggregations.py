"""Turns the nested aggregations of OpenSearch or Elasticsearch into rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from shello.sources.rows import Record, record_lines, series_table
from shello.sources.time_range import iso_time

_MILLISECONDS = range(10**11, 10**13)  # in which a histogram's key is a date
_NOT_RESULTS = "key", "meta", "after_key"


class AggregationTable:
    """A row for each innermost bucket, with its keys, its count and its metrics.

    A column is named for its aggregation. `gaps` says which buckets the store has left out.
    """

    def __init__(self, aggregations: dict[str, Any]) -> None:
        self.gaps: list[str] = []
        self._is_over_time = False
        self.rows = list(self._rows(aggregations, {}))

    def written(self, rows: Sequence[Record]) -> bytes:
        return series_table(rows) if self._is_over_time else record_lines(rows)

    def _rows(self, bucket: dict[str, Any], outer: Record) -> Iterator[Record]:
        values, lists = self._contents(bucket, "")
        rows = (
            row
            for name, aggregation in lists.items()
            for keys, inner in self._buckets(name, aggregation)
            for row in self._rows(inner, {**outer, **keys, **values})
        )
        if first := next(rows, None):
            yield first
            yield from rows
        elif "doc_count" in bucket:
            yield {**outer, "doc_count": bucket["doc_count"], **values}
        elif values:
            yield values

    def _contents(self, bucket: dict[str, Any], prefix: str) -> tuple[dict[str, Any], Record]:
        """Returns a bucket's numbers, and its aggregations that have buckets of their own."""
        values: dict[str, Any] = {}
        lists: dict[str, Any] = {}
        for name, result in bucket.items():
            if name in _NOT_RESULTS or not isinstance(result, dict):
                continue
            if "buckets" in result:
                lists[prefix + name] = result
            elif "doc_count" in result:  # one bucket, as of `filter` or `nested`
                inner_values, inner_lists = self._contents(result, f"{prefix}{name}.")
                values |= {f"{prefix}{name}.doc_count": result["doc_count"], **inner_values}
                lists |= inner_lists
            else:
                values |= _numbers(prefix + name, result)
        return values, lists

    def _buckets(self, name: str, result: Record) -> Iterator[tuple[Record, dict[str, Any]]]:
        if result.get("sum_other_doc_count"):
            self.gaps.append(f"{name} has only its top values; raise its size for more")
        if result.get("doc_count_error_upper_bound"):
            self.gaps.append(f"the counts of {name} may be too low; raise its shard_size")
        if after := result.get("after_key"):
            self.gaps.append(f"{name} may go on after {msgspec.json.encode(after).decode()}")
        if isinstance(buckets := result["buckets"], dict):
            yield from (({name: key}, bucket) for key, bucket in buckets.items())
            return
        for bucket in buckets:
            key = bucket.get("key")
            if "key_as_string" in bucket and isinstance(key, int) and key in _MILLISECONDS:
                self._is_over_time = True
                yield {name: iso_time(key / 1000)}, bucket
            else:
                yield (
                    key if isinstance(key, dict) else {name: bucket.get("key_as_string", key)},
                    bucket,
                )


def _numbers(name: str, result: Record) -> Record:
    if "value" in result and "keys" not in result:
        is_date = "T" in result.get("value_as_string", "")
        return {name: result["value_as_string" if is_date else "value"]}
    if isinstance(percentiles := result.get("values"), dict):
        return {f"{name}.p{key.removesuffix('.0')}": one for key, one in percentiles.items()}
    return {f"{name}.{key}": one for key, one in result.items() if key != "meta"}
