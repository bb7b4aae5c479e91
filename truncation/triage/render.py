"""Writes ranked suspects as one digest, within a budget."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

from truncation.text.units import counted
from truncation.triage.evidence import Quote
from truncation.triage.observations import Change, Observations
from truncation.triage.ranking import Suspect, rank_suspects

DEFAULT_BUDGET = 8_000

_MAX_SUSPECTS, _MAX_REASONS, _MAX_QUOTES, _MAX_EFFECTS, _MAX_CHANGES = 8, 2, 4, 6, 6


class SuspectRow(NamedTuple):
    """A suspect as the digest gives it."""

    kind: str
    name: str
    reason: str
    evidence: list[Quote]
    command: str


class TriageDigest(NamedTuple):
    text: str
    suspects: list[SuspectRow]


def render_triage(seen: Observations, budget: int = DEFAULT_BUDGET) -> TriageDigest:
    suspects = rank_suspects(seen)
    ending = _changes(seen.changes) + _coverage(seen)
    text, rows = "", list[SuspectRow]()
    for suspect in suspects[:_MAX_SUSPECTS]:
        row = _row(suspect)
        block = _block(len(rows) + 1, suspect, row)
        if rows and len(text + block + ending) > budget - 100:
            break
        text += block
        rows.append(row)
    if len(suspects) > len(rows):
        text += f"[{counted(len(suspects) - len(rows), 'weaker suspect')} not shown]\n"
    if not suspects:
        text = "Nothing stands out.\n" if seen.looked_at else "Nothing could be looked at.\n"
    return TriageDigest((text + ending)[:budget], rows)


def spell_change(change: Change) -> str:
    when = datetime.fromtimestamp(change.time, UTC)
    cited = "".join(f" [{quote.file}:{quote.line}]" for quote in change.evidence[:1])
    return f"{when:%Y-%m-%d %H:%M:%S}Z {change.subject.name}: {change.text}{cited}"


def _row(suspect: Suspect) -> SuspectRow:
    problems = suspect.problems[:_MAX_REASONS]
    reasons = list(dict.fromkeys(problem.reason for problem in problems))
    quotes = list(dict.fromkeys(chain(*(problem.evidence for problem in problems))))
    kind, name, _ = suspect.subject
    command = next(filter(None, (problem.command for problem in problems)), "")
    return SuspectRow(kind, name, "; ".join(reasons), quotes[:_MAX_QUOTES], command)


def _block(place: int, suspect: Suspect, row: SuspectRow) -> str:
    scope = f" in {suspect.subject.scope}" if suspect.subject.scope else ""
    lines = [f"{place}. {row.name} ({row.kind}{scope}): {row.reason}"]
    lines += (f"   [{quote.file}:{quote.line}] {quote.text}" for quote in row.evidence)
    if suspect.change:
        lines.append(f"   Just before: {spell_change(suspect.change)}")
    if names := [one.name for one in suspect.effects]:
        more = f" and {len(names) - _MAX_EFFECTS} more" if len(names) > _MAX_EFFECTS else ""
        lines.append(f"   Explains the trouble of {', '.join(names[:_MAX_EFFECTS])}{more}")
    if row.command:
        lines.append(f"   Next: {row.command}")
    return "\n".join(lines) + "\n"


def _changes(changes: Sequence[Change]) -> str:
    latest = sorted(changes, key=lambda change: change.time)[-_MAX_CHANGES:]
    some = f" (the last {len(latest)} of {len(changes)})" if len(changes) > len(latest) else ""
    rows = "".join(f"   {spell_change(change)}\n" for change in latest)
    return rows and f"What changed{some}:\n{rows}"


def _coverage(seen: Observations) -> str:
    lists = ("Looked at", seen.looked_at), ("Not looked at", seen.not_looked_at)
    return "".join(f"{title}: {'; '.join(items)}\n" for title, items in lists if items)
