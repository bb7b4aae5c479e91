"""Draws the digest of a triage."""

import re
from collections.abc import Iterator

from rich.text import Text

from shello.ui.screen import Screen, plain

_CITATION = r"\[[^\[\]]+:\d+\]"
_TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ"
_COMMAND = "   Next: "
# Each is matched at the start of a line, which is Shello's own, so no text of a log takes a style.
_STYLES = {
    r"(1\. \S+) ": "bold red",
    r"([2-9]\. \S+) ": "bold yellow",
    r"\d\. \S+ (\([^()]*\)):": "dim",
    rf"   ({_CITATION})": "cyan",
    r"   (Just before:)": "magenta",
    r"   (Explains the trouble of:|Next:)": "bold",
    rf"   (?:Just before: )?({_TIME})": "dim",
    rf"   (?:Just before: )?{_TIME} .*({_CITATION})$": "cyan",
    r"((?:Triage of|Changes in|What changed).*)": "bold",
    r"((?:Nothing stands out|No change was found)\.)": "green",
    r"(Nothing could be looked at\.|Not looked at:)": "yellow",
    r"((?:Looked at:|\[\d).*)": "dim",
}
_HANGING_INDENT = 5


def draw_triage(screen: Screen, digest: str) -> None:
    """Draws it in colour, wrapped between words. A command stays whole, to be copied."""
    for line in digest.removesuffix("\n").split("\n"):
        text = plain(line)
        for pattern, style in _STYLES.items():
            if found := re.match(pattern, text.plain):
                text.stylize(style, *found.span(1))
        is_wrapped = screen.console.is_terminal and not line.startswith(_COMMAND)
        for row in _wrapped(screen, text) if is_wrapped else [text]:
            screen.console.print(row, soft_wrap=True)


def _wrapped(screen: Screen, text: Text) -> Iterator[Text]:
    indent = _HANGING_INDENT if text.plain.startswith(" ") else len("1. ")
    width = max(screen.console.width, 2 * _HANGING_INDENT)
    first = text.wrap(screen.console, width)[0]
    rest = text[len(first.plain) :]
    first.rstrip()
    yield first
    if rest := rest[len(rest.plain) - len(rest.plain.lstrip()) :]:
        for row in rest.wrap(screen.console, width - indent):
            row.rstrip()
            yield Text(" " * indent) + row
