from collections.abc import Iterable, Sequence

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from shello.text import printable


class Screen:
    def __init__(self, *, stderr: bool = False):
        self.console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)

    @property
    def is_live(self) -> bool:
        """Whether what is drawn can be drawn over."""
        return self.console.is_terminal and not self.console.is_dumb_terminal

    def draw(self, renderable: RenderableType) -> None:
        self.console.print(renderable)

    def say(self, text: str = "", style: str = "") -> None:
        """The terminal wraps long lines, so that they can be copied whole."""
        self.console.print(plain(text, style), soft_wrap=True)

    def note(self, text: str) -> None:
        self.say(text, "dim")

    def done(self, text: str) -> None:
        self.say(f"✓ {text}", "green")

    def warn(self, text: str) -> None:
        self.say(text, "yellow")

    def error(self, text: str) -> None:
        self.say(f"✗ {text}", "red")

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[str]], *, figures: range = range(0)
    ) -> None:
        """`figures` are the columns that align to the right."""
        table = Table(box=None, pad_edge=False, show_header=any(header), header_style="bold")
        for place, title in enumerate(header):
            table.add_column(
                title, justify="right" if place in figures else "left", overflow="fold"
            )
        for row in rows:
            table.add_row(*map(plain, row))
        self.draw(table)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)
