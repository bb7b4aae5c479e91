"""`Screen`, through which messages, tables and animations reach the terminal."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from textwrap import TextWrapper

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from shello.interrupts import defer_signals
from shello.text import printable

BRACKETED_PASTE_ON, BRACKETED_PASTE_OFF = "\x1b[?2004h", "\x1b[?2004l"


class Screen:
    """Prints text with its control characters removed, and keeps one animation below it."""

    def __init__(self, *, stderr: bool = False):
        self.console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
        self._live: Live | None = None
        self._footer: RenderableType | None = None

    @property
    def is_live(self) -> bool:
        """Whether what is drawn can be drawn over."""
        return self.console.is_terminal and not self.console.is_dumb_terminal

    @property
    def is_piped_stdout(self) -> bool:
        """Whether a program may be reading what is drawn."""
        return not (self.console.stderr or self.console.file.isatty())

    @property
    def is_animating(self) -> bool:
        return self._live is not None

    @property
    def takes_typing(self) -> bool:
        return self._footer is not None

    @contextlib.contextmanager
    def with_footer(self, typing: RenderableType) -> Iterator[None]:
        """Draws the user's typing under each animation of the block, and ends the last one."""
        self.stop_animation()
        outer, self._footer = self._footer, typing
        try:
            yield
        finally:
            try:
                self.stop_animation()
            finally:
                self._footer = outer

    def draw(self, renderable: RenderableType) -> None:
        self.console.print(renderable)

    @defer_signals
    def animate(self, renderable: RenderableType | None) -> None:
        """Keeps redrawing `renderable` below all else, until the next one or `stop_animation`."""
        self.stop_animation()
        if self.is_live:
            self._live = Live(
                Group(*(part for part in (renderable, self._footer) if part is not None)),
                console=self.console,
                auto_refresh=renderable
                is not None,  # a dialog's text must hold still, to be copied
                refresh_per_second=12,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
            self._set_paste_mode(BRACKETED_PASTE_ON)
            if self.console.stderr:  # `shello -p` can be suspended, with no chance to show it
                self.console.show_cursor()

    @defer_signals
    def stop_animation(self) -> None:
        live, self._live = self._live, None
        if live:
            live.update("")
            live.stop()
            self._set_paste_mode(BRACKETED_PASTE_OFF)

    def refresh(self) -> None:
        """Redraws the animation now. Any thread may call this."""
        if live := self._live:
            live.refresh()

    def say(self, text: str = "", style: str = "") -> None:
        """Prints text as it is. The terminal wraps long lines, so they can be copied whole."""
        self.console.print(plain(text, style), soft_wrap=True)

    def tell(self, text: str, style: str = "") -> None:
        """Prints Shello's own sentences, wrapped between words. A long path stays whole."""
        if self.console.is_terminal:
            width = max(self.console.width - 1, 1)  # a symbol may take two columns
            wrapper = TextWrapper(width, break_long_words=False, break_on_hyphens=False)
            text = "\n".join(map(wrapper.fill, printable(text).split("\n")))
        self.say(text, style)

    def note(self, text: str) -> None:
        self.tell(text, "dim")

    def done(self, text: str) -> None:
        self.tell(f"✓ {text}", "green")

    def warn(self, text: str) -> None:
        self.tell(text, "yellow")

    def error(self, text: str) -> None:
        self.tell(f"✗ {text}", "red")

    def menu(self, meanings: Mapping[str, str], current: str) -> None:
        """Prints choices with their meanings, and ticks the current one."""
        marks = {name: "✓" if name == current else " " for name in meanings}
        self.table(("", ""), ((f"[{marks[name]}] {name}", text) for name, text in meanings.items()))

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[str]],
        *,
        numeric_columns: range = range(0),
    ) -> None:
        """Prints a table, with `numeric_columns` aligned to the right."""
        table = Table(box=None, pad_edge=False, show_header=any(header), header_style="bold")
        for index, title in enumerate(header):
            table.add_column(
                title, justify="right" if index in numeric_columns else "left", overflow="fold"
            )
        for row in rows:
            table.add_row(*map(plain, row))
        self.draw(table)

    def _set_paste_mode(self, sequence: str) -> None:
        """Has the terminal mark a paste, or its newlines would be taken for Enter."""
        if self.takes_typing and not self.console.legacy_windows:
            print(sequence, end="", file=self.console.file, flush=True)


def plain(text: str, style: str = "") -> Text:
    """Returns rich text that holds no markup and no control characters."""
    return Text(printable(text), style=style)


def cropped(line: str, style: str = "") -> Text:
    """Returns plain text that takes one row of the screen."""
    text = plain(line[:1000], style)
    text.no_wrap, text.overflow = True, "ellipsis"
    return text
