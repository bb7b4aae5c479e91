"""Finds what stands apart in a table: what is full, bad states, and who has far the most."""

import re
from collections import Counter
from collections.abc import Iterator

from truncation.structured.tables import column_names as names
from truncation.structured.tables.column import MISSING, Column, clipped, largest
from truncation.structured.tables.table import Table
from truncation.text.finding import Finding
from truncation.text.wording import factor, percent

NEARLY_FULL_PERCENT, FULL_PERCENT = 90, 98

# A state, the rows that it takes to be trouble, and the strength of that finding.
_BAD_STATES = tuple(
    (re.compile(pattern, re.IGNORECASE), rows, strength)
    for pattern, rows, strength in (
        (r"(?:init:)?(?:\w*(?:backoff|error)|err\w+|failed|oomkilled|evicted|invalid\w+)", 1, 2.5),
        (r"notready.*|.*\(unhealthy\)|unhealthy|restarting.*|exited \((?!0\)|143)\d+\)", 1, 2.5),
        (r"unassigned|red|lost|degraded|containerstatusunknown", 1, 2),
        (r"pending(?:-\w+)?|yellow", 1, 1.2),
        (r"close.wait|syn.(?:sent|recv)", 100, 2.5),
        (r"fin.wait.?1|last.ack|\[unreplied\]", 500, 2),
        (r"time.wait", 20_000, 1.5),
        (r"lock(?:ed)?|waiting for .*lock", 5, 2.5),
        (r"idle in transaction.*", 10, 2),
        (r"(?-i:Z[<NLsl+]*)", 20, 1.5),
        (r"(?-i:D[<NLsl+]*)", 5, 2),
    )
)
_MAX_STATES = 40  # a column with more values holds names
_ALWAYS_FULL = re.compile(
    r"/dev/(?:loop|sr)\d+|/snap/.*|squashfs|iso9660|devfs|map .*|erofs|composefs"
)
_MIN_PEERS = 15  # rows, for one to stand apart from
_MAX_APART = 3  # rows that do so together
_GAP_FACTOR, _MAJORITY_FACTOR = 10, 4  # how far above the next, alone and with half the total
_MIN_TALLY = 1000
_MIN_BLOCKS, _MIN_SIZE = 100_000, 100e6  # of du: in kibibytes, and in bytes
_MIN_OWNERS, _MIN_OWNED_ROWS = 5, 500
_MIN_CPU_SECONDS = 2  # a program that has just started, such as ps, is always busy
_MIN_SHARED = 0.6
_MAX_NAMED = 3


def find_in_table(table: Table) -> list[Finding]:
    """Returns a table's findings, with no more than one for any line."""
    states = list(_bad_states(table))
    owners = [one for one in _main_owner(table) if all(one.subject not in s.text for s in states)]
    found = [*_full(table), *states, *_full_backlogs(table), *owners[:1], *_far_apart(table)]
    return [one for n, one in enumerate(found) if all(one.line != a.line for a in found[:n])]


def _finding(table: Table, row: int, text: str, strength: float, subject: str = "") -> Finding:
    subject = subject or table.subject.cells[row]
    return Finding(text, table.line_numbers[row], None, strength, subject, is_change=False)


def _full(table: Table) -> Iterator[Finding]:
    for column in table.measures:
        is_percent = "percent" in column.name or next(iter(column.numbers)).endswith("%")
        if not (is_percent and column.is_named(names.FULLNESS)):
            continue
        rows = [
            row
            for row in largest(column.values, len(table))
            if column.values[row] >= NEARLY_FULL_PERCENT
            and not any(_ALWAYS_FULL.fullmatch(one.cells[row]) for one in table.columns)
        ]
        if rows:
            listed = (f"{column.cells[row]} for {table.name_of(row)}" for row in rows[:_MAX_NAMED])
            text = f"{column.name} is {', '.join(listed)}"
            if more := len(rows[_MAX_NAMED:]):
                text += f", and {NEARLY_FULL_PERCENT}% or over for {more:,} more"
            yield _finding(
                table, rows[0], text, 2.5 if column.values[rows[0]] >= FULL_PERCENT else 1.5
            )


def _bad_states(table: Table) -> Iterator[Finding]:
    for column in table.labels:
        is_unnamed = column.name.startswith("$") or column.name == "flags"
        if not (column.is_state or (is_unnamed and len(column.counts) <= _MAX_STATES)):
            continue
        if column is table.subject:
            continue
        for state, count in column.counts.most_common(_MAX_STATES):
            for pattern, least, strength in _BAD_STATES:
                if count >= least and pattern.fullmatch(state):
                    rows = column.rows_with(state)
                    text = f"{column.name} is {state}" if not is_unnamed else state
                    yield _finding(table, rows[0], text + _where(table, column, rows), strength)
                    break


