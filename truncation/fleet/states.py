"""Compares short outputs that describe a state, as `df` and `nginx -v` do, line by line."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from truncation.classify.cues import Severity
from truncation.fleet.differences import PeerDifference, commonest
from truncation.fleet.peer_output import PeerOutput, cached_severity
from truncation.fleet.variables import (
    LineVariable,
    VariableType,
    dates_in,
    outliers,
    variables_in,
    versions_in,
    without_clocks,
    without_name,
    without_times,
)
from truncation.group.blocks import MAX_LINE_BYTES
from truncation.group.shapes import Shaper
from truncation.group.signatures import line_signature

_MAX_SETTING_VARIABLES = 3  # a line with more holds measurements
_MAX_SHARED_VALUES = 3  # values that several machines share are settings, if there are so few
_NUMBER = re.compile(rb"(?<![\w.-])\d[\d.:-]*")
_ID_COLUMN = re.compile(r"(?i)[a-z]{0,3}id|port|inode")


class _Parsed(NamedTuple):
    signature: str
    words: str  # the signature less its versions and codes
    variables: tuple[LineVariable, ...]
    dates: tuple[str, ...]


class _Line(NamedTuple):
    number: int
    text: str
    parsed: _Parsed


_State = dict[str, list[_Line]]  # by signature


def differences_in_states(outputs: Sequence[PeerOutput]) -> list[list[PeerDifference]]:
    """Returns, for each output, the ways in which it is unlike the most usual one."""
    # Most lines stand in most outputs, and many outputs are the same.
    parse, numberless = cache(_parse), cache(_numberless)
    mentions = Counter(line for output in outputs for line in set(numberless(output.text)))

    @cache
    def state_of(text: bytes | None, name: str) -> _State:
        shared = [mentions[line] > 1 for line in numberless(text)]
        return _state(text or b"", name, shared, parse)

    copies = Counter(output.text for output in outputs)
    states = [state_of(p.text, "" if copies[p.text] > 1 else p.name) for p in outputs]
    usual = _most_usual(states)
    differences = [list(_other_lines(state, states[usual], usual)) for state in states]
    for signature in states[usual]:
        by_output = {index: s[signature] for index, s in enumerate(states) if signature in s}
        for index, difference in (*_other_counts(by_output), *_other_values(by_output)):
            differences[index].append(difference)
    return differences


def varying_lines(first: PeerOutput | None, other: PeerOutput | None) -> list[int]:
    """Returns the lines of `other` that `first` has not, apart from clocks and their own names."""
    if not (first and first.text and other and other.text) or first.text == other.text:
        return []
    ours, theirs = first.text.split(b"\n"), other.text.split(b"\n")
    shared = set(ours).intersection(theirs)

    def plain(line: bytes, name: str) -> str:
        text = line.decode(errors="replace")
        return " ".join(without_clocks(without_name(text, name)).split())

    known = {plain(line, first.name) for line in ours if line not in shared}
    unshared = ((n, line) for n, line in enumerate(theirs, 1) if line not in shared)
    return [n for n, line in unshared if line.strip() and plain(line, other.name) not in known]


def _numberless(text: bytes | None) -> list[bytes]:
    return _NUMBER.sub(b"", text or b"").split(b"\n")[:-1]


def _state(
    text: bytes, name: str, shared: list[bool], parse: Callable[[str, bytes], _Parsed]
) -> _State:
    """Groups an output's lines by signature.

    Its own name is taken out only of lines that no other has: all may list it, as in /etc/hosts.
    """
    state = defaultdict(list)
    lines = [line[:MAX_LINE_BYTES] for line in text.decode(errors="replace").split("\n")[:-1]]
    ids = _id_columns(lines[0]) if lines else ()
    forms = zip(lines, Shaper().shapes(text), shared, strict=True)
    for number, (line, shape, is_shared) in enumerate(forms, 1):
        if line.strip():
            plain = _without_columns(line, ids) if ids else line
            parsed = parse(plain if is_shared else without_name(plain, name), shape)
            state[parsed.signature].append(_Line(number, line, parsed))
    return dict(state)


def _without_columns(line: str, columns: tuple[int, ...]) -> str:
    return " ".join("-" if index in columns else word for index, word in enumerate(line.split()))


def _id_columns(heading: str) -> tuple[int, ...]:
    titles = heading.split() if heading.isupper() else ()
    return tuple(index for index, title in enumerate(titles) if _ID_COLUMN.fullmatch(title))


def _parse(line: str, shape: bytes) -> _Parsed:
    timeless = without_times(line)
    words = [word.removesuffix("s") for word in line_signature(timeless, shape).split()]
    signature = " ".join([*words, *versions_in(timeless)])
    letters = " ".join(re.findall(r"\b[^\W\d]{2,}", " ".join(words)))
    return _Parsed(signature, letters, variables_in(timeless), dates_in(line))


def _most_usual(states: Sequence[_State]) -> int:
    """Returns the index of the commonest state: of equals, the one with the fewest errors."""
    alike = defaultdict(list)
    for index, state in enumerate(states):
        alike[frozenset(state)].append(index)
    largest = max(map(len, alike.values()))
    candidates = (indexes[0] for indexes in alike.values() if len(indexes) == largest)
    return min(
        candidates, key=lambda p: sum(cached_severity(f.text) for f, *_ in states[p].values())
    )


def _other_lines(state: _State, usual: _State, usual_index: int) -> Iterator[PeerDifference]:
    lacking = {signature: lines[0] for signature, lines in usual.items() if signature not in state}
    by_words = {line.parsed.words: line for line in lacking.values()}
    by_number = {line.number: line for line in lacking.values()}
    for signature, (line, *_) in state.items():
        if signature in usual:
            continue
        counterpart = by_words.get(line.parsed.words) or by_number.get(line.number)
        if counterpart and lacking.pop(counterpart.parsed.signature, None):
            severity = max(Severity.WARNING, cached_severity(line.text))
            yield PeerDifference(
                ("+", signature), "has", severity, line.number, (usual_index, counterpart.number)
            )
        else:
            yield PeerDifference(
                ("+", signature), "also has", cached_severity(line.text), line.number
            )
    for signature, line in lacking.items():
        yield PeerDifference(
            ("-", signature), "lacks", Severity.ROUTINE, usual=(usual_index, line.number)
        )


def _other_counts(by_output: dict[int, list[_Line]]) -> Iterator[tuple[int, PeerDifference]]:
    usual, times = commonest(map(len, by_output.values()))
    for index, lines in by_output.items():
        if len(lines) != usual and 2 * times >= len(by_output):
            identity = "count", lines[0].parsed.signature, str(len(lines))
            label = f"has {len(lines):,}, not {usual:,}, like"
            yield index, PeerDifference(identity, label, Severity.WARNING, lines[-1].number)


def _other_values(by_output: dict[int, list[_Line]]) -> Iterator[tuple[int, PeerDifference]]:
    """Yields the values that differ. Lines of one signature are paired in their order."""
    for nth in range(commonest(map(len, by_output.values()))[0]):
        row = {index: lines[nth] for index, lines in by_output.items() if nth < len(lines)}
        if len({line.parsed for line in row.values()}) == 1:
            continue
        width, _ = commonest(len(line.parsed.variables) for line in row.values())
        indexes = [index for index, line in row.items() if len(line.parsed.variables) == width]
        columns = list(zip(*(row[index].parsed.variables for index in indexes), strict=True))
        peers = [row[index] for index in indexes]
        odd = _odd_dates(peers) | _odd_values(columns, is_assignment=" = " in peers[0].text)
        normal = next((index for at, index in enumerate(indexes) if at not in odd), None)
        for at, (value, label, identity) in odd.items():
            line = row[indexes[at]]
            usual = None if normal is None else (normal, row[normal].number)
            identities = line.parsed.signature, str(nth), identity
            yield (
                indexes[at],
                PeerDifference(identities, label, Severity.WARNING, line.number, usual, value),
            )


_Odd = dict[int, tuple[str, str, str]]  # by index: the value, what to say of it, and its identity


def _odd_values(columns: list[tuple[LineVariable, ...]], *, is_assignment: bool) -> _Odd:
    """Returns at most one odd value for each line, and a percentage if there is one."""
    odd: _Odd = {}
    varying = [column for column in columns if len(set(column)) > 1]
    for column in sorted(varying, key=lambda column: column[0].type is VariableType.PERCENT):
        is_short = len(columns) <= _MAX_SETTING_VARIABLES
        if _is_agreed(column, is_short, is_assignment, moves_alone=len(varying) == 1):
            usual, _ = commonest(column)
            odd |= {at: (p.written, "has", p.written) for at, p in enumerate(column) if p != usual}
        for at, direction in outliers(column):
            odd[at] = column[at].written, f"is far {direction}", direction
    return odd


def _is_agreed(
    column: Sequence[LineVariable], is_short: bool, is_assignment: bool, *, moves_alone: bool
) -> bool:
    """Whether the machines are meant to share this value, so that another is a difference.

    An id or a measurement is seldom the same twice. Of two machines that shows nothing, so there
    a value counts unless its form or its name says what it is.
    """
    usual, times = commonest(column)
    is_pair, has_half = len(column) == 2, 2 * times >= len(column)
    match usual.type:
        case VariableType.OWN_ID:
            return 2 * times > len(column)
        case VariableType.ID:
            return has_half or (times > 1 and len(set(column)) <= _MAX_SHARED_VALUES)
        case VariableType.NUMBER if moves_alone:  # measurements move together
            return has_half
    if not is_short or (usual.type is not VariableType.NUMBER and len(set(column)) > 2):
        return False
    looks_chosen = is_assignment or (
        usual.type is not VariableType.PERCENT and all(one.is_round for one in column)
    )
    return looks_chosen if is_pair else has_half


def _odd_dates(lines: list[_Line]) -> _Odd:
    """Returns the odd dates. One is a setting, as an expiry is, if whole lines agree on it."""
    text, times = commonest(line.text for line in lines)
    usual = next(line.parsed for line in lines if line.text == text)
    is_setting = len(usual.variables) + len(usual.dates) < _MAX_SETTING_VARIABLES
    if 2 * times < len(lines) or (times == 1 and not is_setting):
        return {}
    others = ((at, line.parsed.dates) for at, line in enumerate(lines))
    return {at: ("", "has", " ".join(dates)) for at, dates in others if dates != usual.dates}
