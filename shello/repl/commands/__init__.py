"""Slash commands. `/name` is `do_name`, in a module that loads when it is called."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from shello.errors import UsageError

if TYPE_CHECKING:
    from shello.repl.session import Session


class Slash(NamedTuple):
    module: str
    arguments: str
    summary: str


SLASH_COMMANDS = {
    "/show": Slash(
        "outputs",
        "ID [--lines R] [--grep RE] [--jq F] [--since T] [--until T]",
        "Read a cached output",
    ),
    "/errors": Slash("evidence", "[ID]", "List an output's distinct errors, with counts"),
    "/diff": Slash("evidence", "[A [B]]", "Show what is new and what is gone between two outputs"),
    "/report": Slash("evidence", "[FILE]", "Write an incident report: .md, .html, .jsonl or .csv"),
    "/each": Slash("fleet", "-H HOSTS|-l PODS [-- CMD]", "Run on many machines, and compare"),
    "/new": Slash("conversations", "", "Start a new conversation"),
    "/resume": Slash("conversations", "[ID|latest]", "Go back to a stored conversation"),
    "/compact": Slash("conversations", "", "Summarise the older part of this conversation"),
    "/context": Slash("conversations", "", "Show what the next request would send"),
    "/cost": Slash("conversations", "", "Show the tokens used, and what digests saved"),
    "/switch": Slash("models", "[PROVIDER]", "Change provider, and keep the conversation"),
    "/model": Slash("models", "[NAME]", "Change model, and keep the conversation"),
    "/mode": Slash("safety", "[read-only|ask|ai|yolo]", "Choose what the model may run unasked"),
    "/effort": Slash("roles", "[efficient|balanced|max]", "Choose how readily the leader steps in"),
    "/route": Slash("roles", "", "Show which model answers, and why"),
    "/review": Slash("roles", "", "Have another model check the last diagnosis"),
    "/council": Slash("roles", "[rounds] TOPIC", "Have the roles' models debate, then decide"),
    "/plan": Slash("jobs", "TEXT", "Investigate read-only, and write steps"),
    "/execute": Slash("jobs", "[&]", "Run the plan's steps through the gate"),
    "/verify": Slash("jobs", "[CMD]", "Run what failed again, or the project's tests"),
    "/goal": Slash("jobs", "TEXT [--check CMD] [--rounds N] [&]", "Work until a check passes"),
    "/watch": Slash("jobs", "[--every SECONDS] CMD [&]", "Wake the model for new errors"),
    "/jobs": Slash("jobs", "[show|resume|cancel ID]", "Look after background jobs"),
    "/undo": Slash("edits", "[FILE]", "Reverse the model's last edit"),
    "/notes": Slash("notes", "[NAME|WORDS]", "List runbooks, skills and lessons"),
    "/remember": Slash("notes", "[TEXT]", "Save the lesson of this incident"),
    "/tools": Slash("tools", "[hide|show NAME]", "List the model's tools, or hide one"),
    "/mcp": Slash("mcp", "[add|remove|restart|stop NAME]", "List or change the MCP servers"),
    "/help": Slash("general", "", "Show this list"),
    "/quit": Slash("general", "", "Leave Shello (or Ctrl-D)"),
}


def run_slash_command(line: str, session: "Session") -> None:
    name, *rest = line.split(maxsplit=1)
    if name not in SLASH_COMMANDS:
        import difflib

        close = difflib.get_close_matches(name, SLASH_COMMANDS, n=1)
        hint = f"Did you mean {close[0]}?" if close else "/help lists them."
        raise UsageError(f"There is no command {name}. {hint}")
    slash = SLASH_COMMANDS[name]
    if rest and not slash.arguments:
        raise UsageError(f"{name} takes no arguments.")
    handler = getattr(import_module(f"{__name__}.{slash.module}"), f"do_{name[1:]}")
    handler(session, "".join(rest).strip())
