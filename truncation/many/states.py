"""Compares short outputs that describe a state, as `df` and `nginx -v` do, line by line."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from truncation.blocks import LONGEST_LINE
from truncation.cue import Severity
from truncation.many.findings import Finding, commonest
from truncation.many.particulars import (
    Particular,
    Sort,
    outliers,
    particulars_in,
    versions_in,
    without_name,
    without_times,
)
from truncation.many.profile import Profile, severity_of
from truncation.shapes import Shaper
from truncation.templates import template_of

_SETTING = 3  # a line with no more particulars than this states a setting, and not measurements
_NUMBER = re.compile(rb"(?<![\w.-])\d[\d.:-]*")
_ID_COLUMN = re.compile(r"(?i)[a-z]{0,3}id|port|inode")


class _Said(NamedTuple):
    template: str
    words: str  # the template less its versions and codes
    particulars: tuple[Particular, ...]


class _Line(NamedTuple):
    number: int
    text: str
    said: _Said


_State = dict[str, list[_Line]]  # by template


def findings_in_states(profiles: Sequence[Profile]) -> list[list[Finding]]:
    # Most lines stand in most outputs, and many outputs are the same.
    read, numberless = cache(_read), cache(_numberless)
    mentions = Counter(line for profile in profiles for line in set(numberless(profile.text)))

    @cache
    def state_of(text: bytes | None, name: str) -> _State:
        shared = [mentions[line] > 1 for line in numberless(text)]
        return _state(text or b"", name, shared, read)

    twins = Counter(profile.text for profile in profiles)
    states = [state_of(p.text, "" if twins[p.text] > 1 else p.name) for p in profiles]
    usual = _most_usual(states)
    findings = [list(_other_lines(state, states[usual], usual)) for state in states]
    for template in states[usual]:
        holders = {place: s[template] for place, s in enumerate(states) if template in s}
        for place, finding in (*_other_counts(holders), *_other_values(holders)):
            findings[place].append(finding)
    return findings


def _numberless(text: bytes | None) -> list[bytes]:
    return _NUMBER.sub(b"", text or b"").split(b"\n")[:-1]


def _state(
    text: bytes, name: str, shared: list[bool], read: Callable[[str, bytes], _Said]
) -> _State:
    """A name is its own only in a line that no other has: all may list it, as in /etc/hosts."""
    state = defaultdict(list)
    lines = [line[:LONGEST_LINE] for line in text.decode(errors="replace").split("\n")[:-1]]
    ids = _id_columns(lines[0]) if lines else ()
    forms = zip(lines, Shaper().shapes(text), shared, strict=True)
    for number, (line, shape, is_shared) in enumerate(forms, 1):
        if line.strip():
            plain = _without_columns(line, ids) if ids else line
            said = read(plain if is_shared else without_name(plain, name), shape)
            state[said.template].append(_Line(number, line, said))
    return dict(state)


def _without_columns(line: str, columns: tuple[int, ...]) -> str:
    return " ".join("-" if place in columns else word for place, word in enumerate(line.split()))


def _id_columns(heading: str) -> tuple[int, ...]:
    titles = heading.split() if heading.isupper() else ()
    return tuple(place for place, title in enumerate(titles) if _ID_COLUMN.fullmatch(title))


def _read(line: str, shape: bytes) -> _Said:
    timeless = without_times(line)
    words = [word.removesuffix("s") for word in template_of(timeless, shape).split()]
    template = " ".join([*words, *versions_in(timeless)])
    letters = " ".join(re.findall(r"\b[^\W\d]{2,}", " ".join(words)))
    return _Said(template, letters, particulars_in(timeless))


def _most_usual(states: Sequence[_State]) -> int:
    """Of equally common ones, one with the fewest errors."""
    alike = defaultdict(list)
    for place, state in enumerate(states):
        alike[frozenset(state)].append(place)
    most = max(map(len, alike.values()))
    candidates = (places[0] for places in alike.values() if len(places) == most)
    return min(candidates, key=lambda p: sum(severity_of(f.text) for f, *_ in states[p].values()))


def _other_lines(state: _State, usual: _State, usual_place: int) -> Iterator[Finding]:
    lacking = {template: lines[0] for template, lines in usual.items() if template not in state}
    by_words = {line.said.words: line for line in lacking.values()}
    by_number = {line.number: line for line in lacking.values()}
    for template, (line, *_) in state.items():
        if template in usual:
            continue
        twin = by_words.get(line.said.words) or by_number.get(line.number)
        if twin and lacking.pop(twin.said.template, None):
            severity = max(Severity.WARNING, severity_of(line.text))
            yield Finding(("+", template), "has", severity, line.number, (usual_place, twin.number))
        else:
            yield Finding(("+", template), "also has", severity_of(line.text), line.number)
    for template, line in lacking.items():
        yield Finding(("-", template), "lacks", Severity.ROUTINE, usual=(usual_place, line.number))


def _other_counts(holders: dict[int, list[_Line]]) -> Iterator[tuple[int, Finding]]:
    usual, times = commonest(map(len, holders.values()))
    for place, lines in holders.items():
        if len(lines) != usual and 2 * times >= len(holders):
            identity = "count", lines[0].said.template, str(len(lines))
            label = f"has {len(lines):,}, not {usual:,}, like"
            yield place, Finding(identity, label, Severity.WARNING, lines[-1].number)


def _other_values(holders: dict[int, list[_Line]]) -> Iterator[tuple[int, Finding]]:
    """Lines of one template are paired in their order, and so are their particulars."""
    for nth in range(commonest(map(len, holders.values()))[0]):
        row = {place: lines[nth] for place, lines in holders.items() if nth < len(lines)}
        if len({line.said for line in row.values()}) == 1:
            continue
        width, _ = commonest(len(line.said.particulars) for line in row.values())
        places = [place for place, line in row.items() if len(line.said.particulars) == width]
        columns = list(zip(*(row[place].said.particulars for place in places), strict=True))
        odd = _odd_values(columns)
        normal = next((place for at, place in enumerate(places) if at not in odd), None)
        for at, (particular, label, identity) in odd.items():
            line = row[places[at]]
            usual = None if normal is None else (normal, row[normal].number)
            identities = line.said.template, str(nth), identity
            yield (
                places[at],
                Finding(
                    identities, label, Severity.WARNING, line.number, usual, particular.written
                ),
            )


def _odd_values(columns: list[tuple[Particular, ...]]) -> dict[int, tuple[Particular, str, str]]:
    """One for a line at most. A percentage says it best."""
    odd = {}
    for column in sorted(columns, key=lambda column: column[0].sort is Sort.PERCENT):
        for at in _dissenters(column, is_setting=len(columns) <= _SETTING):
            odd[at] = column[at], "has", column[at].written
        for at, direction in outliers(column):
            odd[at] = column[at], f"is far {direction}", direction
    return odd


def _dissenters(column: Sequence[Particular], *, is_setting: bool) -> list[int]:
    """A value on which most agree to the letter is no id, and no measurement either."""
    usual, times = commonest(column)
    if usual.sort is Sort.ID:
        agreed = 2 * times > len(column)
    elif usual.sort is Sort.NUMBER:
        agreed = is_setting and 2 * times >= len(column)
    else:
        agreed = is_setting and 2 * times > len(column) and len(set(column)) == 2
    return [at for at, particular in enumerate(column) if agreed and particular != usual]
