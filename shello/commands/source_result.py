"""Prints the reply to the user's query of a source, and keeps it as an output."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import msgspec

from shello.commands.invocation import Invocation
from shello.errors import ShelloError
from shello.paths import STANDALONE
from shello.sources.registry import SOURCE_TYPES
from shello.sources.request import HOW_TO_ADD, SourceRequest, ask_source
from shello.text import printable

if TYPE_CHECKING:
    from shello.agent.progress import Progress
    from shello.agent.sources import RecordedReply
    from truncation import Digest

MAX_NAMES_DRAWN = 60


def list_sources(invocation: Invocation) -> None:
    if not (sources := invocation.settings.document.sources):
        invocation.warn(f"There are no sources. {HOW_TO_ADD}")
        return
    kinds = {name: SOURCE_TYPES[config.type] for name, config in sources.items()}
    rows = [(name, one.title, one.language, ", ".join(one.listings)) for name, one in kinds.items()]
    invocation.screen.table(("Source", "Type", "Query", "--list"), rows)


def print_reply(invocation: Invocation, request: SourceRequest, form: str) -> None:
    if not invocation.is_interactive:
        _print_standalone(invocation, request, form)
    elif invocation.is_private:  # it is not recorded, so there is no digest
        reply = ask_source(request, invocation.settings, invocation.workspace.state.env)
        invocation.write([reply.data])
        _warn_if_partial(invocation, reply.partial)
    else:
        from shello.agent.sources import run_source

        recorded = wait_for(invocation, run_source(request, invocation.workspace, "user"))
        if form == "text" and request.list:
            _draw_names(invocation, recorded)
        elif form == "text":
            draw_reply(invocation, recorded)
        else:
            invocation.write([recorded.data if form == "raw" else _as_json(recorded.end.digest)])
            _warn_if_partial(invocation, recorded.partial)


@contextmanager
def waiting(invocation: Invocation) -> Iterator[None]:
    """Shows at the prompt that a source is being asked."""
    from rich.spinner import Spinner

    if invocation.is_interactive:
        invocation.screen.animate(Spinner("dots", "asking · Ctrl-C stops it", style="cyan"))
    try:
        yield
    finally:
        invocation.screen.stop_animation()


def wait_for(
    invocation: Invocation, events: Generator[Progress, None, RecordedReply]
) -> RecordedReply:
    """Returns the recorded reply, or raises the query's error."""
    with waiting(invocation), closing(events):
        try:
            while True:
                next(events)
        except StopIteration as end:
            reply: RecordedReply = end.value
    if reply.end.finished.failed:
        raise ShelloError(reply.data.decode().strip())
    return reply


def draw_reply(invocation: Invocation, reply: RecordedReply) -> None:
    """Draws metrics as a chart with its findings, and all else as its digest."""
    from shello.agent.recording import HOW_TO_LOOK_UP
    from shello.ui.findings import draw_findings

    screen, finished = invocation.screen, reply.end.finished
    if reply.chart:
        screen.say("\n".join(reply.chart))
        draw_findings(screen, finished)
    else:
        hint = f"More: /show {finished.cache_id}"
        lines = finished.evidence.text.splitlines()
        lines = [
            line.partition(HOW_TO_LOOK_UP)[0] + hint * (HOW_TO_LOOK_UP in line) for line in lines
        ]
        screen.say("\n".join(lines))
    screen.note(f"{finished.note} · {finished.cache_id}")
    _warn_if_partial(invocation, reply.partial)


def _draw_names(invocation: Invocation, reply: RecordedReply) -> None:
    names, finished = reply.data.splitlines(keepends=True), reply.end.finished
    invocation.write(names[:MAX_NAMES_DRAWN])
    rest = f"the first {MAX_NAMES_DRAWN} are above, and all in /show " * (
        len(names) > MAX_NAMES_DRAWN
    )
    invocation.screen.note(f"{finished.note} · {rest}{finished.cache_id}")
    _warn_if_partial(invocation, reply.partial)


def _print_standalone(invocation: Invocation, request: SourceRequest, form: str) -> None:
    """Keeps the reply with the outputs of `digest` and `run`."""
    reply = ask_source(request, invocation.settings, os.environ)
    if form == "raw" or (request.list and form == "text"):
        with invocation.keep_result(request.line(), (), reply.partial) as sink:
            sink.write(reply.data)
        invocation.write(
            [
                printable(reply.data.decode(errors="replace")).encode()
                if sys.stdout.isatty()
                else reply.data
            ]
        )
        _warn_if_partial(invocation, reply.partial)
        return
    from shello.outputs import open_outputs

    capture = open_outputs(STANDALONE, invocation.settings).capture(request.line())
    capture.write(reply.data)
    hint = f"Whole output: shello show {capture.id} --conversation {STANDALONE}"
    digest = capture.finish(None, hint=hint, reserve=0, partial=reply.partial, numbered=False)
    text = digest.text.rstrip("\n")
    if form == "text" and sys.stdout.isatty():
        from shello.queries.series_chart import reply_chart

        if chart := reply_chart(reply.data, shutil.get_terminal_size().columns, {}):
            text = "\n".join([*chart, *(f"▸ {finding.text}" for finding in digest.findings)])
    invocation.write([_as_json(digest) if form == "json" else f"{printable(text)}\n".encode()])
    invocation.warn(f"{reply.summary} · {capture.problem or capture.id}")
    _warn_if_partial(invocation, reply.partial)


def _as_json(digest: Digest) -> bytes:
    findings = [{"text": one.text, "time": one.time, "line": one.line} for one in digest.findings]
    return msgspec.json.encode({"text": digest.text, "findings": findings}) + b"\n"


def _warn_if_partial(invocation: Invocation, partial: str) -> None:
    if partial:
        invocation.warn(f"The reply is partial: {partial}")
