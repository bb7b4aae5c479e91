"""Finds which lines of a text head its stacks, by a known runtime or else by structure."""

import re
from collections.abc import Iterator

from truncation.dumps.stacks.inference import infer_runtime
from truncation.dumps.stacks.runtimes import RUNTIMES, Runtime
from truncation.times.prefix import prefix_of

_SAMPLE_CHARS = 1 << 17


def find_layout(text: str) -> tuple[Runtime, str]:
    """Returns the text's runtime, and the text without what a logger put before each line."""
    sample = text[:_SAMPLE_CHARS]
    if runtime := _known_runtime(sample):
        return runtime, text
    for prefix in _prefixes(sample):
        if runtime := _known_runtime(prefix.sub("", sample)):
            return runtime, prefix.sub("", text)
    return infer_runtime(sample), text


def _known_runtime(sample: str) -> Runtime | None:
    counts = {one: len(re.findall(f"(?m)^(?:{one.header})", sample)) for one in RUNTIMES}
    best = max(counts, key=counts.__getitem__)
    titled = (one for one in RUNTIMES if re.match(one.start, sample))  # its threads come later
    return best if counts[best] else next(titled, None)


def _prefixes(sample: str) -> Iterator[re.Pattern[str]]:
    """Yields a pattern for what stands before a header: a time, a container, or indentation."""
    if not (
        found := re.search(r'(?m)^(.{1,200}?)(?:goroutine \d|task:|".+ prio=|Thread )', sample)
    ):
        return
    for prefix in dict.fromkeys([found[1], found[0][: prefix_of(found[0]).length]]):
        parts = re.split(r" *\d+", prefix.removesuffix(" "))
        yield re.compile("(?m)^" + r" *\d+".join(map(re.escape, parts)) + " ?")
