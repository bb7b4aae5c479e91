"""Runs the rules over a text, in one pass."""

import functools
import heapq
from collections.abc import Iterator
from typing import Any

from trust.masking import assignments, commands, contexts, headers, known, kubernetes
from trust.masking import neighbours, private_keys, tables
from trust.masking.engine import any_of, starts_of
from trust.masking.formats import FORMATS
from trust.masking.masks import MASK, OPENING
from trust.masking.rules import Rule, Span, regex

REACH = 1024  # a trigger is looked for this far past where it may start

RULES = (
    *private_keys.RULES,
    *kubernetes.RULES,
    *headers.RULES,
    *contexts.RULES,
    assignments.RULE,
    *neighbours.RULES,
    tables.RULE,
    *(Rule(token.trigger, token.find) for token in FORMATS),
)


class Scanner:
    def __init__(self, secrets: frozenset[bytes], bare: bool) -> None:
        # Of two rules that find the same stretch, the earlier says what the secret is.
        self._rules = [known.rule_for(secrets), *RULES, *([commands.RULE] if bare else [])]
        self._triggers = any_of([MASK, *(rule.trigger for rule in self._rules)])

    @functools.cached_property
    def _starts(self) -> Any:
        return starts_of(rule.trigger for rule in self._rules)

    def spans(self, text: bytes, start: int, stop: int) -> Iterator[Span]:
        """What the triggers that start in text[start:stop] find, which may lie outside it."""
        ahead: list[tuple[int, int]] = []  # found, and not yet passed
        covered = 0
        while (hit := self._triggers.search(text, start, stop + REACH)) and hit.start() < stop:
            at, end = hit.span()
            while ahead and ahead[0][0] < at:
                covered = max(covered, heapq.heappop(ahead)[1])
            if at < covered:
                start = covered
            elif text.startswith(OPENING, at) and regex(MASK).match(text, at):
                start = end
            else:
                start = at + 1
                for place in sorted(self._starts.Match(text[at : max(end, at + REACH)]) or ()):
                    for span in self._rules[place].find(text, at):
                        heapq.heappush(ahead, span[:2])
                        yield span


scanner_for = functools.lru_cache(maxsize=8)(Scanner)
