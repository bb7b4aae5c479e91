"""Draws an output's distinct errors."""

from typing import NamedTuple

from rich.text import Text

from shello.text import counted, one_line
from shello.ui.screen import Screen
from truncation import CachedOutput, ErrorCounts
from truncation.classify.clip import clip
from truncation.text.sparkline import sparkline

MAX_ROWS = 25
MAX_RARE_LINES = 12
SPARKLINE_COLUMNS = 30
MAX_LINE_BYTES = 280


class CommandEnding(NamedTuple):
    """How the commands that printed an output ended. A file has none."""

    failures: list[str]  # such as "cmd_002 failed with exit 7"
    last_lines: list[str]  # of the last that failed
    is_known: bool


def draw_errors(
    screen: Screen, output: CachedOutput, counts: ErrorCounts, outcome: CommandEnding
) -> None:
    errors = counts.errors
    if counts.gap:
        screen.warn(counts.gap)
    for note in counts.reader.time_notes if errors else ():
        screen.warn(f"Note: {note}.")
    if not errors:
        screen.say(_no_errors(output, counts, outcome))
        for line in outcome.last_lines:
            screen.say(f"  {shortened(line)}")
        return
    total = counted(sum(error.count for error in errors) + counts.uncounted, "error")
    kinds = ("over " if counts.uncounted else "") + counted(len(errors), "kind")
    screen.say(f"{total} of {kinds} in {named(output)}", "bold")
    width = len(f"{errors[0].count:,}")
    screen.note(" " * (width + 2) + " → ".join(counts.axis_labels))
    for error in errors[:MAX_ROWS]:
        bars = sparkline(counts.histogram(error, SPARKLINE_COLUMNS))
        where = f" first at {_place(output, counts, error.first)}"
        if error.began and counts.period and (clock := counts.reader.clock):
            where += f", {clock.spell(error.began, dated=False)}"
        count = f"{error.count:>{width},}× "
        screen.draw(Text.assemble((count, "bold"), (bars, "red"), (where, "dim")))
        screen.say(" " * (width + 2) + shortened(error.text))
    if rest := errors[MAX_ROWS:]:
        places = (_place(output, counts, error.first) for error in rest[:MAX_RARE_LINES])
        lines = ", ".join(places).replace(", line ", ", ")
        lines += ", …" if len(rest) > MAX_RARE_LINES else ""
        screen.note(f"… and {counted(len(rest), 'rarer kind')}, first at {lines}")


def _no_errors(output: CachedOutput, counts: ErrorCounts, outcome: CommandEnding) -> str:
    """Says only what is known. "No errors" is for a whole log, of no command that failed."""
    name, size = named(output), counted(output.total_lines, "line")
    if outcome.failures:
        return f"{', and '.join(outcome.failures)}, though no line reads like an error."
    if counts.gap:
        return f"No error was found in the part that Shello could read of {name}: {size}."
    if not output.total_lines:
        return f"{name} is empty."
    if unrated := counts.lines - counts.rated - counts.blank - len(counts.reader.headings):
        which = f"{unrated:,} of them" if counts.rated else "all"
        return (
            f"No line of {name} reads like an error: {size}, {which} judged by wording alone, "
            "for want of a level or a status."
        )
    if not outcome.is_known:
        return f"No record of {name} is an error: {size}. Its exit code was not kept."
    return f"No errors in {name}: {size}."


def _place(output: CachedOutput, counts: ErrorCounts, line: int) -> str:
    """Names a line as the user can look it up: in the cached output, or else in its own file."""
    headings = counts.reader.headings
    if not (heading := max((at for at in headings if at < line), default=0)):
        return f"line {line}"
    name = one_line(headings[heading], 80)
    return f"line {line} ({name})" if output.key else f"{name}:{line - heading}"


def named(output: CachedOutput) -> str:
    return f"{output.id} ({one_line(output.command, 40)})" if output.command else output.id


def shortened(line: str) -> str:
    return clip(line.strip().encode(), MAX_LINE_BYTES).decode()
