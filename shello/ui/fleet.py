"""Draws the progress and the digest of a command on many targets."""

from rich.console import RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from shello.agent.progress import FleetProgress
from shello.conversation.events import CommandFinished
from shello.text import clip
from shello.ui.screen import Screen, plain

BAR_WIDTH = 24
MAX_NAMED_TARGETS = 3
HEADINGS = {
    r"\A.*": "bold",
    r"(?m)^Container \S+: .*": "bold",
    r"(?m)^(Alike|Identical) \(.*?:": "green",
    r"(?m)^(Different|Also different|With an occasional error).*?:": "yellow",
    r"(?m)^(Did not answer|Nor did).*?:": "red",
    r"\[cmd_\d+:\d+\]": "cyan",
}


class FleetProgressBar:
    """An animation of how many targets have answered, and which are awaited."""

    def __init__(self, screen: Screen):
        self._screen = screen
        self._latest: FleetProgress | None = None

    def show(self, advanced: FleetProgress) -> None:
        is_first, self._latest = self._latest is None, advanced
        if is_first:
            self._screen.animate(self)

    def __rich__(self) -> RenderableType:
        if not (now := self._latest):
            return ""
        words = Text(f"{now.done:,} of {now.total:,}", no_wrap=True, overflow="ellipsis")
        if now.failed:
            words.append(f" · {now.failed:,} failed", "red")
        if 0 < len(now.running) <= MAX_NAMED_TARGETS:
            words.append(plain(f" · waiting for {clip(', '.join(now.running), 60)}", "dim"))
        words.append(f" · {'Ctrl-C stops all' if now.done < now.total else now.next_step}", "dim")
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(now.total, now.done, BAR_WIDTH, complete_style="cyan"), words)
        return row


def draw_comparison(screen: Screen, finished: CommandFinished) -> None:
    text = plain(finished.evidence.text)
    for pattern, style in HEADINGS.items():
        text.highlight_regex(pattern, style)
    screen.console.print(text, soft_wrap=True)
    screen.note(f"\n{finished.note}\n")
