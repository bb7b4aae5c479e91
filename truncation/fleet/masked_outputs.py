"""Reads back the few lines that are shown, and only ever through the mask."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from truncation.cache import CachedOutput, CacheError, MaskRecorder
from truncation.digester import Digest, Digester
from truncation.lookup.ranges import LineSpan
from truncation.lookup.view import View
from truncation.records.log_format import LogFormat
from truncation.text.policy import Policy
from truncation.text.redactor import Redactor

_MAX_LINES_READ_THROUGH = 30_000  # between two wanted lines; quicker than masking afresh


class MaskedOutputs(NamedTuple):
    """Gives masked access to the cached outputs of a fleet."""

    open: Callable[[str], CachedOutput]  # by cache id
    redactor: Callable[[str], Redactor] | None = None  # for the output of a command
    policy: Policy = Policy()
    formats: Sequence[LogFormat] = ()

    def view(self, output: CachedOutput) -> View:
        return View(output, self.redactor and partial(self.redactor, output.command))

    def lines(self, cache_id: str, numbers: Iterable[int]) -> dict[int, bytes]:
        """Returns those of these lines that the cache still has, by number."""
        wanted = set(numbers)
        found: dict[int, bytes] = {}
        with suppress(CacheError):
            view = self.view(self.open(cache_id))
            for span in _spans(sorted(wanted)):
                found |= {number: line for number, line in view.lines(span) if number in wanted}
        return found

    def digest(self, cache_id: str, budget: int) -> Digest | None:
        """Returns the digest of one output, or None if it is no longer whole in the cache."""
        try:
            output = self.open(cache_id)
            redactor = self.redactor and self.redactor(output.command)
            if redactor and output.masks and not output.masks.complete and not output.running:
                redactor = MaskRecorder(redactor, output.masks)
            digester = Digester(
                policy=self.policy, budget=budget, redactor=redactor, formats=self.formats
            )
            if output.gone:
                return None
            for chunk in output.chunks():
                digester.feed(chunk)
        except CacheError:
            return None
        return digester.finish(cache_id=cache_id, numbered=True)


def _spans(numbers: list[int]) -> list[LineSpan]:
    spans: list[LineSpan] = []
    for number in numbers:
        first = (
            spans.pop().first
            if spans and number - spans[-1].last < _MAX_LINES_READ_THROUGH
            else number
        )
        spans.append(LineSpan(first, number))
    return spans
