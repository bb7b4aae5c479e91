"""The table of analysers, and the pass that gives each file to the first that knows it."""

from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, Self

from truncation.text.units import counted
from truncation.triage.evidence import EvidenceFile
from truncation.triage.observations import Observations

# Each is a module and its class. A later one may use what the earlier ones have observed.
ANALYSERS: tuple[tuple[str, str], ...] = ()

_MAX_UNKNOWN_NAMED = 3


class Analyser(Protocol):
    def read(self, file: EvidenceFile) -> bool:
        """Takes the file if its content is of a known kind, and keeps only what it will need."""

    def observe(self, seen: Observations, baseline: Self | None) -> None:
        """Adds what the files show. `baseline` has read those of a healthy time."""


def observe(
    files: Iterable[EvidenceFile],
    baseline: Iterable[EvidenceFile] | None = None,
    now: float | None = None,
) -> Observations:
    """Returns all that the files show. `now` is given where they have just been gathered."""
    analysers, unknown = _read(files)
    healthy = [None] * len(analysers) if baseline is None else _read(baseline)[0]
    seen = Observations(now=now)
    for analyser, other in zip(analysers, healthy, strict=True):
        analyser.observe(seen, other)
    if unknown:
        named = ", ".join(unknown[:_MAX_UNKNOWN_NAMED]) + ", …" * (
            len(unknown) > _MAX_UNKNOWN_NAMED
        )
        seen.not_looked_at.append(f"{counted(len(unknown), 'file')} of no known kind ({named})")
    return seen


def _read(files: Iterable[EvidenceFile]) -> tuple[list[Analyser], list[str]]:
    """Returns the analysers, and the names of the files that none of them took."""
    analysers: list[Analyser] = [getattr(import_module(path), name)() for path, name in ANALYSERS]
    unknown = [
        file.name
        for file in files
        if file.data.strip() and not any(analyser.read(file) for analyser in analysers)
    ]
    return analysers, unknown
