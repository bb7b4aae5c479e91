"""Writes the list of commands from the code: python -m docs.generate"""

from pathlib import Path

from shello.commands.registry import SECTIONS, CommandEntry

PAGE = Path(__file__).with_name("commands.md")
INTRO = """\
# Commands

Type `/NAME` at Shello's prompt, and `shello NAME` in any shell. `/help NAME` and
`shello NAME --help` give a command's options, with examples. `/help` fits one screen, and
`/help all` lists everything.

`shello` alone opens the prompt. It takes `--resume`, `--model`, `--yolo` and [`-p`](ci.md).

<!-- Written by `python -m docs.generate`. -->
"""


def commands_page() -> str:
    sections = (
        f"\n## {title}\n\n" + "".join(map(_line, entries)) for title, entries in SECTIONS.items()
    )
    return INTRO + "".join(sections)


def _line(entry: CommandEntry) -> str:
    forms = [f"`/{entry.name}`"] if entry.is_slash_command else []
    forms += [f"`shello {entry.name}`"] if entry.is_subcommand else []
    return f"- {', '.join(forms)}: {entry.summary}.\n"


if __name__ == "__main__":
    PAGE.write_text(commands_page(), "utf-8")
