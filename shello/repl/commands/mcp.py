"""/mcp: manages the MCP servers whose tools the model may use, and signs in to them."""

import contextlib
import os
import re
import shlex
from collections.abc import Generator, Iterator

import click

from shello.agent.progress import Progress, Thinking
from shello.errors import ShelloError, UsageError
from shello.mcp.client import Server, ServerError
from shello.mcp.client.names import owner_of
from shello.repl.commands.saved_settings import saved_value, where_set
from shello.repl.commands.subcommands import VerbGroup
from shello.repl.session import Session
from shello.settings.value_types import is_url
from shello.settings.variables import UnsetVariable, expand_variables
from shello.settings.write import editing
from shello.text import counted, one_line, printable

HOW_TO_ADD = """\
  /mcp add NAME [VARIABLE=VALUE ...] PROGRAM [ARGUMENT ...]
  /mcp add NAME URL ['Header: value' ...]
Anywhere after NAME, ${VARIABLE} reads a variable of yours when the server starts."""
MAX_SERVER_LINES = 6


mcp_command = VerbGroup(
    {"rm": "remove", "start": "restart"}, click.pass_obj(Session.refresh_settings)
)


def _complete_server(context: click.Context, _: click.Parameter, prefix: str) -> list[str]:
    return [s.name for s in context.obj.workspace.servers if s.name.startswith(prefix)]


_server_argument = click.argument("name", shell_complete=_complete_server)


def _start(session: Session, server: Server) -> None:
    def starting() -> Generator[Progress, None, None]:
        yield Thinking("", f"starting {server.name}")
        server.stop()
        server.connect(session.workspace.state.env, session.workspace.masker)

    try:
        session.follow(starting())
    except ServerError as error:
        session.screen.error(str(error))
        _draw_server_output(session, error)
    else:
        session.screen.done(f"{server.name} is {_state(session, server)}. /tools lists them.")


@mcp_command.verb("list")
def _list(session: Session) -> None:
    """List the servers and their state."""
    servers = list(session.workspace.servers)
    if not servers:
        session.screen.say(f"No MCP server is set up. To add one:\n{HOW_TO_ADD}")
        return
    rows = [(s.name, _state(session, s), _address(session, s)) for s in servers]
    session.screen.table(("Server", "State", "Runs as"), rows)
    for server in servers:
        if problem := server.problem:
            session.screen.warn(f"\n{server.name}: {problem}.")
            _draw_server_output(session, problem)


def _state(session: Session, server: Server) -> str:
    if server.id in session.workspace.hidden_tools:
        return "hidden"
    if server.is_running and server.listing:
        unusable = (
            f" and {len(server.listing.unusable)} malformed" if server.listing.unusable else ""
        )
        return f"running, with {counted(len(server.listing.tools), 'tool')}{unusable}"
    return "failed" if server.problem else "starts on first use"


def _address(session: Session, server: Server) -> str:
    address = server.config.url or shlex.join([str(server.config.command), *server.config.args])
    return one_line(session.workspace.masker.mask(address), 200)


def _draw_server_output(session: Session, problem: ServerError) -> None:
    for line in session.workspace.masker.mask(printable(problem.server_output)).splitlines()[
        -MAX_SERVER_LINES:
    ]:
        session.screen.note(f"  {one_line(line, 300)}")


def _find(session: Session, name: str) -> Server:
    servers = {server.name: server for server in session.workspace.servers}
    if name not in servers:
        known = f"The servers are: {', '.join(servers)}." if servers else "None is set up."
        raise UsageError(f"There is no MCP server named {name}. {known}")
    return servers[name]


@mcp_command.verb("add", context_settings={"allow_interspersed_args": False})
@click.argument("name", default="", metavar="NAME")
@click.argument("given", nargs=-1, type=click.Path(readable=False), metavar="PROGRAM|URL ...")
def _add(session: Session, name: str, given: tuple[str, ...]) -> None:
    """Save a server in your settings, and start it."""
    if not (words := list(given)):
        raise UsageError(f"Name the server, and its program or address:\n{HOW_TO_ADD}")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError(f"A name of letters, digits and dashes comes first:\n{HOW_TO_ADD}")
    if any(server.name == name for server in session.workspace.servers):
        raise UsageError(f"There is a server named {name} already. /mcp remove {name} first.")
    first = _expanded(words[0], session)
    config = (
        _http_config(first, words)
        if "://" in first.split("=")[0]
        else _stdio_config(session, words)
    )
    editing.change({("mcp_servers", name): {key: value for key, value in config.items() if value}})
    session.refresh_settings()
    session.screen.done(f"Added {name} to your settings.")
    _start(session, _find(session, name))


