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


SECTIONS = {
    "Look at output": {
        "/show": Slash(
            "outputs",
            "[ID] [--lines R] [--grep RE] [--jq F] [--since T] [--until T]",
            "Read a cached output",
        ),
        "/errors": Slash("evidence", "[ID]", "List an output's distinct errors"),
        "/diff": Slash("evidence", "[A [B]]", "Show what changed between two outputs"),
        "/each": Slash("fleet", "-H HOSTS|-l PODS [-- CMD]", "Run on many machines, and compare"),
    },
    "The conversation": {
        "/new": Slash("conversations", "", "Start a new conversation"),
        "/resume": Slash("conversations", "[ID|latest]", "Go back to a stored conversation"),
        "/compact": Slash("conversations", "", "Summarise the older turns"),
        "/context": Slash("conversations", "", "Show what the next request would send"),
        "/cost": Slash("conversations", "", "Show tokens used, and what digests saved"),
        "/report": Slash("evidence", "[FILE]", "Write an incident report"),
    },
    "Models": {
        "/switch": Slash("models", "[PROVIDER]", "Change provider, keeping the history"),
        "/model": Slash("models", "[NAME]", "Change model, keeping the history"),
        "/effort": Slash(
            "roles", "[efficient|balanced|max]", "Set how readily the leader steps in"
        ),
        "/route": Slash("roles", "", "Show which model answers, and why"),
        "/review": Slash("roles", "", "Have another model check the diagnosis"),
        "/council": Slash("roles", "[rounds] TOPIC", "Have several models debate, then decide"),
    },
    "What the model may do": {
        "/mode": Slash("safety", "[read-only|ask|ai|yolo]", "Choose what runs unasked"),
        "/tools": Slash("tools", "[hide|show NAME]", "List the model's tools, or hide one"),
        "/mcp": Slash("mcp", "[add|remove|restart|stop NAME]", "List or change the MCP servers"),
        "/undo": Slash("edits", "[FILE]", "Reverse the model's last edit"),
    },
    "Jobs (a final & runs one in the background)": {
        "/plan": Slash("jobs", "TEXT", "Investigate read-only, and write steps"),
        "/execute": Slash("jobs", "[&]", "Run the plan's steps through the gate"),
        "/verify": Slash("jobs", "[CMD]", "Run what failed again, or the tests"),
        "/goal": Slash("jobs", "TEXT [--check CMD] [--rounds N] [&]", "Work until a check passes"),
        "/watch": Slash("jobs", "[--every SECONDS] CMD [&]", "Wake the model for new errors"),
        "/jobs": Slash("jobs", "[show|resume|cancel ID]", "Look after background jobs"),
    },
    "Notes": {
        "/notes": Slash("notes", "[NAME|WORDS]", "List runbooks, skills and lessons"),
        "/remember": Slash("notes", "[TEXT]", "Save the lesson of this incident"),
    },
    "Shello": {
        "/help": Slash("general", "[NAME]", "List these commands"),
        "/quit": Slash("general", "", "Leave (or Ctrl-D)"),
    },
}
SLASH_COMMANDS = {name: slash for section in SECTIONS.values() for name, slash in section.items()}
# What other programs call them. A synonym runs; a lookalike is only pointed out.
SYNONYMS = {"/exit": "/quit", "/q": "/quit", "/h": "/help"}
LOOKALIKES = {"/clear": "/new", "/reset": "/new", "/sessions": "/resume", "/provider": "/switch"}


def find(name: str) -> Slash:
    if name not in SLASH_COMMANDS:
        import difflib

        close = difflib.get_close_matches(LOOKALIKES.get(name, name), SLASH_COMMANDS, n=1)
        hint = f"Did you mean {close[0]}?" if close else "/help lists them."
        raise UsageError(f"There is no command {name}. {hint}")
    return SLASH_COMMANDS[name]


def usage(name: str) -> str:
    return f"Use: {name} {find(name).arguments}".rstrip()


def run_slash_command(line: str, session: "Session") -> None:
    name, *rest = line.split(maxsplit=1)
    name = SYNONYMS.get(name, name)
    slash = find(name)
    if rest and not slash.arguments:
        raise UsageError(f"{name} takes no arguments.")
    handler = getattr(import_module(f"{__name__}.{slash.module}"), f"do_{name[1:]}")
    handler(session, "".join(rest).strip())
