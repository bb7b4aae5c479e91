"""Merges the logs of many machines into one."""

from collections.abc import Iterator, Mapping

from truncation.fleet.masked_outputs import MaskedOutputs
from truncation.lookup.merge import LogMerger
from truncation.lookup.ranges import LineSpan


def merge_by_time(cache_ids: Mapping[str, str], masked: MaskedOutputs) -> Iterator[bytes]:
    """Yields lines of `name | text`.

    Each log is masked first and alone: interleaved, a secret would lose what marks it as one.
    """
    merger = LogMerger(masked.formats)
    for name, cache_id in cache_ids.items():
        output = masked.open(cache_id)
        merger.add(name, masked.view(output).blocks(LineSpan(1, output.total_lines)))
    return merger.merged()
