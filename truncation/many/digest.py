"""One digest for many outputs: those that are alike, those that differ, those that are missing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from truncation.clip import clip
from truncation.heading import counted
from truncation.many.findings import Finding
from truncation.many.grouping import Comparison, Group, Member
from truncation.many.sources import Sources
from truncation.numbering import runs

_WIDTH = 300
_MOST_FINDINGS = 8  # of one group
_GROUP = 420  # characters that a group needs, to be worth more than its names
_SAMPLE = 2_500
_SILENT_SHARE = 0.25

Ranges = tuple[tuple[int, int], ...]


class JointDigest(NamedTuple):
    text: str
    headline: str
    shown: dict[str, Ranges]  # by cache id


class _Row(NamedTuple):
    text: str
    cache_id: str = ""
    lines: Ranges = ()


def digest_many(
    comparison: Comparison, sources: Sources, *, budget: int, noun: str = "target"
) -> JointDigest:
    """Differences come first for the budget. The sample of those alike takes what they leave."""
    headline = _headline(comparison, noun)
    head = [_Row(text) for text in (f"{headline}.", comparison.caveat) if text]
    room = budget - _cost(head)
    share = _SILENT_SHARE if comparison.answered else 1
    silent = _fitting(_silent(comparison.silent, sources, int(room * share)), int(room * share))
    room -= _cost(silent)
    spared = min(room // 4, _SAMPLE) if comparison.alike else 0
    different = _different(comparison, sources, room - spared)
    alike = _alike(comparison, sources, room - _cost(different))
    rows = _fitting([*head, *alike, *different, *silent], budget + 1)
    shown: dict[str, Ranges] = defaultdict(tuple)
    for row in rows:
        if row.lines:
            shown[row.cache_id] += row.lines
    text = "\n".join(row.text for row in rows) or headline[: max(0, budget)]
    return JointDigest(text, headline, {name: _joined(spans) for name, spans in shown.items()})


def _headline(comparison: Comparison, noun: str) -> str:
    alike, silent = len(comparison.alike), len(comparison.silent)
    total, different = len(comparison.answered) + silent, len(comparison.answered) - alike
    if alike > 1:
        parts = [f"{alike:,} of {counted(total, noun)} alike"]
        parts += [f"{different:,} different"] * bool(different)
    else:
        parts = [f"{len(comparison.answered):,} of {counted(total, noun)} answered"]
        parts += ["with no common pattern"] * (len(comparison.answered) > 1)
    return ", ".join(parts + [f"{silent:,} did not answer"] * bool(silent))


def _alike(comparison: Comparison, sources: Sources, room: int) -> list[_Row]:
    if not comparison.alike:
        return []
    first, count = comparison.alike[0], len(comparison.alike)
    title = _title_of_alike(comparison)
    names = _names(comparison.alike, min(_WIDTH, room // 4))
    rows = [_Row(f"\n{title}, {first.ending}: {names}")]
    if not first.last_line:
        return _fitting([*rows, _Row("No output.")], room)
    rows += [_Row(f"What {first.name} said ({first.cache_id}):")] * (count > 1)
    budget = room - _cost(rows) - 1
    if sample := sources.digest(first.cache_id, min(budget, _SAMPLE) if count > 1 else budget):
        rows.append(_Row(sample.text.rstrip("\n"), first.cache_id, sample.shown))
    else:
        rows.append(_Row(f"[{first.cache_id} is no longer whole in the cache]"))
    return _fitting(rows, room)


def _title_of_alike(comparison: Comparison) -> str:
    if len(comparison.alike) == 1:
        return "For comparison" if comparison.different else "Answered"
    texts = {member.profile and member.profile.text for member in comparison.alike}
    word = "Identical" if len(texts) == 1 and None not in texts else "Alike"
    return f"{word} ({len(comparison.alike):,})"


def _different(comparison: Comparison, sources: Sources, room: int) -> list[_Row]:
    groups = comparison.different
    detailed = groups[: max(1, room // _GROUP - 1)]
    rest = [member for group in groups[len(detailed) :] for member in group.members]
    tail = [_Row(f"\nAlso different ({len(rest):,}): {_names(rest, _GROUP - 40)}")] * bool(rest)
    wanted: dict[str, set[int]] = defaultdict(set)
    for group in detailed:
        for cache_id, number in _quoted(group, comparison):
            wanted[cache_id].add(number)
    lines = {cache_id: sources.lines(cache_id, numbers) for cache_id, numbers in wanted.items()}
    rows: list[_Row] = []
    for done, group in enumerate(detailed):
        share = (room - _cost(rows) - _cost(tail)) // (len(detailed) - done)
        rows += _group(group, comparison, lines, share)
    return _fitting(rows + tail, room)


def _findings_of(group: Group) -> list[Finding]:
    """With only its ending to set it apart, its last line is the likeliest to say why."""
    last = group.members[0].last_line
    if group.findings or not last:
        return group.findings[:_MOST_FINDINGS]
    return [Finding((), "is otherwise alike, and ends with", group.gravity, last)]


def _quoted(group: Group, comparison: Comparison) -> Iterator[tuple[str, int]]:
    for finding in _findings_of(group):
        if finding.line:
            yield group.members[0].cache_id, finding.line
        if finding.usual:
            yield comparison.answered[finding.usual[0]].cache_id, finding.usual[1]


def _group(
    group: Group, comparison: Comparison, lines: dict[str, dict[int, bytes]], room: int
) -> list[_Row]:
    first, count = group.members[0], len(group.members)
    title = "Different" if count == 1 else f"Different in one way ({count:,})"
    rows = [_Row(f"\n{title}, {first.ending}: {_names(group.members, min(_WIDTH, room // 4))}")]
    width, left = max(60, min(_WIDTH, room // 2 - 90)), len(group.findings)

    def quote(label: str, cache_id: str, number: int, value: str = "") -> _Row:
        if (line := lines[cache_id].get(number)) is None:
            return _Row(f"  {label} [{cache_id}:{number}], which is no longer in the cache")
        text = clip(line, width).decode(errors="replace").rstrip()
        label += f" {value} in" * bool(value and label == "has" and value in text.split())
        label += f" ({value})" * bool(value and label != "has" and value in text)
        return _Row(f"  {label} [{cache_id}:{number}] {text}", cache_id, ((number, number),))

    for finding in _findings_of(group):
        more = []
        if finding.line:
            more.append(quote(finding.label, first.cache_id, finding.line, finding.value))
        if finding.usual:
            label = "  where others have" if finding.line else finding.label
            more.append(
                quote(label, comparison.answered[finding.usual[0]].cache_id, finding.usual[1])
            )
        more = more or [_Row(f"  {finding.label}")]
        if len(rows) > 1 and _cost(rows) + _cost(more) > room - 40:
            break
        rows, left = rows + more, left - 1
    rows += [_Row(f"  and {counted(left, 'more difference')}")] * (left > 0)
    return _fitting(rows, room)


def _silent(members: Sequence[Member], sources: Sources, room: int) -> list[_Row]:
    """Those with the same reason stand together."""
    reasons: dict[tuple[str, str], list[tuple[Member, str]]] = defaultdict(list)
    for member in members:
        last = member.last_line
        line = sources.lines(member.cache_id, [last]).get(last, b"") if last else b""
        text = clip(line, _WIDTH).decode(errors="replace").strip()
        reasons[member.ending, " ".join(filter(str.isalpha, text.split()[-4:]))].append(
            (member, text)
        )
    rows: list[_Row] = []
    for done, ((ending, _), alike) in enumerate(reasons.items()):
        (first, text), together = alike[0], [member for member, _ in alike]
        names = _names(together, max(60, room // len(reasons) - len(text) - 80))
        more = [_Row(f"\nDid not answer ({len(alike):,}), {ending}: {names}")]
        span = ((first.last_line, first.last_line),)
        quoted = _Row(f"  [{first.cache_id}:{first.last_line}] {text}", first.cache_id, span)
        more += [quoted] * bool(text)
        if done and _cost(rows) + _cost(more) > room - 200:
            rest = [member for group in list(reasons.values())[done:] for member, _ in group]
            return [*rows, _Row(f"\nNor did ({len(rest):,}): {_names(rest, 160)}")]
        rows += more
    return rows


def _names(members: Sequence[Member], room: int) -> str:
    """The first, and as many more as fit."""
    names: list[str] = []
    for member in members:
        name = f"{member.name} ({member.cache_id})" if member.cache_id else member.name
        room -= len(name) + 2
        if names and room < 16 * (len(names) + 1 < len(members)):
            return f"{', '.join(names)} and {len(members) - len(names):,} more"
        names.append(name)
    return ", ".join(names)


def _joined(spans: Ranges) -> Ranges:
    return runs(number for first, last in spans for number in range(first, last + 1))


def _cost(rows: Sequence[_Row]) -> int:
    return sum(len(row.text) + 1 for row in rows)


def _fitting(rows: list[_Row], room: int) -> list[_Row]:
    while rows and _cost(rows) > room:
        rows = rows[:-1]
    return rows
