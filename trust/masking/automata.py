"""Compiles the rules' triggers with RE2, to search bytes in linear time."""

from collections.abc import Iterable
from typing import Any

import re2

# RE2 fills this with states on random text. With far less, a varied log has them built again.
MAX_MEMORY = 16 << 20


def _options() -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.never_capture = True
    options.log_errors = False
    options.max_mem = MAX_MEMORY
    return options


def any_of(patterns: Iterable[bytes]) -> Any:
    """Returns one regex that finds any of the patterns."""
    return re2.compile(b"|".join(b"(?:%s)" % pattern for pattern in patterns), _options())


def starts_of(patterns: Iterable[bytes]) -> Any:
    """Returns a set whose `Match(text)` lists, by index, the patterns that start `text`."""
    starts = re2.Set.MatchSet(_options())
    for pattern in patterns:
        starts.Add(pattern)
    starts.Compile()
    return starts
