"""Writes a document's outline within a budget: what stands out, then its jq paths."""

from collections.abc import Iterable

from truncation.structured.columns import columns_of
from truncation.structured.locations import path_of, quote
from truncation.structured.notable_values import NotableValue, Priority, notable_values_in
from truncation.structured.paths import PathEntry, entries_for
from truncation.structured.summary import Piece, Steps, Unstructured
from truncation.text.units import counted

_NOTABLE_HEADING, _PATHS_HEADING = "What stands out:", "Outline, by jq path:"
_CLOSING_CHARS = 70
_MAX_IN_CONTEXT = 5  # values shown before no more get their context
_MAX_PER_OWNER = 5


def outline(pieces: Iterable[Piece], size: int, budget: int) -> str:
    """Returns the outline of a document of `size` bytes, or raises Unstructured."""
    columns = list(columns_of(pieces, size))
    notables, entries = notable_values_in(columns), entries_for(columns)
    failures, odd, minor = (
        [one for one in notables if one.priority == priority] for priority in Priority
    )
    page = _Outline(budget - len(_NOTABLE_HEADING + _PATHS_HEADING) - _CLOSING_CHARS)
    page.add_notables(failures[:3], 1)
    page.add_paths(entries[:4], 0.2)
    page.add_notables(failures[:8], 1)
    page.add_notables(odd[:4], 0.3)
    page.add_notables(failures, 1)
    page.add_notables(odd, 0.55)
    page.add_paths(entries, 0.9)
    page.add_notables(odd + minor[:4], 1)
    page.add_paths(entries, 1)
    if not (page.found or page.entries) or (failures and not page.found):
        raise Unstructured("there is no room for an outline")
    missed = sum(one.locations[0].steps not in page.shown for one in failures)
    left = {"more failure": missed, "more path": len(entries) - len(page.entries)}
    closing = " and ".join(counted(count, noun) for noun, count in left.items() if count)
    if any(column.values.errors.overflowed for column in columns):
        closing = f"over {closing}" if missed else "more failures"
    return "\n".join(page.lines()) + (f"\n[no room for {closing}]" if closing else "")


class _Outline:
    def __init__(self, remaining: int) -> None:
        self.remaining = remaining
        self.found: dict[tuple[Steps, str], list[str]] = {}  # by the item that they lie in
        self.entries: set[PathEntry] = set()
        self.shown: dict[Steps, set[str]] = {}

    def add_paths(self, entries: list[PathEntry], share: float) -> None:
        """Adds paths, with at most this share of the budget that remains."""
        reserve = self.remaining * (1 - share)
        for entry in entries:
            if entry not in self.entries and self.remaining - len(entry.text) - 1 >= reserve:
                self.entries.add(entry)
                self.remaining -= len(entry.text) + 1

    def add_notables(self, notables: list[NotableValue], share: float) -> None:
        reserve = self.remaining * (1 - share)
        for notable in notables:
            if not self._is_new(notable):
                continue
            if (
                len(self.shown) < _MAX_IN_CONTEXT
                and 0 < len(notable.in_context) < self.remaining // 2
            ):
                notable = notable._replace(text=notable.in_context)
            if self._add(notable, reserve, brief=False) or self._add(notable, reserve, brief=True):
                continue
            if notable.priority == Priority.FAILURE:
                unnamed = notable.locations[0]._replace(owner="", owner_steps=())
                self._add(notable._replace(locations=[unnamed]), reserve, brief=True)

    def _is_new(self, notable: NotableValue) -> bool:
        location = notable.locations[0]
        earlier = self.shown.get(location.steps, ())
        if notable.priority == Priority.FAILURE:  # a long value may hold several
            return not any(notable.text.strip('= "…') in text for text in earlier)
        if (
            location.owner
            and len(self.found.get((location.owner_steps, location.owner), ())) >= _MAX_PER_OWNER
        ):
            return False
        return not earlier or (notable.text.startswith("has") and notable.text not in earlier)

    def _add(self, notable: NotableValue, reserve: float, *, brief: bool) -> bool:
        location = notable.locations[0]
        holder = location.steps[:-1]
        beside = {
            key: value
            for key, value in (() if brief else location.beside)
            if (*holder, key) not in self.shown and str(value) != location.owner.rpartition("/")[2]
        }
        line = f"{path_of(location.steps)} {notable.text}{_how_many(notable, brief=brief)}"
        if beside:
            line += ", beside " + ", ".join(f"{k}={quote(v, 400)}" for k, v in beside.items())
        owner = location.owner_steps, location.owner
        cost = len(line) + 3 + (0 if owner in self.found else len(_heading(*owner)) + 1)
        if self.remaining - cost < reserve:
            return False
        self.remaining -= cost
        self.found.setdefault(owner, []).append(line)
        self.shown.setdefault(location.steps, set()).add(notable.text)
        for key, value in beside.items():
            self.shown[*holder, key] = {f"= {quote(value, 400)}"}
        return True

    def lines(self) -> list[str]:
        lines = [_NOTABLE_HEADING] if self.found else []
        for (steps, owner), found in self.found.items():
            lines += [_heading(steps, owner), *(f"  {line}" for line in found)] if owner else found
        paths = sorted(self.entries, key=lambda entry: (entry.order, entry.text))
        return [*lines, _PATHS_HEADING, *(entry.text for entry in paths)] if paths else lines


def _heading(steps: Steps, owner: str) -> str:
    return f"{path_of(steps)} is {quote(owner, 100)}" if owner else ""


def _how_many(notable: NotableValue, *, brief: bool) -> str:
    if notable.times == 1:
        return f" (1 of {notable.total:,})" if notable.total > 1 and notable.priority else ""
    first, *others = notable.locations
    names = dict.fromkeys(
        quote(location.owner, 60) if location.owner else path_of(location.steps)
        for location in others
        if not (brief or (location.owner and location.owner == first.owner))
    )
    listed = list(names)[: 5 if notable.times <= 6 and notable.priority != Priority.MINOR else 1]
    also = f", also in {', '.join(listed)}" if listed else ""
    among = f" of {notable.total:,}" if notable.total >= notable.times else ""
    return f" ({notable.times:,}{among} like this{also})"
