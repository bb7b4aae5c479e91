"""`shello mcp serve`: starts the MCP server."""

import sys
from contextlib import closing

import click

from shello.text import printable


@click.group()
def command() -> None:
    """Serve Shello's tools over the Model Context Protocol.

    To add an MCP server's tools, use /mcp at Shello's prompt.
    """


@command.command()
@click.option(
    "--mode",
    type=click.Choice(["read-only", "ask", "ai", "yolo"]),
    help="What may run without asking.  [default: as in the settings]",
)
def serve(mode: str | None) -> None:
    """Serve the tools on stdin and stdout."""
    from shello.agent.workspace import Workspace
    from shello.settings import load_settings
    from shello.shell import ShellState
    from trust import Mode

    settings = load_settings()
    if settings.unaccepted:
        click.echo(f"shello: {printable(settings.unaccepted.warning())}", err=True)
    if sys.stdin.isatty():
        click.echo(
            "Waiting for an MCP client. This is for an agent to start; Ctrl-D ends it.", err=True
        )
    with closing(Workspace(settings, ShellState.inherit(), approver=None)) as workspace:
        from shello.mcp.server import server

        if mode:
            workspace.guard.set_mode(Mode(mode))
        workspace.expire_old_conversations()
        server.serve(workspace)
