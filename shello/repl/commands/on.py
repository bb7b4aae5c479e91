"""/on: moves the user's and the model's commands to a host or a pod, and back."""

import sys

import click

from shello.commands.declaration import declare
from shello.errors import UsageError
from shello.remote.connection import resolve_address
from shello.repl.session import Session


@declare(examples=("/on web4", "/on deploy@10.0.3.7", "/on pod/api-0 -n shop -c app", "/on"))
@click.argument("name", metavar="[HOST|pod/NAME]", default="")
@click.option("--context", metavar="NAME", default="", help="Kubernetes context.")
@click.option("--namespace", "-n", metavar="NAME", default="", help="Kubernetes namespace.")
@click.option("--container", "-c", metavar="NAME", default="", help="Container of the pod.")
def on_command(session: Session, name: str, **scope: str) -> None:
    """Run your commands and the model's on a host, or in a pod. With no name, come back."""
    if sys.platform == "win32":
        raise UsageError("/on needs Linux, macOS or WSL. /each runs a command on a host.")
    if name:
        session.refresh_settings()  # ssh and kubectl need what the rc files export
        session.hosts.go_to(resolve_address(name, session.workspace.state, **scope))
    elif any(scope.values()):
        raise UsageError("Name the pod: /on pod/NAME")
    elif not session.hosts.come_back():
        session.screen.say("You are on this machine. /on HOST or /on pod/NAME moves there.")
