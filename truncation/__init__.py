"""Turns a command's output into a digest that fits a budget, and caches the whole of it.

    bytes ──► cache/ ──► lookup/     ranges, grep, jq and time windows over a stored output
      │                  sql/        its records as a table
      │                  findings/   its distinct errors
      │                  compare/    how it differs from another
      ▼
    text/          decodes, strips escapes and compresses progress bars; the caller then masks
      ▼
    detect.py      the type detector, which picks a budget and a strategy
      ├──────────► output that fits is shown whole
      ├──────────► summarisers.py picks from metrics/ and dumps/
      ├──────────► structured/ summarises JSON, YAML and tables
      ▼
    records/       reads a log's format, and each line's level, fields and time (times/)
      ▼
    group/         counts the lines by shape and by kind
      ├──────────► profile/ keeps counts and samples ──► findings/ says what changed, by series/
      ▼                                                      │
    classify/      the error classifier: cues and severity   │
      ▼                                                      ▼
    select/        the truncator, which ranks the lines, chooses some and lays them out
      ▼
    Digest

`digester.py` runs these stages. `fleet/` makes one digest of the outputs of many machines, and
`triage/` ranks the suspects of an incident.

Lines are grouped in three ways:

shape      A line without its numbers, hex ids and padding. Status and error codes stay. It is
           cheap enough to compute for every line.
kind       The shapes of one output that have the same words, once names and paths are set aside:
           one message about many users, pods or files.
signature  A line's words as a string that is the same in any output and any process, so that
           outputs can be compared with one another.

Other words:

type       What an output is: log, test, build, and so on. `Digest.kind` holds it.
budget     A number of characters that some text may take.
cue        A named pattern in a line, such as an exception, a stack frame or a log level.
alarm      A line whose severity is a warning or worse.
failure    An alarm with the lines that belong to it: its trace, source line or diff.
prefix     What a logger puts before a line's message: container, time and logger name.
record     A line's time, level, source, message and fields, with the lines that continue it.
profile    The exact counts and bounded samples of a log. Two profiles merge.
finding    One sentence that something began, stopped, moved or stands apart, with a line to cite.
baseline   The output of a good run. Lines whose shapes it has too rank low.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from truncation.cache import CachedOutput as CachedOutput
    from truncation.cache import CacheError as CacheError
    from truncation.cache import OutputCache as OutputCache
    from truncation.digester import Digest as Digest
    from truncation.digester import Digester as Digester
    from truncation.findings.error_counts import DistinctError as DistinctError
    from truncation.findings.error_counts import ErrorCounts as ErrorCounts
    from truncation.lookup.differences import difference_between as difference_between
    from truncation.lookup.errors import errors_in as errors_in
    from truncation.lookup.excerpt import Excerpt as Excerpt
    from truncation.lookup.for_model import look_up as look_up
    from truncation.lookup.for_user import read_selection as read_selection
    from truncation.lookup.ranges import QueryError as QueryError
    from truncation.select.preview import alarming_lines as alarming_lines
    from truncation.text.clean import clean_stream as clean_stream
    from truncation.text.policy import DEFAULT_LIMITS as DEFAULT_LIMITS
    from truncation.text.policy import STRATEGIES as STRATEGIES
    from truncation.text.policy import Policy as Policy
    from truncation.text.redactor import Redactor as Redactor

# Each name loads on first use: a digest should not pay for the cache's imports, nor the reverse.
_MODULES = {
    "DistinctError": "findings.error_counts",
    "ErrorCounts": "findings.error_counts",
    "difference_between": "lookup.differences",
    "errors_in": "lookup.errors",
    "CachedOutput": "cache",
    "CacheError": "cache",
    "OutputCache": "cache",
    "Excerpt": "lookup.excerpt",
    "QueryError": "lookup.ranges",
    "look_up": "lookup.for_model",
    "read_selection": "lookup.for_user",
    "alarming_lines": "select.preview",
    "clean_stream": "text.clean",
    "Digest": "digester",
    "Digester": "digester",
    "DEFAULT_LIMITS": "text.policy",
    "STRATEGIES": "text.policy",
    "Policy": "text.policy",
    "Redactor": "text.redactor",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
