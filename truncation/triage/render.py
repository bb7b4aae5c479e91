"""Writes ranked suspects, or the changes alone, as one digest within a budget."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain, zip_longest
from typing import NamedTuple

from truncation.text.units import counted
from truncation.text.wording import clipped, first_few
from truncation.triage.evidence import Quote
from truncation.triage.observations import Change, Observations
from truncation.triage.ranking import Suspect, rank_suspects

DEFAULT_BUDGET = 8_000

_MAX_SUSPECTS, _MAX_REASONS, _MAX_EFFECTS = 8, 2, 6
_MAX_HOST_REASONS = 4  # as those of a whole machine are seldom the same trouble
_MAX_LISTED_CHANGES = 200
_MIN_SUSPECTS = 3  # that are kept while there is detail to give up


class _Detail(NamedTuple):
    quotes: int  # for each suspect
    changes: int
    coverage: int  # characters for what was looked at, and again for what was not


_DETAILS = _Detail(4, 6, 1_200), _Detail(2, 3, 400), _Detail(1, 1, 160), _Detail(0, 0, 80)


class ChangeRow(NamedTuple):
    time: str
    kind: str
    name: str
    text: str
    evidence: list[Quote]


class SuspectRow(NamedTuple):
    kind: str
    name: str
    reason: str
    evidence: list[Quote]
    command: str
    since: float | None = None
    effects: Sequence[str] = ()  # the names of those whose trouble it explains
    change: ChangeRow | None = None  # that came just before its trouble


class TriageDigest(NamedTuple):
    """A digest's text, and what it lists as data."""

    text: str
    suspects: list[SuspectRow]
    changes: list[ChangeRow]
    cited: list[Quote]


