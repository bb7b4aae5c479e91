"""`alerts`: lists what is firing, and starts on one alert."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from shello.commands.declaration import declare
from shello.commands.invocation import Invocation
from shello.errors import ShelloError, UsageError
from shello.text import counted

if TYPE_CHECKING:
    from shello.sources.alerts import SourceAlert
    from shello.sources.firing import FiringAlerts

MAX_AT_THE_PROMPT = 30


@declare(examples=("/alerts", "/alerts checkout", "shello alerts --format json", "shello alerts 1"))
@click.argument("words", metavar="[N|WORD]...", nargs=-1)
@click.option("--all", "with_suppressed", is_flag=True, help="List the silenced ones too.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json"]),
    default="text",
    help="json prints the list as one array.",
)
def command(
    invocation: Invocation, words: tuple[str, ...], with_suppressed: bool, form: str
) -> int:
    """List what is firing, or start on one alert: its labels, chart, runbook and a triage.

    N is a number in the list. WORDs narrow it by name and labels, and choose the alert if only one
    is left. The exit code is 1 if a source did not answer, and 0 whatever is firing.
    """
    from shello.commands.source_result import waiting
    from shello.sources.alerts import SUPPRESSED
    from shello.sources.firing import firing_alerts

    env = invocation.workspace.state.env if invocation.is_interactive else os.environ
    with waiting(invocation):
        firing = firing_alerts(invocation.settings, env)
    if len(firing.failures) == len(firing.asked):
        raise ShelloError("\n".join(firing.failures))
    listed = [one for one in firing.alerts if with_suppressed or one.state not in SUPPRESSED]
    rows = _matching(dict(enumerate(listed, 1)), words)
    for problem in firing.failures + firing.gaps:
        invocation.warn(problem)
    if form == "json":
        import msgspec

        invocation.write([msgspec.json.encode(list(rows.values())), b"\n"])
        return int(bool(firing.failures))
    if words and len(rows) == 1:
        chosen: int | None = min(rows)
    else:
        _draw_list(invocation, firing, rows, len(firing.alerts) - len(listed), words)
        chosen = invocation.pick("an alert", rows) if rows else None
    if chosen:
        from shello.commands.alert_start import start_on

        start_on(invocation, rows[chosen])
    return int(bool(firing.failures))


def _matching(rows: dict[int, SourceAlert], words: tuple[str, ...]) -> dict[int, SourceAlert]:
    if len(words) == 1 and words[0].isdecimal() and len(words[0]) <= len(str(len(rows))):
        if (number := int(words[0])) not in rows:
            raise UsageError(f"There is no alert {number}: the list has {len(rows):,}.")
        return {number: rows[number]}

    def matches(alert: SourceAlert) -> bool:
        text = " ".join([alert.name, *(f"{key}={value}" for key, value in alert.labels.items())])
        return all(word.lower() in text.lower() for word in words)

    return {number: alert for number, alert in rows.items() if matches(alert)}


def _draw_list(
    invocation: Invocation,
    firing: FiringAlerts,
    rows: dict[int, SourceAlert],
    suppressed: int,
    words: tuple[str, ...],
) -> None:
    from shello.ui.alerts import draw_alerts

    screen = invocation.screen
    shown = list(rows.items())[: MAX_AT_THE_PROMPT if invocation.is_interactive else None]
    if rows:
        draw_alerts(screen, shown, with_source=len(firing.asked) > 1)
    elif words:
        screen.tell("No alert in the list has those words.")
    elif firing.failures or firing.gaps:
        screen.tell("No alert was found, but not all could be read.")
    else:
        screen.tell(f"Nothing {'else ' * bool(suppressed)}is firing in {', '.join(firing.asked)}.")
    if len(rows) > len(shown):
        screen.note(f"… and {len(rows) - len(shown):,} more. /alerts WORD narrows the list.")
    if suppressed:
        screen.note(f"{counted(suppressed, 'alert')} silenced or inhibited; --all lists them.")
