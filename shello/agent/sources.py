"""Sends a query to a source, and records its reply as a command's output."""

from collections.abc import Generator
from datetime import tzinfo
from shutil import get_terminal_size
from typing import NamedTuple

from shello.agent.progress import Digested, Printed, Progress
from shello.agent.recording import Recording
from shello.agent.workspace import Workspace
from shello.conversation.events import Actor
from shello.errors import ShelloError
from shello.queries.series_chart import reply_chart
from shello.sources.registry import SOURCE_TYPES
from shello.sources.request import SourceRequest, as_sent, ask_source, config_of


class RecordedReply(NamedTuple):
    """A source's reply. If the query failed, `end` says so, and `data` is the error's text."""

    data: bytes
    end: Digested
    partial: str = ""
    chart: tuple[str, ...] = ()


def run_source(
    request: SourceRequest,
    workspace: Workspace,
    by: Actor,
    call_id: str = "",
    zone: tzinfo | None = None,
    labels: dict[str, str] | None = None,
) -> Generator[Progress, None, RecordedReply]:
    """Yields the progress up to the reply. Where series have `labels`, only they are charted."""
    settings, interrupt = workspace.settings, workspace.interrupt
    request = as_sent(request, settings, workspace.state.env)
    request.checked(SOURCE_TYPES[config_of(request.name, settings).type], zone)
    with Recording(workspace, request.line(), by=by, call_id=call_id) as recording:
        yield recording.started
        try:
            reply = ask_source(request, settings, workspace.state.env, interrupt.check, zone)
        except ShelloError as error:  # as an output, the service's words are marked as untrusted
            recording.write(message := f"{error}\n".encode(errors="replace"))
            yield Printed(message)
            return RecordedReply(message, recording.finish(error.exit_code))
        recording.write(reply.data)
        end = recording.finish(None, note=reply.summary, partial=reply.partial)
    if not (chart := reply_chart(reply.data, get_terminal_size().columns, labels or {})):
        yield Printed(reply.data)
    return RecordedReply(reply.data, end, reply.partial, tuple(chart))
