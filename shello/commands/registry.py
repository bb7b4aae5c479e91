"""The table of all commands. A command's module is imported only when the command is used."""

from importlib import import_module
from typing import NamedTuple

import click


class CommandEntry(NamedTuple):
    """What is known of a command without importing it."""

    name: str
    summary: str
    module: str
    attribute: str = "command"
    is_subcommand: bool = True
    is_slash_command: bool = True

    def load(self) -> click.Command:
        command: click.Command = getattr(import_module(self.module), self.attribute)
        return command


def _both(name: str, summary: str) -> CommandEntry:
    """`shello NAME` and `/NAME`, which are `command` in shello/commands/NAME.py."""
    return CommandEntry(name, summary, f"shello.commands.{name}")


def _subcommand(name: str, summary: str) -> CommandEntry:
    """`shello NAME`, which is `command` in shello/cli/commands/NAME.py."""
    return CommandEntry(name, summary, f"shello.cli.commands.{name}", is_slash_command=False)


def _slash(name: str, module: str, summary: str) -> CommandEntry:
    """`/NAME`, which is `NAME_command` in shello/repl/commands/MODULE.py."""
    path = f"shello.repl.commands.{module}"
    return CommandEntry(name, summary, path, f"{name}_command", is_subcommand=False)


SEVERAL_MODELS = "With several models"
SECTIONS = {
    "Set up": (
        _subcommand("setup", "Connect a model, or a source"),
        _subcommand("config", "Show or change the settings"),
        _subcommand("doctor", "Check that everything works"),
        _subcommand("completion", "Print the script for Tab completion"),
    ),
    "Look at output": (
        _both("alerts", "List what is firing, and start on one"),
        _both("triage", "Rank the suspects of an incident"),
        _both("changes", "List what changed, in time order"),
        _subcommand("digest", "Print what a model would get for an output"),
        _subcommand("run", "Run a command, and print its digest"),
        _both("show", "Read a cached output"),
        _both("errors", "List an output's distinct errors"),
        _both("diff", "Show what changed between two outputs"),
        _both("query", "Run SQL over log records"),
        _both("source", "Query metrics, logs or traces"),
        _slash("on", "on", "Work on a host or in a pod, or come back"),
        _both("each", "Run a command on many hosts or pods, and compare"),
    ),
    "The conversation": (
        _slash("new", "conversations", "Start a new conversation"),
        _slash("resume", "conversations", "Go back to a stored conversation"),
        _slash("compact", "conversations", "Summarise the older turns"),
        _slash("context", "conversations", "Show what the next request would send"),
        _slash("cost", "conversations", "Show tokens used, and what digests saved"),
        _slash("report", "report", "Write an incident report"),
        _slash("web", "web", "Show the incident as a live page"),
        _slash("share", "share", "Post the current findings to your channels"),
        _subcommand("sessions", "List, search and delete conversations"),
        _subcommand("report", "Write a conversation up as an incident report"),
        _subcommand("web", "Show a conversation as a live page"),
        _subcommand("cost", "Show the tokens used, and what digests saved"),
    ),
    "Models": (
        _slash("switch", "models", "Change provider, keeping the history"),
        _slash("model", "models", "Change model, keeping the history"),
    ),
    SEVERAL_MODELS: (
        _slash("effort", "roles", "Set how readily the leader steps in"),
        _slash("route", "roles", "Show which model answers, and why"),
        _slash("review", "roles", "Have another model check the diagnosis"),
        _slash("council", "roles", "Have several models debate, then decide"),
    ),
    "What the model may do": (
        _slash("mode", "mode", "Choose what runs without asking"),
        _slash("tools", "tools", "List the model's tools, or hide one"),
        _slash("mcp", "mcp", "List or change the MCP servers"),
        _slash("undo", "edits", "Reverse the model's last edit"),
        _subcommand("check", "Say whether a command would need approval"),
        _subcommand("route", "Say whether a line goes to the shell or the model"),
        _subcommand("mcp", "Serve Shello's tools to other agents"),
    ),
    "Jobs (a final & runs one in the background)": (
        _slash("plan", "jobs", "Investigate read-only, and write steps"),
        _slash("execute", "jobs", "Run the plan's steps through the gate"),
        _slash("verify", "jobs", "Run what failed again, or the tests"),
        _slash("goal", "jobs", "Work until a check passes"),
        _slash("watch", "jobs", "Wake the model when something changes"),
        _slash("schedule", "jobs", "Run a check or a question later, or repeatedly"),
        _slash("jobs", "jobs", "Manage background jobs"),
        _both("notify", "List or test the channels that jobs post to"),
    ),
    "Notes": (
        _slash("notes", "notes", "List runbooks, skills and lessons"),
        _slash("remember", "notes", "Save this incident's lesson, or a runbook"),
    ),
    "Shello": (
        _slash("help", "general", "List these commands"),
        _slash("quit", "general", "Leave (or Ctrl-D)"),
    ),
}
_ENTRIES = [entry for section in SECTIONS.values() for entry in section]
SUBCOMMANDS = {entry.name: entry for entry in _ENTRIES if entry.is_subcommand}
SLASH_COMMANDS = {f"/{entry.name}": entry for entry in _ENTRIES if entry.is_slash_command}
# /help explains these, and only names the rest. It must fit one screen of 80x24.
EVERYDAY = "triage errors show diff query each watch web report new resume switch quit"


def slash_sections() -> dict[str, list[CommandEntry]]:
    """Returns the slash commands by section, as /help and the manual list them."""
    return {
        title: entries
        for title, section in SECTIONS.items()
        if (entries := [entry for entry in section if entry.is_slash_command])
    }
