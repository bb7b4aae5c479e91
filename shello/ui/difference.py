"""Draws how one output differs from another, or the files of one directory from another's."""

from collections.abc import Sequence

from rich.text import Text

from shello.text import counted, one_line
from shello.ui.evidence import named, shortened
from shello.ui.screen import Screen, plain
from truncation.classify.cues import Severity
from truncation.compare.difference import ChangedLine, Difference
from truncation.lookup.differences import FilePair

MAX_ROWS, MAX_ROWS_OF_MANY = 25, 8  # of each list; the second where several files changed
MAX_CHANGES = 60
MAX_NAMES = 12


def draw_differences(
    screen: Screen, names: Sequence[str], files: Sequence[tuple[FilePair, Difference | None]]
) -> None:
    """A file that only one side has comes with no difference."""
    (name, before, after), difference = files[0]
    if before and after and difference and not name:
        screen.say(f"{named(before)} → {named(after)}", "bold")
        _draw(screen, difference, before.id, after.id, MAX_ROWS)
        return
    screen.say(" → ".join(names), "bold")
    compared = [(pair.name, difference) for pair, difference in files if difference]
    told = [(name, one) for name, one in compared if one.has_changes or one.caveats]
    for name, difference in sorted(told, key=lambda file: _weight(file[1]), reverse=True):
        screen.say()
        screen.say(one_line(name, 200), "bold")
        _draw(screen, difference, names[0], names[1], MAX_ROWS_OF_MANY if told[1:] else MAX_ROWS)
    if told:
        screen.say()
    quiet = [(name, one) for name, one in compared if not (one.has_changes or one.caveats)]
    set_aside = ", ".join(dict.fromkeys(what for _, one in quiet for what in one.set_aside))
    for title, listed in (
        (f"Only in {names[1]}", [pair.name for pair, _ in files if not pair.before]),
        (f"Only in {names[0]}", [pair.name for pair, _ in files if not pair.after]),
        (f"No change found (set aside: {set_aside})", [n for n, d in quiet if not d.is_identical]),
        ("Identical", [name for name, one in quiet if one.is_identical]),
    ):
        if listed:
            more = f" and {len(listed) - MAX_NAMES:,} more" if listed[MAX_NAMES:] else ""
            screen.say(f"{title}: {', '.join(one_line(n, 80) for n in listed[:MAX_NAMES])}{more}")


def _weight(difference: Difference) -> tuple[float, bool]:
    strength = max((finding.strength for finding in difference.findings), default=0)
    return strength, any(not change.is_minor for change in difference.changes)


def _draw(screen: Screen, difference: Difference, before: str, after: str, rows: int) -> None:
    for caveat in difference.caveats:
        screen.warn(caveat)
    if difference.is_identical:
        screen.say("Identical.")
    elif not (difference.has_changes or difference.caveats):
        screen.say("No change found.")
    findings = [(one.line, plain(one.text, "bold")) for one in difference.findings]
    _draw_rows(screen, "Findings", ("!", "yellow"), findings, rows)
    for title, is_minor in ("Changed", False), ("Moved a little", True):
        changes = [(c.line, plain(c.text)) for c in difference.changes if c.is_minor == is_minor]
        most = MAX_CHANGES if rows == MAX_ROWS and not is_minor else rows
        _draw_rows(screen, title, ("~", "cyan"), changes, most)
    for title, sign, lines in (
        (f"New in {after}", ("+", "green"), difference.new),
        (f"Gone since {before}", ("-", "red"), difference.gone),
    ):
        title = f"{title}: {counted(len(lines), 'kind')} of line"
        _draw_rows(screen, title, sign, [(line.first, _quote(line)) for line in lines], rows)
    if difference.set_aside:
        screen.note(f"Set aside: {'; '.join(difference.set_aside)}.")


def _quote(line: ChangedLine) -> Text:
    text = plain(shortened(line.text), "bold" if line.severity >= Severity.ERROR else "")
    return Text.assemble(text, (f"  ×{line.times:,}" if line.times > 1 else "", "cyan"))


def _draw_rows(
    screen: Screen, title: str, sign: tuple[str, str], rows: list[tuple[int, Text]], most: int
) -> None:
    """`sign` is a mark and its colour, and each row has the number of its line."""
    if not rows:
        return
    screen.say(title)
    width = max(len(str(number)) for number, _ in rows[:most])
    for number, text in rows[:most]:
        row = Text.assemble(sign, (f" {number:>{width}} │ ", "dim"), text)
        screen.console.print(row, soft_wrap=True)
    if rows[most:]:
        screen.note(f"  … and {len(rows) - most:,} more")