def _where(table: Table, column: Column, rows: list[int]) -> str:
    """Says which rows these are: by name if they are few, and else by what most of them share."""
    among = f" in {len(rows):,} of {len(table):,} rows"
    if len(rows) <= _MAX_NAMED:
        return f" for {', '.join(dict.fromkeys(map(table.name_of, rows)))}"
    shared: list[tuple[float, str, str]] = []
    for other in table.labels:
        value, count = Counter(map(other.cells.__getitem__, rows)).most_common(1)[0]
        elsewhere = (other.counts[value] - count) / max(1, len(table) - len(rows))
        lift = count / len(rows) - elsewhere
        if other is not column and value not in MISSING and lift >= _MIN_SHARED:
            how_many = "all" if count == len(rows) else f"{count:,}"
            lift += other.is_named(names.OWNER)
            shared.append((lift, value, f"{how_many} with {other.name} {clipped(value)}"))
    said: list[str] = []
    for _, value, phrase in sorted(shared, key=lambda one: (-round(one[0], 1), -len(one[1]))):
        if len(said) < _MAX_NAMED and not any(value in earlier for earlier in said):
            said.append(phrase)
    return ", ".join([among, *said])


def _full_backlogs(table: Table) -> Iterator[Finding]:
    """Yields the listening sockets whose queue, Recv-Q, has reached its limit, Send-Q."""
    state, queued, limit = map(table.named, ("state", "recv-q", "send-q"))
    if state and queued and limit:
        for row in state.rows_with("LISTEN"):
            if queued.values[row] >= limit.values[row] > 0:
                where = (table.named("local address.*") or table.subject).cells[row]
                waiting = f"{queued.cells[row]} of {limit.cells[row]}"
                text = f"the accept queue of {where} is full: {waiting}"
                yield _finding(table, row, text, 2.5, where)


def _main_owner(table: Table) -> Iterator[Finding]:
    for column in table.labels:
        counts = Counter({cell: n for cell, n in column.counts.items() if cell not in MISSING})
        if not column.is_named(names.OWNER) or len(counts) < _MIN_OWNERS:
            continue
        (owner, most), (_, second) = counts.most_common(2)
        if most < max(_MIN_OWNED_ROWS, len(table) / 2, _MAJORITY_FACTOR * second):
            continue
        if (destination := table.named("dst")) and owner in destination.counts:
            continue  # it is this machine's own address
        row = column.cells.index(owner)
        name = table.name_of(row) if column.is_named(names.PROCESS_ID) else f"{column.name} {owner}"
        share = f"{most:,} of {len(table):,} rows ({percent(most / len(table))})"
        yield _finding(table, row, f"{name} has {share}; the next has {second:,}", 2, owner)


def _far_apart(table: Table) -> Iterator[Finding]:
    # Disks differ in size, and firewall rules in traffic, by design.
    if len(table) < _MIN_PEERS or table.named("mounted on") or table.named(names.TRAFFIC):
        return
    for column in table.measures:
        if (least := min_to_stand_apart(table, column)) is None:
            continue
        values, total = _comparable(table, column), table.total(column)
        rows = largest(values, _MAX_APART + 1)
        top = [values[row] for row in rows] + [0.0]
        gaps = (n for n in range(1, len(top))[:_MAX_APART] if top[n - 1] >= _GAP_FACTOR * top[n])
        has_most = total and rows and top[0] >= max(total / 2, _MAJORITY_FACTOR * top[1])
        count = next(gaps, 1 if has_most else 0)
        if not count or top[count - 1] < least:
            continue
        facts = [f"{table.name_of(row)} has {table.amount(column, row)}" for row in rows[:count]]
        facts += [f"{percent(sum(top[:count]) / total)} of the total"] if total else []
        facts += [f"{factor(top[count - 1] / top[count])} the next"] if top[count] else []
        title = "" if table.is_tally else f"{column.name}: "
        yield _finding(table, rows[0], title + ", ".join(facts), 1.5)


def min_to_stand_apart(table: Table, column: Column) -> float | None:
    """Returns the least value that can be a finding, or None if the column can have none."""
    if table.is_tally:
        return _MIN_SIZE if column.has_units else _MIN_BLOCKS if table.is_of_paths else _MIN_TALLY
    return next((n for pattern, n in names.MIN_TO_STAND_APART if column.is_named(pattern)), None)


def _comparable(table: Table, column: Column) -> list[float]:
    values = table.amounts(column)
    time = table.named(names.TIME)
    if time and time.is_span and column.name.upper() in ("%CPU", "C"):
        return [a if b >= _MIN_CPU_SECONDS else 0 for a, b in zip(values, time.values, strict=True)]
    return values
