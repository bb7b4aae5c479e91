"""Tells a value that changed between the runs of a command from one that always moves."""

from collections.abc import Iterator

from msgspec import Struct

from truncation.compare.difference import ChangedItem
from truncation.compare.key_values import compare_states
from truncation.compare.volatile import (
    NEARLY_FULL,
    Amount,
    is_scatter,
    split_amounts,
    steady_part,
    without_suffix,
)
from truncation.text.wording import quoted
from truncation.watching.alert import Alert

_CALM_RUNS = 3  # for which a number must hold, before or after, for its change to be news
_MAX_WORDINGS = 5  # of one key; with more it is always changing
_MIN_RUNS_FOR_RANGE, _MIN_RATIO = 5, 3.0  # a number that moves must leave its range by so much
_MIN_STEP = 0.1  # of a number that is no setting
_MAX_KEYS = 20_000
_ROWS = "\0rows"  # the key of all that comes and goes


class _History(Struct):
    wordings: set[str]  # its values, without their numbers
    ranges: list[tuple[float, float]]  # of each number
    changes: int = 0
    changed_in: int = 1  # which run
    only_rises: bool = True
    waiting: str = ""  # a change that is news if the value now holds
    line: int = 0  # of that, within a run


class PolledValues:
    """Takes the output of each run, and returns the changes that are news."""

    def __init__(self) -> None:
        self._text: str | None = None
        self._run = 0
        self._histories: dict[str, _History] = {}

    def add(self, text: str, line: int) -> list[Alert]:
        """`line` is the number of this run's first."""
        before, self._text, self._run = self._text, text, self._run + 1
        if len(self._histories) > _MAX_KEYS:
            self._histories.clear()
        news = list(self._news(before, text)) if before not in (None, text) else []
        for history in self._histories.values():
            if history.waiting and self._run - history.changed_in >= _CALM_RUNS - 1:
                news.append((history.line, history.waiting))
                history.waiting = ""
        return [Alert(line + number - 1, said) for number, said in news]

    def _news(self, before: str | None, after: str) -> Iterator[tuple[int, str]]:
        difference = compare_states(before or "", after)
        rows = [(c.line, c.text) for c in difference.changes if c.old is None or c.new is None]
        changes = [c for c in difference.changes if c.old is not None and c.new is not None]
        if len(difference.new) == len(difference.gone) == 1:
            (old,), (new,) = difference.gone, difference.new
            changes.append(ChangedItem(f"line {new.first}", old.text, new.text, new.first))
        else:
            rows += ((one.first, f"{quoted(one.text)} is new") for one in difference.new)
            rows += ((1, f"{quoted(one.text)} is gone") for one in difference.gone)
        yield from ((change.line, change.text) for change in changes if self._is_news(change))
        if rows:
            history = self._histories.setdefault(_ROWS, _History(set(), []))
            calm = self._run - history.changed_in
            if history.changes < _MAX_WORDINGS and calm >= _CALM_RUNS * (1 + history.changes):
                yield from rows
            history.line, history.waiting = (
                rows[0] if not history.changes and calm < _CALM_RUNS else (0, "")
            )
            history.changes, history.changed_in = history.changes + 1, self._run

    def _is_news(self, change: ChangedItem) -> bool:
        (old_words, old), (words, new) = (
            split_amounts(steady_part("", value or "")[0]) for value in (change.old, change.new)
        )
        first = _History({old_words}, [(one.value, one.value) for one in old])
        key = " ".join(map(without_suffix, change.key.split()))
        history = self._histories.setdefault(key, first)
        calm, is_first = self._run - history.changed_in, not history.changes
        history.changes, history.changed_in, history.waiting = history.changes + 1, self._run, ""
        if words != old_words or not len(old) == len(new) == len(history.ranges):
            is_new = words not in history.wordings and len(history.wordings) < _MAX_WORDINGS
            history.wordings |= {words} if is_new else set()
            history.ranges = [(one.value, one.value) for one in new]
            return is_new and (calm > 1 or history.changes < _CALM_RUNS)
        pairs = list(zip(old, new, strict=True))
        is_far = any(self._is_far(history, *pair, at) for at, pair in enumerate(pairs))
        history.only_rises &= all(a.value <= b.value for a, b in pairs)
        history.ranges = [
            (min(low, one.value), max(high, one.value))
            for (low, high), one in zip(history.ranges, new, strict=True)
        ]
        if is_far or not (is_first and any(_is_a_step(*pair, change) for pair in pairs)):
            return is_far
        history.line, history.waiting = change.line, "" if calm >= _CALM_RUNS else change.text
        return calm >= _CALM_RUNS

    def _is_far(self, history: _History, old: Amount, new: Amount, at: int) -> bool:
        """Whether a number has left the range of all that it has been."""
        low, high = history.ranges[at]
        if new.unit == "%" and high < NEARLY_FULL <= new.value:
            return True
        is_counter = (
            history.only_rises and history.changes > 1 and new.value < old.value * _MIN_RATIO
        )
        if self._run <= _MIN_RUNS_FOR_RANGE or is_counter:
            return False
        margin = 1 if new.is_small_count or low == high == 0 else (high - low) / 2
        return new.value > _MIN_RATIO * (high + margin) or (new.value + margin) * _MIN_RATIO < low


def _is_a_step(old: Amount, new: Amount, change: ChangedItem) -> bool:
    """Whether a number that had held moved as a setting does, and not as a disk fills."""
    if old.value == new.value or change.is_minor:
        return False
    is_large = abs(new.value - old.value) >= _MIN_STEP * max(old.value, new.value)
    is_whole = "." not in old.written + new.written and new.unit != "%"
    return (is_large and is_whole) or not is_scatter(old, new)
