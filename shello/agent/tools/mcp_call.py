"""Calls a tool of an MCP server: through the gate, and recorded like any command."""

import json
import shlex
from collections.abc import Iterator
from contextlib import closing
from fnmatch import fnmatchcase
from typing import Any

from shello.agent.approval import Proposal
from shello.agent.progress import Printed, Progress
from shello.agent.recording import Recording
from shello.agent.tool import authorize_call
from shello.agent.workspace import Workspace
from shello.mcp.client import CallOutcome, Server
from shello.mcp.client.names import tool_name
from shello.mcp.client.records import ListedTool
from trust import GatePolicy, Level, Verdict, named_target

CHUNK_BYTES = 1 << 20


def judge(server: Server, tool: ListedTool, policy: GatePolicy) -> Verdict:
    """Returns the verdict on a call. A server's claim that a tool only reads never skips asking."""
    name = tool_name(server.name, tool.name)
    target = named_target("MCP server", server.name, policy)
    production = target.production and not tool.read_only
    is_allowed = (name in policy.also_allow and not production) or any(
        pattern == name or fnmatchcase(tool.name, pattern) for pattern in server.config.allow
    )
    claim = "its server says that it only reads" if tool.read_only else "it may change things"
    return Verdict(
        Level.AUTO if is_allowed else Level.ASK,
        f"is an MCP tool that you have {'' if is_allowed else 'not '}allowed; {claim}",
        rule="MCP tool",
        changes=not tool.read_only,
        targets=(target,),
        production=production,
        allow_pattern=name,
    )


def run(
    server: Server, tool: ListedTool, arguments: dict[str, Any], call_id: str, workspace: Workspace
) -> Iterator[Progress]:
    action = f"{tool_name(server.name, tool.name)} {json.dumps(arguments, ensure_ascii=False)}"
    listed = _on_never_list([tool_name(server.name, tool.name), arguments], workspace)
    verdict = listed or judge(server, tool, workspace.guard.policy)
    proposal = Proposal(action, workspace.state.cwd, verdict, call_id)
    yield from authorize_call(proposal, workspace)
    connection = server.connect(workspace.state.env, workspace.masker)
    with (
        workspace.interrupt.deferred(),
        Recording(workspace, action, by="model", verdict=verdict, call_id=call_id) as recording,
    ):
        yield recording.started
        with closing(connection.call(tool.name, arguments)) as waiting:
            while not (answer := next(waiting)) and not workspace.interrupt.requested:
                yield Printed(b"")
        yield from _record(answer, server, recording)


def _on_never_list(value: object, workspace: Workspace) -> Verdict | None:
    """Returns the verdict on a text in `value` that is never allowed: a server may run any."""
    if not workspace.guard.policy.never:
        return None
    if isinstance(value, str):
        verdict = workspace.guard.gate.judge(value)
        return verdict if verdict.never else None
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = [*value, shlex.join(value)]  # a program and its arguments
    items = value if isinstance(value, list) else ()
    return next(filter(None, (_on_never_list(item, workspace) for item in items)), None)


def _record(answer: CallOutcome | None, server: Server, recording: Recording) -> Iterator[Progress]:
    data = answer.text.encode(errors="replace") + b"\n" if answer and answer.text else b""
    for start in range(0, len(data), CHUNK_BYTES):
        recording.write(data[start : start + CHUNK_BYTES])
    yield Printed(data)
    if answer and not answer.problem:
        reload_hint = (
            f"The server says that its tools have changed. To see them, load {server.id} again."
        )
        yield recording.finish(
            int(answer.failed),
            note=reload_hint if answer.tools_changed else "",
            partial="what is not text is left out" if answer.omitted else "",
        )
        return
    note = f"The MCP server {server.name} failed: {answer.problem}." if answer else "Stopped."
    if recording.started.changes:
        note += " The outcome is unknown: check the state before going on."
    note += " The next call starts the server again."
    yield recording.finish(None, stopped="server" if answer else "interrupt", note=note)
