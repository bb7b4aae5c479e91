"""Writes one digest for many outputs: those that are alike, that differ, and that are missing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truncation.classify.clip import clip
from truncation.classify.cues import Severity
from truncation.fleet.differences import PeerDifference
from truncation.fleet.grouping import Comparison, Member, PeerGroup
from truncation.fleet.masked_outputs import MaskedOutputs
from truncation.fleet.states import varying_lines
from truncation.text.lines import Ranges, line_ranges
from truncation.text.rows import rows_that_fit, size_of_rows
from truncation.text.units import counted

_WIDTH = 300
_MAX_DIFFERENCES = 8  # of one group
_MAX_VARYING = 3
_MIN_GROUP_CHARS = 420  # for a group to be worth more than its names
_AND_MORE_CHARS = 16  # for "and 1,234 more"
_MAX_SAMPLE_CHARS = 2_500
_UNANSWERED_SHARE = 0.25


class FleetDigest(NamedTuple):
    """The digest of many outputs, and which lines of each it shows."""

    text: str
    headline: str
    shown: dict[str, Ranges]  # by cache id
    quoted: dict[str, str]  # those lines, each behind its number


class DigestRow(NamedTuple):
    """Some text of the digest, and the lines of an output that it quotes, if any."""

    text: str
    cache_id: str = ""
    lines: Ranges = ()
    quoted: str = ""


def digest_fleet(
    comparison: Comparison, masked: MaskedOutputs, *, budget: int, noun: str = "target"
) -> FleetDigest:
    """Returns one digest of all the outputs, in at most `budget` characters."""
    headline = summary_of(comparison, noun)
    head = [DigestRow(text) for text in (f"{headline}.", comparison.caveat) if text]
    rows = rows_of(comparison, masked, budget - size_of_rows(head))
    return assemble_digest(head + rows, headline, budget)


def rows_of(comparison: Comparison, masked: MaskedOutputs, budget: int) -> list[DigestRow]:
    """Returns the digest's body. Differences get the budget first, and a sample the rest."""
    share = int(budget * _UNANSWERED_SHARE) if comparison.answered else budget
    unanswered = rows_that_fit(_unanswered_rows(comparison.unanswered, masked, share), share)
    budget -= size_of_rows(unanswered)
    spared = min(budget // 4, _MAX_SAMPLE_CHARS) if comparison.alike else 0
    different = _different_rows(comparison, masked, budget - spared)
    return [
        *_alike_rows(comparison, masked, budget - size_of_rows(different)),
        *different,
        *unanswered,
    ]


def assemble_digest(rows: list[DigestRow], headline: str, budget: int) -> FleetDigest:
    """Joins as many of the rows as fit into a digest."""
    rows = rows_that_fit(rows, budget + 1)
    shown: dict[str, Ranges] = defaultdict(tuple)
    quoted: dict[str, str] = defaultdict(str)
    for row in rows:
        if row.lines:
            shown[row.cache_id] += row.lines
            quoted[row.cache_id] += f"{row.quoted}\n"
    text = "\n".join(row.text for row in rows) or headline[: max(0, budget)]
    joined = {name: _joined(spans) for name, spans in shown.items()}
    return FleetDigest(text, headline, joined, dict(quoted))


def summary_of(comparison: Comparison, noun: str) -> str:
    """Returns the headline for a comparison."""
    alike, answered, unanswered = comparison.alike, comparison.answered, comparison.unanswered
    return headline_of(len(alike), len(comparison.occasional), len(answered), len(unanswered), noun)


def headline_of(alike: int, occasional: int, answered: int, unanswered: int, noun: str) -> str:
    """Returns a text such as "198 of 200 pods alike, 1 different, 1 did not answer"."""
    total = counted(answered + unanswered, noun)
    if alike > 1:
        parts = [f"{alike:,} of {total} alike"]
        if answered > alike + occasional:
            parts.append(f"{answered - alike - occasional:,} different")
        if occasional:
            parts.append(f"{occasional:,} with an occasional error")
    else:
        parts = [f"{answered:,} of {total} answered"]
        if answered > 1:
            parts.append("with no common pattern")
    if unanswered:
        parts.append(f"{unanswered:,} did not answer")
    return ", ".join(parts)


def _alike_rows(comparison: Comparison, masked: MaskedOutputs, budget: int) -> list[DigestRow]:
    if not comparison.alike:
        return []
    first, count = comparison.alike[0], len(comparison.alike)
    title = _title_of_alike(comparison)
    names = _names(comparison.alike, min(_WIDTH, budget // 4))
    rows = [DigestRow(f"\n{title}, {first.ending}: {names}")]
    if not first.last_line:
        return rows_that_fit([*rows, DigestRow("No output.")], budget)
    if count > 1:
        rows.append(DigestRow(f"What {first.name} said ({first.cache_id}):"))
    notes = _varying_rows(comparison.alike, masked) or _shared_errors(comparison.alike, masked)
    varying = rows_that_fit(notes, budget // 3)
    left = budget - size_of_rows(rows) - size_of_rows(varying) - 1
    sample_budget = min(left, _MAX_SAMPLE_CHARS) if count > 1 else left
    if sample := masked.digest(first.cache_id, sample_budget):
        text = sample.text.rstrip("\n")
        rows.append(DigestRow(text, first.cache_id, sample.shown, text))
    else:
        rows.append(DigestRow(f"[{first.cache_id} is no longer whole in the cache]"))
    return rows_that_fit(rows + varying, budget)


def _varying_rows(alike: Sequence[Member], masked: MaskedOutputs) -> list[DigestRow]:
    """Quotes values that were taken for ids or measurements, since one may be a setting."""
    first, *others = alike
    for other in others:
        if numbers := varying_lines(first.output, other.output):
            note = f"{other.name} has other values in {counted(len(numbers), 'line')}"
            lines = masked.lines(other.cache_id, numbers[:_MAX_VARYING])
            quotes = (_quote("", other.cache_id, *line, _WIDTH) for line in lines.items())
            return [DigestRow(f"Ids and measurements vary among these. {note}:"), *quotes]
    return []


def _shared_errors(alike: Sequence[Member], masked: MaskedOutputs) -> list[DigestRow]:
    """Quotes the errors that most of these have, since the one that is shown may have none."""
    having = defaultdict(list)
    for member in alike:
        if member.output and member.output.text is None:
            for signature, stats in member.output.signatures.items():
                if stats.severity >= Severity.ERROR:
                    having[signature].append((member.cache_id, stats.first))
    rows = []
    for places in sorted(having.values(), key=len, reverse=True)[:_MAX_VARYING]:
        cache_id, number = places[0]
        if len(places) > 1 and (line := masked.lines(cache_id, [number]).get(number)):
            label = f"{len(places):,} of these have errors like"
            rows.append(_quote(label, cache_id, number, line, _WIDTH))
    return rows


def _quote(label: str, cache_id: str, number: int, line: bytes, width: int) -> DigestRow:
    text = clip(line, width).decode(errors="replace").rstrip()
    prefix = f"  {label} " if label else "  "
    span = ((number, number),)
    return DigestRow(f"{prefix}[{cache_id}:{number}] {text}", cache_id, span, f"{number}: {text}")


def _title_of_alike(comparison: Comparison) -> str:
    if len(comparison.alike) == 1:
        return "For comparison" if comparison.different else "Answered"
    texts = {member.output and member.output.text for member in comparison.alike}
    word = "Identical" if len(texts) == 1 and None not in texts else "Alike"
    return f"{word} ({len(comparison.alike):,})"


def _different_rows(comparison: Comparison, masked: MaskedOutputs, budget: int) -> list[DigestRow]:
    groups = comparison.different
    detailed = groups[: max(1, budget // _MIN_GROUP_CHARS - 1)]
    rest = [member for group in groups[len(detailed) :] for member in group.members]
    also = f"\nAlso different ({len(rest):,}): {_names(rest, _MIN_GROUP_CHARS - 40)}"
    tail = [DigestRow(also)] if rest else []
    wanted: dict[str, set[int]] = defaultdict(set)
    for group in detailed:
        for cache_id, number in _quoted(group, comparison):
            wanted[cache_id].add(number)
    lines = {cache_id: masked.lines(cache_id, numbers) for cache_id, numbers in wanted.items()}
    rows: list[DigestRow] = []
    for done, group in enumerate(detailed):
        share = (budget - size_of_rows(rows) - size_of_rows(tail)) // (len(detailed) - done)
        rows += _group_rows(group, comparison, lines, share)
    return rows_that_fit(rows + tail, budget)


def _differences_to_show(group: PeerGroup) -> list[PeerDifference]:
    """Returns its differences. If only its ending sets it apart, its last line may say why."""
    last = group.members[0].last_line
    if group.differences or not last:
        return group.differences[:_MAX_DIFFERENCES]
    return [PeerDifference((), "is otherwise alike, and ends with", group.severity, last)]


def _quoted(group: PeerGroup, comparison: Comparison) -> Iterator[tuple[str, int]]:
    for difference in _differences_to_show(group):
        if difference.line:
            yield group.members[0].cache_id, difference.line
        if difference.usual:
            yield comparison.answered[difference.usual[0]].cache_id, difference.usual[1]


def _group_rows(
    group: PeerGroup, comparison: Comparison, lines: dict[str, dict[int, bytes]], budget: int
) -> list[DigestRow]:
    first, count = group.members[0], len(group.members)
    title = "Different" if count == 1 else f"Different in one way ({count:,})"
    title = f"With an occasional error ({count:,})" if group.is_occasional else title
    rows = [
        DigestRow(f"\n{title}, {first.ending}: {_names(group.members, min(_WIDTH, budget // 4))}")
    ]
    width, left = max(60, min(_WIDTH, budget // 2 - 90)), len(group.differences)

    who = f"{first.name} " if count > 1 else ""  # the figures are those of the first alone

    def quote(label: str, cache_id: str, number: int, value: str = "") -> DigestRow:
        if (line := lines[cache_id].get(number)) is None:
            return DigestRow(f"  {label} [{cache_id}:{number}], which is no longer in the cache")
        text = clip(line, width).decode(errors="replace").rstrip()
        if value and label.endswith("has"):
            label += f" {value} in" if value in text.split() else ""
        elif value and value in text:
            label += f" ({value})"
        return _quote(label, cache_id, number, line, width)

    for difference in _differences_to_show(group):
        more = []
        if difference.line:
            more.append(
                quote(who + difference.label, first.cache_id, difference.line, difference.value)
            )
        if difference.usual:
            label = "  where others have" if difference.line else difference.label
            more.append(
                quote(label, comparison.answered[difference.usual[0]].cache_id, difference.usual[1])
            )
        more = more or [DigestRow(f"  {who}{difference.label}")]
        if len(rows) > 1 and size_of_rows(rows) + size_of_rows(more) > budget - 40:
            break
        rows, left = rows + more, left - 1
    if left > 0:
        rows.append(DigestRow(f"  and {counted(left, 'more difference')}"))
    return rows_that_fit(rows, budget)


def _unanswered_rows(
    members: Sequence[Member], masked: MaskedOutputs, budget: int
) -> list[DigestRow]:
    """Returns the rows for targets that did not answer, grouped by their reason."""
    reasons: dict[tuple[str, str], list[tuple[Member, str]]] = defaultdict(list)
    for member in members:
        last = member.last_line
        line = masked.lines(member.cache_id, [last]).get(last, b"") if last else b""
        text = clip(line, _WIDTH).decode(errors="replace").strip()
        reasons[member.ending, " ".join(filter(str.isalpha, text.split()[-4:]))].append(
            (member, text)
        )
    rows: list[DigestRow] = []
    for done, ((ending, _), alike) in enumerate(reasons.items()):
        (first, text), together = alike[0], [member for member, _ in alike]
        names = _names(together, max(60, budget // len(reasons) - len(text) - 80))
        more = [DigestRow(f"\nDid not answer ({len(alike):,}), {ending}: {names}")]
        if text:
            more.append(_quote("", first.cache_id, first.last_line, text.encode(), _WIDTH))
        if done and size_of_rows(rows) + size_of_rows(more) > budget - 200:
            rest = [member for group in list(reasons.values())[done:] for member, _ in group]
            return [*rows, DigestRow(f"\nNor did ({len(rest):,}): {_names(rest, 160)}")]
        rows += more
    return rows


def _names(members: Sequence[Member], remaining: int) -> str:
    """Lists the first member's name, and as many more as fit."""
    names: list[str] = []
    for member in members:
        name = f"{member.name} ({member.cache_id})" if member.cache_id else member.name
        remaining -= len(name) + 2
        is_last = len(names) + 1 == len(members)
        if names and remaining < (0 if is_last else _AND_MORE_CHARS):
            return f"{', '.join(names)} and {len(members) - len(names):,} more"
        names.append(name)
    return ", ".join(names)


def _joined(spans: Ranges) -> Ranges:
    return line_ranges(number for first, last in spans for number in range(first, last + 1))
