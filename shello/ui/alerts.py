"""Draws the list of alerts, one alert, and its runbook."""

import time
from collections.abc import Sequence

from shello.notes import Note
from shello.paths import abbreviate_home
from shello.sources.alerts import SourceAlert
from shello.sources.time_range import iso_time
from shello.text import clip, escaped, one_line
from shello.ui.screen import Screen, cropped

MAX_RUNBOOK_LINES = 15
MAX_CELL_CHARS = 48
_PLACE_LABELS = "cluster", "namespace", "service", "pod", "instance", "job"
_STYLES = {"critical": "red", "page": "red", "high": "red", "warning": "yellow"}


def draw_alerts(
    screen: Screen, rows: Sequence[tuple[int, SourceAlert]], *, with_source: bool
) -> None:
    """Draws a line for each, in columns. On a terminal it is cut to the width."""
    table = [_cells(number, alert, with_source) for number, alert in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells, (_, alert) in zip(table, rows, strict=True):
        padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True) if width)
        line = "  ".join(padded).rstrip()
        if screen.console.is_terminal:
            screen.draw(cropped(line, _STYLES.get(alert.severity.lower(), "")))
        else:
            screen.say(line)


def alert_text(alert: SourceAlert) -> str:
    """Returns all that the alert says. No line of its own can pass for another field."""
    onset = alert.since.timestamp()
    lines = [f"{alert.name}: {alert.state} since {iso_time(onset)} ({_age(alert)} ago)"]
    lines += ["  " + " ".join(f"{key}={value}" for key, value in alert.labels.items())]
    link = alert.link.partition("?g0.expr")[0]
    fields = [*alert.annotations.items(), ("expression", alert.expression), ("from", link)]
    lines += (f"  {key}: {' '.join(value.split())}" for key, value in fields if value)
    return "".join(f"{escaped(line)}\n" for line in lines if line.strip())


def draw_runbook(screen: Screen, note: Note) -> None:
    lines = note.body.strip().splitlines()
    screen.say(f"Runbook: {abbreviate_home(str(note.path))}", "bold")
    screen.say("\n".join(clip(line, 300) for line in lines[:MAX_RUNBOOK_LINES]))
    if len(lines) > MAX_RUNBOOK_LINES:
        screen.note("… the rest is in the file.")
    screen.say()


def _cells(number: int, alert: SourceAlert, with_source: bool) -> list[str]:
    place = " ".join([alert.labels[key] for key in _PLACE_LABELS if key in alert.labels][:3])
    state = "" if alert.state == "firing" else alert.state
    cells = [f"{number}.", alert.source * with_source, alert.severity, state, _age(alert)]
    cells += alert.name, place
    shown = [escaped(one_line(cell, MAX_CELL_CHARS)) for cell in cells]
    is_cut = len(alert.name) > MAX_CELL_CHARS
    return [*shown, escaped(one_line(alert.summary or alert.name * is_cut, 200))]


def _age(alert: SourceAlert) -> str:
    seconds = max(0, int(time.time() - alert.since.timestamp()))
    units = ("d", 86_400), ("h", 3600), ("m", 60)
    return next(
        (f"{seconds // size}{unit}" for unit, size in units if seconds >= 2 * size), f"{seconds}s"
    )