def _expanded(word: str, session: Session) -> str:
    try:
        return expand_variables(word, session.workspace.state.env)
    except UnsetVariable as error:
        if re.match(r"\w+=", word):
            return word
        raise UsageError(f"The server was not added: {error}.") from None


def _http_config(address: str, words: list[str]) -> dict[str, object]:
    url, *rest = words
    headers = [re.fullmatch(r"([\w-]+): *(.+)", word) for word in rest]
    if not is_url(address) or not all(headers):
        raise UsageError(f"Give an http or https address, and quote each header:\n{HOW_TO_ADD}")
    return {"url": url, "headers": {header[1]: header[2] for header in headers if header}}


def _stdio_config(session: Session, words: list[str]) -> dict[str, object]:
    env = {}
    while words and (assignment := re.fullmatch(r"([A-Za-z_]\w*)=(.*)", words[0])):
        env[assignment[1]] = re.sub(r"^\$(\w+)$", r"${\1}", assignment[2])
        words = words[1:]
    words = words[1:] if words[:1] == ["--"] else words
    if not words or words[0].startswith("-"):
        raise UsageError(f"Name the program to start:\n{HOW_TO_ADD}")
    command, *args = (_absolute_if_local(word, session.workspace.state.cwd) for word in words)
    return {"command": command, "args": args, "env": env}


def _absolute_if_local(word: str, cwd: str) -> str:
    """Returns the whole path of a file in `cwd`, since the server starts elsewhere."""
    path = os.path.join(cwd, word)
    return os.path.normpath(path) if re.search(r"[./\\]", word) and os.path.exists(path) else word


@mcp_command.verb("remove")
@_server_argument
def _remove(session: Session, name: str) -> None:
    """Remove it, and what you had allowed it."""
    server = _find(session, name)
    key_path, allowed = ("mcp_servers", server.name), ("command_trust", "also_allow")
    if not saved_value(session, key_path):
        raise UsageError(
            f"{server.name} is set up in {where_set(session, key_path)}. Edit that file."
        )
    changes: editing.Changes = {key_path: None}
    # What was allowed goes too, so that another server of the same name starts by asking.
    patterns = saved_value(session, allowed) or []
    if (kept := [name for name in patterns if owner_of(name) != server.id]) != patterns:
        changes[allowed] = kept or None
    with contextlib.suppress(ServerError):  # as for a server that has no use for OAuth
        _sign_out(session, server)
    editing.change(changes)
    session.refresh_settings()
    session.screen.done(f"Removed {server.name} from your settings.")


@mcp_command.verb("restart")
@_server_argument
def _restart(session: Session, name: str) -> None:
    """Start it, with your exported variables. Also `start`."""
    _start(session, _find(session, name))


@mcp_command.verb("stop")
@_server_argument
def _stop(session: Session, name: str) -> None:
    """Stop it until it is next used."""
    _find(session, name).stop()
    session.screen.done(f"Stopped {name}. It starts again when it is next used.")


@mcp_command.verb("login")
@_server_argument
def _login(session: Session, name: str) -> None:
    """Sign in to it with OAuth, in a browser."""
    from shello.repl.commands.mcp_sign_in import sign_in  # the SDK is slow to import

    server = _find(session, name)
    with _explaining(session, f"Could not sign in to {name}"):
        if not sign_in(session, server):
            session.screen.note("Cancelled.")
            return
        session.screen.done(f"Signed in to {name}.")
        _start(session, server)


@mcp_command.verb("logout")
@_server_argument
def _logout(session: Session, name: str) -> None:
    """Delete and revoke its OAuth tokens."""
    server = _find(session, name)
    with _explaining(session, f"Could not sign out of {name}"):
        if (revoked := _sign_out(session, server)) is None:
            session.screen.say(f"You are not signed in to {name}.")
        else:
            caveat = "" if revoked else " Its tokens are deleted here, but were not revoked."
            session.screen.done(f"Signed out of {name}.{caveat}")


def _sign_out(session: Session, server: Server) -> bool | None:
    server.stop()
    auth = server.auth(session.workspace.state.env, session.workspace.masker)
    from shello.mcp.client.oauth import sign_out

    return sign_out(auth)


@contextlib.contextmanager
def _explaining(session: Session, failure: str) -> Iterator[None]:
    try:
        yield
    except ServerError as error:
        _draw_server_output(session, error)
        raise ShelloError(f"{failure}: {error}.") from None
