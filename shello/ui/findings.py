"""Draws what Shello found in an output by itself: its findings, and the outline of long JSON."""

from rich.table import Table
from rich.text import Text

from shello.conversation.events import CommandFinished
from shello.outputs import Outputs
from shello.ui.screen import Screen, cropped, plain

MAX_FINDINGS_DRAWN = 3
MAX_OUTLINE_CHARS = 1500


def draw_findings(screen: Screen, finished: CommandFinished) -> None:
    """Draws the strongest findings, each with the citation of its line."""
    if not finished.findings or screen.is_piped_stdout:
        return
    rows = Table.grid(padding=(0, 1))
    rows.add_column(style="yellow")
    rows.add_column(overflow="fold")
    for finding in finished.findings[:MAX_FINDINGS_DRAWN]:
        citation = (str(finished.citation_of(finding)), "cyan")
        rows.add_row("▸", Text.assemble(plain(finding.text), " ", citation))
    screen.draw(rows)


def draw_outline(screen: Screen, outputs: Outputs, cache_id: str) -> None:
    """Draws the outline of a JSON output, in about a third of the screen."""
    columns, rows = screen.console.size
    budget = min(columns * rows // 3, MAX_OUTLINE_CHARS)
    if screen.is_piped_stdout or not (outline := outputs.unmasked_outline(cache_id, budget)):
        return
    for line in outline.split("\n"):
        if line.endswith(":") or line.startswith("["):
            screen.note(line)
        elif line.startswith(" ") or " = " in line:  # a value stands at the end, and must be seen
            screen.tell(line)
        else:
            screen.draw(cropped(line))
    screen.note(f"/show {cache_id} --jq PATH prints a part")
