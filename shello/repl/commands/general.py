"""/help and /quit."""

import click
from rich.text import Text

from shello.commands.declaration import declare
from shello.commands.registry import (
    EVERYDAY,
    SECTIONS,
    SEVERAL_MODELS,
    SLASH_COMMANDS,
    CommandEntry,
    slash_sections,
)
from shello.repl.session import Session
from shello.repl.slash import slash_help
from shello.ui import Screen


def _complete_name(_: click.Context, __: click.Parameter, prefix: str) -> list[str]:
    names = ["all", *(entry.name for entry in SLASH_COMMANDS.values())]
    return [name for name in names if name.startswith(prefix)]


@declare()
@click.argument("name", metavar="[NAME|all]", required=False, shell_complete=_complete_name)
def help_command(session: Session, name: str | None) -> None:
    screen = session.screen
    if name and name != "all":
        screen.say(slash_help("/" + name.removeprefix("/"), screen.console.width))
        return
    screen.tell("Type a command or a question. ! forces the shell and ? the model.")
    screen.tell("A leading space keeps a line private. While the model works, type to steer it.")
    _list_all(screen) if name else _list_everyday(screen)


def _list_everyday(screen: Screen) -> None:
    everyday = [SLASH_COMMANDS[f"/{name}"] for name in EVERYDAY.split()]
    left_out = {*everyday, *SECTIONS[SEVERAL_MODELS], SLASH_COMMANDS["/help"]}
    _list(screen, everyday)
    others = (name for name, entry in SLASH_COMMANDS.items() if entry not in left_out)
    screen.tell(f"Also: {' '.join(others)}")
    screen.note("/help all lists every command, and /help NAME explains one.")


def _list_all(screen: Screen) -> None:
    for title, entries in slash_sections().items():
        screen.say(f"\n{title}", "bold")
        _list(screen, entries)
    screen.note("\n/help NAME shows a command's arguments.")


def _list(screen: Screen, entries: list[CommandEntry]) -> None:
    for entry in entries:
        screen.draw(Text.assemble((f"  /{entry.name:<10}", "cyan"), entry.summary))


@declare()
def quit_command(_: Session) -> None:
    raise EOFError
