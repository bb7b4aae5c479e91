"""Merges the logs of many machines into one."""

from collections.abc import Iterator, Mapping

from truncation.fleet.sources import Sources
from truncation.lookup.merge import LogMerger
from truncation.lookup.ranges import LineSpan


def merge_by_time(cache_ids: Mapping[str, str], sources: Sources) -> Iterator[bytes]:
    """Yields lines of `name | text`.

    Each log is masked first and alone: interleaved, a secret would lose what marks it as one.
    """
    merger = LogMerger(sources.formats)
    for name, cache_id in cache_ids.items():
        output = sources.open(cache_id)
        merger.add(name, sources.view(output).blocks(LineSpan(1, output.total_lines)))
    return merger.merged()