class TriageRenderer:
    """Writes what was observed."""

    def __init__(
        self,
        seen: Observations,
        title: str = "",
        cache_ids: Mapping[str, str] = {},
        look_up: Callable[[Quote], str] = lambda _: "",
    ) -> None:
        """`cache_ids` has what to cite in place of a file's name.

        `look_up` gives a command that reads more of a quote's file, for a suspect that has none.
        """
        self._seen = seen
        self._look_up = look_up
        self._title = title
        self._cache_ids = cache_ids
        self._changes = sorted(seen.changes, key=lambda change: change.time)
        self._has_several_scopes = len({one.subject.scope for one in seen.changes} - {""}) > 1
        self._cited: list[Quote] = []

    def suspects(self, budget: int = DEFAULT_BUDGET) -> TriageDigest:
        """Returns the suspects, the latest changes, and what was and was not looked at."""
        ranked = rank_suspects(self._seen)
        most, fewest = min(len(ranked), _MAX_SUSPECTS), min(len(ranked), _MIN_SUSPECTS)
        layouts = [(one, count) for one in _DETAILS[:-1] for count in range(most, fewest - 1, -1)]
        layouts += ((one, min(most, 1)) for one in _DETAILS[-2:])
        for detail, count in layouts:
            digest = self._digest(ranked, count, detail)
            if len(digest.text) <= budget:
                break
        return digest._replace(text=clipped(digest.text, budget))

    def changes(self, budget: int = DEFAULT_BUDGET) -> TriageDigest:
        """Returns the changes alone, in time order. Where not all fit, the latest are kept."""
        count = min(len(self._changes), _MAX_LISTED_CHANGES)
        while True:
            self._cited, latest = [], self._changes[-count:]
            lines = self._change_list(latest) or [self._nothing("No change was found")]
            text = self._joined([lines, self._coverage(budget // 6)])
            if len(text) <= budget or count <= 1:
                rows = list(map(self._change_row, latest))
                return TriageDigest(clipped(text, budget), [], rows, self._cited)
            count -= 1

    def _digest(self, ranked: Sequence[Suspect], count: int, detail: _Detail) -> TriageDigest:
        self._cited, rows = [], list(map(self._suspect_row, ranked[:count]))
        blocks = [
            list(self._block(place, ranked[place - 1], row, detail))
            for place, row in enumerate(rows, 1)
        ]
        if len(ranked) > count:
            blocks.append([f"[{counted(len(ranked) - count, 'weaker suspect')} not shown]"])
        latest = self._changes[-detail.changes :] if detail.changes else []
        blocks = blocks or [[self._nothing("Nothing stands out")]]
        text = self._joined([*blocks, self._change_list(latest), self._coverage(detail.coverage)])
        return TriageDigest(text, rows, list(map(self._change_row, latest)), self._cited)

    def _joined(self, blocks: Sequence[Sequence[str]]) -> str:
        """Joins blocks of lines. A newline in a name or a reason must not start a line."""
        title = [self._title] if self._title else []
        texts = ("\n".join(map(_one_line, lines)) for lines in (title, *blocks) if lines)
        return "\n\n".join(texts) + "\n"

    def _nothing(self, claim: str) -> str:
        if not self._seen.looked_at:
            return "Nothing could be looked at."
        return f"{claim} in what could be looked at." if self._seen.not_looked_at else f"{claim}."

    def _suspect_row(self, suspect: Suspect) -> SuspectRow:
        is_host = suspect.subject.kind == "host"
        problems = suspect.problems[: _MAX_HOST_REASONS if is_host else _MAX_REASONS]
        reason = "; ".join(dict.fromkeys(problem.reason for problem in problems))
        first, *others = (problem.evidence for problem in problems)
        # The first problem leaves room for one line of each other.
        room = _DETAILS[0].quotes - len(others)
        in_turn = chain(first[:room], *zip_longest(*others, first[room:]))
        quotes = list(dict.fromkeys(filter(None, in_turn)))[: _DETAILS[0].quotes]
        command = next(filter(None, (problem.command for problem in problems)), "")
        kind, name, _ = suspect.subject
        quotes = list(map(self._renamed, quotes))
        command = command or next(map(self._look_up, quotes), "")
        effects = [one.name for one in suspect.effects]
        change = self._change_row(suspect.change) if suspect.change else None
        return SuspectRow(kind, name, reason, quotes, command, problems[0].since, effects, change)

    def _block(
        self, place: int, suspect: Suspect, row: SuspectRow, detail: _Detail
    ) -> Iterator[str]:
        scope = suspect.subject.scope
        where = scope and f" {'on' if row.kind == 'process' else 'in'} {scope}"
        yield f"{place}. {row.name} ({row.kind}{where}): {row.reason}"
        for quote in row.evidence[: detail.quotes]:
            yield f"   {self._cite(quote)} {quote.text}"
        if suspect.change and detail.changes:
            yield f"   Just before: {self._spell(suspect.change)}"
        if row.effects:
            yield f"   Explains the trouble of: {first_few(row.effects, _MAX_EFFECTS)}"
        if row.command and detail.quotes:
            yield f"   Next: {row.command}"

    def _change_row(self, change: Change) -> ChangeRow:
        when = datetime.fromtimestamp(int(change.time), UTC).isoformat()
        evidence = list(map(self._renamed, change.evidence))
        return ChangeRow(when, change.subject.kind, change.subject.name, change.text, evidence)

    def _change_list(self, latest: Sequence[Change]) -> list[str]:
        total = len(self._changes)
        some = f" (the last {len(latest)} of {total:,})" if total > len(latest) else ""
        rows = [f"   {self._spell(change)}" for change in latest]
        return rows and [f"What changed{some}:", *rows]

    def _spell(self, change: Change) -> str:
        when = datetime.fromtimestamp(change.time, UTC)
        cited = (self._cite(self._renamed(quote)) for quote in change.evidence[:1])
        _, name, scope = change.subject
        name = f"{scope}/{name}" if scope and self._has_several_scopes else name
        return " ".join([f"{when:%Y-%m-%d %H:%M:%S}Z {name}:", change.text, *cited])

    def _coverage(self, limit: int) -> list[str]:
        lists = ("Looked at", self._seen.looked_at), ("Not looked at", self._seen.not_looked_at)
        return [f"{title}: {_listed(items, limit)}" for title, items in lists if items]

    def _renamed(self, quote: Quote) -> Quote:
        return quote._replace(file=self._cache_ids.get(quote.file, quote.file))

    def _cite(self, quote: Quote) -> str:
        self._cited.append(quote)
        return f"[{quote.file}:{quote.line}]"


def _listed(items: Sequence[str], limit: int) -> str:
    """Joins as many items as fit, and counts the rest."""
    text = clipped(items[0], limit)
    for index, item in enumerate(items[1:], 1):
        if len(text) + len(item) > limit:
            return f"{text}; and {len(items) - index:,} more"
        text += f"; {item}"
    return text


def _one_line(line: str) -> str:
    return " ".join(line.splitlines())
