"""The table of summarisers for outputs that are no logs: metrics, dumps and the like.

To add one, write a module with a `summarise(text, budget)` that returns a `Summary` or raises
`Unstructured`, and add a row. A summary with findings and no text is followed by the usual digest.
"""

import re
from importlib import import_module
from typing import NamedTuple

from truncation.structured.summary import Summary, Text, Unstructured


class Summariser(NamedTuple):
    module: str
    hint: bytes  # a quick regular expression that the output's first 64 KiB must hold
    max_bytes: int  # the output is held in memory up to this size


SUMMARISERS: tuple[Summariser, ...] = ()


def summarisers_for(head: bytes) -> list[Summariser]:
    """Returns those that may suit an output that starts so."""
    return [one for one in SUMMARISERS if re.search(one.hint, head)]


def summarise_with(summarisers: list[Summariser], text: Text, budget: int) -> Summary | None:
    """Returns the summary of the first that understands the text. Its findings are not in it."""
    for one in summarisers:
        try:
            if len(text) <= one.max_bytes:
                summary: Summary = import_module(one.module).summarise(text, budget)
                return summary
        except Unstructured:
            continue
    return None
