"""Compares and digests targets that each give several outputs, as a pod's containers do."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from truncation.fleet.differences import commonest
from truncation.fleet.digest import (
    DigestRow,
    FleetDigest,
    assemble_digest,
    digest_fleet,
    headline_of,
    rows_of,
    summary_of,
)
from truncation.fleet.grouping import Comparison, Member, compare_fleet
from truncation.fleet.masked_outputs import MaskedOutputs
from truncation.records.log_format import LogFormat
from truncation.text.rows import size_of_rows
from truncation.text.units import counted

_MIN_SECTION_CHARS = 700  # for a part to be worth more than its heading
_MAX_LIST_CHARS = 300
_PROBLEM_SHARES = 4  # of the budget, to one for a part in which nothing is wrong


def compare_parts(
    members: Sequence[Member], formats: Sequence[LogFormat] = (), *, quick: bool = False
) -> dict[str, Comparison]:
    """Compares each output only with those of the same part."""
    parts = defaultdict(list)
    for member in members:
        parts[member.part].append(member)
    return {part: compare_fleet(own, formats, quick=quick) for part, own in parts.items()}


def digest_parts(
    parts: Mapping[str, Comparison], masked: MaskedOutputs, *, budget: int, noun: str = "target"
) -> FleetDigest:
    """Returns a digest with a section for each part, those with problems first."""
    if len(parts) == 1:
        (only,) = parts.values()
        return digest_fleet(only, masked, budget=budget, noun=noun)
    headline = _headline(parts, noun)
    caveats = dict.fromkeys(filter(None, (comparison.caveat for comparison in parts.values())))
    rows = [DigestRow(text) for text in (f"{headline}.", *caveats)]
    ordered = sorted(parts, key=lambda part: _problems(parts[part]), reverse=True)
    detailed = ordered[: max(1, budget // _MIN_SECTION_CHARS)]
    tail = []
    if rest := ordered[len(detailed) :]:
        with_problems = sum(any(_problems(parts[part])) for part in rest)
        note = (
            f"\nNot shown: {counted(len(rest), 'more container')}, {with_problems:,} with trouble"
        )
        tail = [DigestRow(f"{note}: {', '.join(rest)}"[:_MAX_LIST_CHARS])]
    shares = [_PROBLEM_SHARES if any(_problems(parts[part])) else 1 for part in detailed]
    for done, part in enumerate(detailed):
        title = [DigestRow(f"\nContainer {part}: {summary_of(parts[part], noun)}.")]
        spare = (
            budget
            - size_of_rows(rows)
            - size_of_rows(tail)
            - _MIN_SECTION_CHARS * (len(detailed) - done)
        )
        share = (
            _MIN_SECTION_CHARS + spare * shares[done] // sum(shares[done:]) - size_of_rows(title)
        )
        rows += title + rows_of(parts[part], masked, share)
    return assemble_digest(rows + tail, headline, budget)


def _problems(comparison: Comparison) -> tuple[bool, bool]:
    """Whether some outputs stand apart, and whether any holds errors or is missing."""
    errors = any(member.output and member.output.errors for member in comparison.answered)
    is_alone = len(comparison.answered) == 1  # as a failed init container is
    return bool(comparison.different) or is_alone, errors or bool(comparison.unanswered)


def _headline(parts: Mapping[str, Comparison], noun: str) -> str:
    """Returns the headline. A target is alike if it has the usual parts, and each is alike."""
    has: dict[str, set[str]] = defaultdict(set)
    odd: set[str] = set()
    occasional: set[str] = set()
    answered: set[str] = set()
    for part, comparison in parts.items():
        for member in (*comparison.answered, *comparison.unanswered):
            has[member.target].add(part)
        answered.update(member.target for member in comparison.answered)
        odd.update(member.target for member in comparison.unanswered)
        for group in comparison.different:
            (occasional if group.is_occasional else odd).update(one.target for one in group.members)
    plain = [frozenset(own) for target, own in has.items() if target not in odd | occasional]
    alike = commonest(plain)[1] if plain else 0
    return headline_of(alike, len(occasional - odd), len(answered), len(has) - len(answered), noun)
