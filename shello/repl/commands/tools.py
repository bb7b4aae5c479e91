"""/tools: lists the model's tools, and hides them."""

from collections.abc import Iterator
from typing import NamedTuple

import click

from shello.agent.tools import BUILTIN_TOOLS, CORE_TOOLS
from shello.agent.tools.mcp_call import judge
from shello.agent.tools.notes import key_of
from shello.errors import UsageError
from shello.mcp.client import Server
from shello.mcp.client.names import owner_of, tool_name
from shello.repl.commands.saved_settings import saved_value, where_set
from shello.repl.commands.subcommands import VerbGroup
from shello.repl.session import Session
from shello.settings.write import editing
from shello.text import one_line
from trust import Level

SETTING = ("hidden_tools",)
MAX_SUMMARY_CHARS = 70


class ToolRow(NamedTuple):
    name: str
    state: str
    summary: str
    short: str = ""  # its name without the prefix


tools_command = VerbGroup({"unhide": "show"}, click.pass_obj(Session.refresh_settings))


@tools_command.verb("list")
def _list(session: Session) -> None:
    """List the tools."""
    hidden = session.workspace.hidden_tools
    rows = [
        (
            row.name,
            "hidden" if {row.name, owner_of(row.name)} & hidden else row.state,
            one_line(row.summary, 400).partition(". ")[0].removesuffix("."),
        )
        for row in _rows(session)
    ]
    shown = ((name, state, one_line(summary, MAX_SUMMARY_CHARS)) for name, state, summary in rows)
    session.screen.table(("Tool", "State", "What it does"), shown)
    session.screen.note(
        "/tools hide NAME takes one from the model, and /tools show NAME returns it."
    )


def _rows(session: Session) -> list[ToolRow]:
    rows = [ToolRow(tool.spec.name, "offered", tool.spec.description) for tool in CORE_TOOLS]
    rows.append(ToolRow("load", "offered", "Fetch what is on demand"))
    rows += (
        ToolRow(tool.spec.name, "on demand", title[:1].upper() + title[1:])
        for tool in BUILTIN_TOOLS
        if (title := tool.on_demand) and tool.offered_in(session.workspace)
    )
    notes = session.workspace.notes.at(session.workspace.state.cwd).by_name.values()
    rows += (
        ToolRow(key_of(n), "on demand", n.description, n.name) for n in notes if n.kind != "lesson"
    )
    for server in session.workspace.servers:
        rows += _server_rows(session, server)
    unlisted = session.workspace.hidden_tools - {row.name for row in rows}
    return rows + [ToolRow(name, "hidden", "") for name in sorted(unlisted)]


def _server_rows(session: Session, server: Server) -> Iterator[ToolRow]:
    summary = "All tools of this MCP server"
    hint = "" if server.listing else f"; /mcp start {server.name} lists them"
    yield ToolRow(server.id, "on demand", summary + hint, server.name)
    for tool in server.listing.tools if server.listing else ():
        is_allowed = judge(server, tool, session.workspace.guard.policy).level is Level.AUTO
        name = tool_name(server.name, tool.name)
        yield ToolRow(name, "allowed" if is_allowed else "asks", tool.description, tool.name)


def _full_name(session: Session, word: str) -> str:
    rows = _rows(session)
    if any(row.name == word for row in rows):
        return word
    names = [row.name for row in rows if row.short == word]
    if len(names) > 1:
        raise UsageError(f"{word} could be {' or '.join(names)}.")
    if names:
        return names[0]
    if (server := session.workspace.servers.owner_of(word)) and not server.listing:
        raise UsageError(f"{server.name} has not listed its tools. /mcp start {server.name} first.")
    raise UsageError(f"There is no tool named {word}. /tools lists them.")


def _full_names(session: Session, words: tuple[str, ...]) -> list[str]:
    return [_full_name(session, name) for word in words for name in word.split(",") if name]


@tools_command.verb("hide")
@click.argument("words", nargs=-1, required=True, metavar="NAME...")
def _hide(session: Session, words: tuple[str, ...]) -> None:
    """Take a tool, or a whole server, from the model."""
    names = _full_names(session, words)
    editing.change({SETTING: list(dict.fromkeys([*(saved_value(session, SETTING) or ()), *names]))})
    session.refresh_settings()
    session.screen.done(f"Hidden from now on, in every mode: {', '.join(names)}")


@tools_command.verb("show")
@click.argument("words", nargs=-1, required=True, metavar="NAME...")
def _show(session: Session, words: tuple[str, ...]) -> None:
    """Give it back."""
    names = _full_names(session, words)
    before = saved_value(session, SETTING) or []
    if (kept := [name for name in before if name not in names]) != before:
        editing.change({SETTING: kept or None})
    session.refresh_settings()
    for name in names:
        if name in session.workspace.hidden_tools:
            session.screen.warn(f"{name} is still hidden: see {where_set(session, SETTING)}.")
        elif owner_of(name) in session.workspace.hidden_tools:
            session.screen.warn(f"{name} is still hidden, as all of {owner_of(name)} is.")
        else:
            session.screen.done(f"The model can use {name}.")
