"""Starts on one alert: shows it, charts its expression, finds its runbook and runs a triage.

An alert is untrusted. None of its links is opened, its expression goes only to a configured source,
and what is made of it is recorded as piped text, so that it names no host as the user's own.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from shello.agent.recording import Recording
from shello.agent.sources import run_source
from shello.agent.tools.notes import key_of
from shello.agent.workspace import Workspace
from shello.commands.invocation import Invocation
from shello.commands.source_result import draw_reply, wait_for, waiting
from shello.commands.triage_run import carry_out
from shello.conversation.events import Alerted
from shello.errors import ShelloError
from shello.notes import Note
from shello.notes.note import slug
from shello.settings.addresses import same_server
from shello.sources.alerts import AlertApi, SourceAlert
from shello.sources.credentials import SourceCredentials
from shello.sources.firing import promql_sources
from shello.sources.promql import without_threshold
from shello.sources.request import SourceRequest, ask_source, config_of, open_source
from shello.sources.time_range import iso_time
from shello.text import clip, escaped
from shello.ui.alerts import alert_text, draw_runbook

SECONDS_BEFORE = 3600  # of the onset, in the chart
SECONDS_AFTER = 3 * 3600
MAX_CHARS_DRAWN = 3000


def start_on(invocation: Invocation, alert: SourceAlert) -> None:
    """Gathers what there is. At the prompt, a model then takes it from there."""
    if invocation.is_private:
        raise ShelloError(
            "Starting on an alert is recorded, so leave out the space before /alerts."
        )
    workspace, screen = invocation.workspace, invocation.screen
    config = config_of(alert.source, workspace.settings)
    with (
        _optional(invocation, "Its details are missing"),
        waiting(invocation),
        open_source(alert.source, config, workspace.state.env) as source,
    ):
        assert isinstance(source, AlertApi)
        alert = source.detailed(alert)
    with Recording(workspace, f"(an alert from {alert.source})", by="pipe") as recording:
        recording.write((text := alert_text(alert)).encode(errors="replace"))
        recording.finish(None)
    since = alert.since.timestamp()
    workspace.log.append(Alerted(recording.cache_id, alert.name, alert.state, since, alert.summary))
    screen.say("\n" + clip(text, MAX_CHARS_DRAWN))
    if alert.expression:
        with _optional(invocation, "No chart"):
            _chart(invocation, alert)
        screen.say()
    if runbook := _runbook(workspace, alert):
        draw_runbook(screen, runbook)
    if alert.namespace:
        with _optional(invocation, "No triage"):
            if cluster := alert.labels.get("cluster"):
                name = clip(escaped(cluster), 80)
                screen.warn(f"The alert is from the cluster {name}. This is your current context:")
            carry_out(invocation, "text", None, namespace=alert.namespace)
    hint = f" Its runbook is {key_of(runbook)}." if runbook else ""
    invocation.ask_model(f"Find the cause of the alert in {recording.cache_id}.{hint}")


@contextmanager
def _optional(invocation: Invocation, loss: str) -> Iterator[None]:
    """A step that fails does not stop the others."""
    try:
        yield
    except ShelloError as error:
        invocation.warn(f"{loss}: {error}")


def _chart(invocation: Invocation, alert: SourceAlert) -> None:
    workspace, onset = invocation.workspace, alert.since.timestamp()
    since, until = iso_time(onset - SECONDS_BEFORE), iso_time(onset + SECONDS_AFTER)
    name = _source_of_expression(workspace, alert, since, until)
    request = SourceRequest(name, without_threshold(alert.expression), since=since, until=until)
    invocation.screen.say(f"{name}: {clip(escaped(request.query), 300)}", "bold")
    events = run_source(request, workspace, "pipe", labels=alert.labels)
    draw_reply(invocation, wait_for(invocation, events))


def _source_of_expression(workspace: Workspace, alert: SourceAlert, since: str, until: str) -> str:
    """Returns the source that raised the alert. Another cluster's chart would mislead."""
    sources, env = promql_sources(workspace.settings), workspace.state.env
    if not sources:
        raise ShelloError("no source answers PromQL.")
    if alert.source in sources or len(sources) == 1:
        return alert.source if alert.source in sources else next(iter(sources))
    linked, knowing = [], []
    for name, config in sources.items():
        with suppress(ShelloError, ValueError):
            linked += [name] * same_server(SourceCredentials(name, config, env).url, alert.link)
    if len(linked) == 1:
        return linked[0]
    selector = f"ALERTS{{alertname={json.dumps(alert.labels.get('alertname', ''))}}}"
    for name in linked or sources:
        request = SourceRequest(name, selector, "metrics", since, until)
        with suppress(ShelloError):
            knowing += [name] * bool(ask_source(request, workspace.settings, env).data)
    if len(knowing) != 1:
        names = ", ".join(knowing or sources)
        raise ShelloError(f"it is not clear which of {names} raised it. /source asks one.")
    return knowing[0]


def _runbook(workspace: Workspace, alert: SourceAlert) -> Note | None:
    """Returns the note that is named like the alert, or like the last part of its runbook link."""

    def bare(name: str) -> str:
        return slug(name.removesuffix(".md")).replace("-", "").replace("_", "")

    page, _, anchor = alert.runbook.partition("#")
    names = alert.labels.get("alertname", alert.name), anchor, page.rstrip("/").rpartition("/")[2]
    notes = {
        bare(note.name): note
        for note in workspace.notes.at(workspace.state.cwd).by_name.values()
        if note.kind == "note"
    }
    return next((notes[name] for name in map(bare, names) if name in notes), None)
