"""Writes the command reference from the code: python -m docs.generate"""

from collections.abc import Iterator
from pathlib import Path

import click

from shello.cli.root import shello
from shello.repl.commands import SECTIONS

PAGE = Path(__file__).with_name("commands.md")


def commands_page() -> str:
    intro = "# Commands\n\nThis page is generated from the code by `python -m docs.generate`."
    root = click.Context(shello, info_name="shello", terminal_width=96)
    parts = [intro, "## In the REPL", *_slash_tables(), "## On the command line", *_help(root)]
    return "\n\n".join(parts) + "\n"


def _slash_tables() -> Iterator[str]:
    for title, section in SECTIONS.items():
        rows = [f"| {title} | |", "|---|---|"]
        for name, slash in section.items():
            usage = f"{name} {slash.arguments}".strip().replace("|", "\\|")
            rows.append(f"| `{usage}` | {slash.summary} |")
        yield "\n".join(rows)


def _help(context: click.Context) -> Iterator[str]:
    yield f"### {context.command_path}\n\n```\n{context.get_help()}\n```"
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            if command and not command.hidden:
                yield from _help(click.Context(command, context, name))


if __name__ == "__main__":
    PAGE.write_text(commands_page(), "utf-8")
