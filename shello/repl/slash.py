"""Finds a slash command by its name, and runs, explains or completes it."""

from typing import TYPE_CHECKING

import click

from shello.commands.declaration import DeclaredCommand
from shello.commands.registry import SLASH_COMMANDS, CommandEntry
from shello.commands.slash_syntax import HELP_OPTIONS, listed_options, parse, takes_text, usage_line
from shello.errors import UsageError
from shello.repl.invocation import ReplInvocation
from shello.repl.session import Session

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# What other programs call them. A synonym runs; a lookalike is only pointed out.
SYNONYMS = {"/exit": "/quit", "/q": "/quit", "/h": "/help"}
LOOKALIKES = {"/clear": "/new", "/reset": "/new", "/sessions": "/resume", "/provider": "/switch"}


def run_slash_command(line: str, session: Session) -> None:
    """Parses a line that starts with a slash command, and runs it."""
    name, *rest = line.split(maxsplit=1)
    name, arguments = SYNONYMS.get(name, name), "".join(rest).strip()
    if name not in SLASH_COMMANDS and (runbook := session.runbooks().get(name[1:])):
        from shello.repl.runbooks import runbook_command

        runbook_command(session, runbook, arguments)
        return
    entry = find_slash_command(name)
    command = entry.load()
    if arguments in HELP_OPTIONS or (command.no_args_is_help and not arguments):
        session.screen.say(slash_help(name, session.screen.console.width))
        return
    try:
        with parse(command, name, arguments, _first_argument(entry, session)) as context:
            command.invoke(context)
    except click.exceptions.Exit:  # click has answered a --help among the arguments
        pass
    except click.UsageError as error:
        usage = usage_line(error.ctx or click.Context(command, info_name=name))
        raise UsageError(f"{error.format_message()}\nUse: {usage}") from error


def find_slash_command(name: str) -> CommandEntry:
    """Returns the command of that name, or raises UsageError with the nearest name."""
    if name not in SLASH_COMMANDS:
        import difflib

        close = difflib.get_close_matches(LOOKALIKES.get(name, name), SLASH_COMMANDS, n=1)
        hint = f"Did you mean {close[0]}?" if close else "/help lists them."
        raise UsageError(f"There is no command {name}. {hint}")
    return SLASH_COMMANDS[name]


def slash_help(name: str, width: int) -> str:
    """Returns a command's usage, description, options and examples."""
    entry = find_slash_command(name)
    command = entry.load()
    context = click.Context(command, info_name=name, terminal_width=width - 1)
    page = context.make_formatter()
    page.write(f"Use: {usage_line(context)}\n")
    if command.help:
        command.format_help_text(context, page)
    else:
        page.write(f"\n  {entry.summary}.\n")
    rows = [option.get_help_record(context) for option in listed_options(command)]
    if isinstance(command, click.Group):
        rows += (
            (usage_line(click.Context(verb, context, word)), verb.help or "")
            for word, verb in command.commands.items()
            if not verb.hidden
        )
    if rows:
        page.write_paragraph()
        with page.indentation():
            page.write_dl(list(filter(None, rows)))
    if isinstance(command, DeclaredCommand):
        command.format_epilog(context, page)
    return page.getvalue().rstrip()


def complete_slash_command(before: str, word: str, session: Session) -> "list[CompletionItem]":
    """Returns what may stand for `word` in a line that starts with a slash command's name."""
    from click.shell_completion import CompletionItem, ShellComplete

    name, *words = before.replace("=", " ").split()
    entry = SLASH_COMMANDS[name]
    command, settings = entry.load(), {"obj": _first_argument(entry, session)}
    items = ShellComplete(command, settings, name, "").get_completions(words, word)
    return [CompletionItem(word, type="file")] if takes_text(command) and not items else items


def _first_argument(entry: CommandEntry, session: Session) -> ReplInvocation | Session:
    return ReplInvocation(session) if entry.is_subcommand else session
