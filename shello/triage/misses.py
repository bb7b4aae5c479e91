"""Says which probes gave nothing, and why."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shello.text import one_line

FORBIDDEN = "forbidden"

_MAX_NAMED = 6
_MAX_REASON_CHARS = 200
_NOT_FOUND = 127
_CAUSES = {
    FORBIDDEN: r"\(Forbidden\)",
    "unknown to this cluster": r"doesn't have a resource type",
    "not permitted": r"(?m)(Permission denied|Operation not permitted)$",
}


class Miss(NamedTuple):
    probe: str
    origin: str  # the host or pod, where there are several
    reason: str


def failure_reason(exit_code: int, output: str) -> str:
    """Returns why a probe failed: in a word where the cause is common, or else its last line."""
    if exit_code == _NOT_FOUND:
        return "not installed"
    last_line = output.strip().rpartition("\n")[2]
    causes = (cause for cause, pattern in _CAUSES.items() if re.search(pattern, last_line))
    return next(causes, "") or one_line(last_line, _MAX_REASON_CHARS) or f"exit code {exit_code}"


def describe_misses(misses: Iterable[Miss]) -> list[str]:
    """Returns one entry for the probes that failed for the same reason in the same places."""
    origins = defaultdict[tuple[str, str], dict[str, None]](dict)
    for probe, origin, reason in misses:
        origins[reason, probe][origin] = None
    probes = defaultdict[tuple[str, str], list[str]](list)
    for (reason, probe), names in origins.items():
        probes[reason, _some(list(filter(None, names)))].append(probe)
    return [
        f"{_some(names)}{where and f' of {where}'} ({reason})"
        for (reason, where), names in probes.items()
    ]


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + f" and {more} more" if more > 1 else ", ".join(names)
