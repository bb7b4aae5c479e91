"""Draws commands and their output, in a few lines however long that is."""

import re
import shlex
import time
from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.text import Text

import truncation
from shello.agent.progress import Digested
from shello.conversation.events import Citation
from shello.environment import user_at_host
from shello.outputs import Outputs
from shello.paths import abbreviate_home
from shello.text import clip, counted, visible
from shello.ui.screen import Screen, cropped, plain
from truncation import Digest

LIVE_LINES = 6
MAX_WHOLE_LINES = 15
MAX_WHOLE_BYTES = MAX_WHOLE_LINES * 160
MAX_TAIL_BYTES = 16_384
MAX_QUESTION_CHARS = 2000
MAX_LOOKUP_LINES = 500
MAX_LOOKUP_BYTES = 100_000
MAX_RANKED_BYTES = 256_000
READ_FROM_THE_END = ("log", "test", "build", "install")
RULE_WIDTH = 59
STRATEGIES = {
    "first_only": "FIRST_ONLY",
    "last_only": "LAST_ONLY",
    "first_last": "FIRST_LAST (20% first + 80% last)",
}


class OutputTail:
    """The end of a running command's output."""

    def __init__(self) -> None:
        self._bytes = b""
        self._began = time.monotonic()

    def add(self, data: bytes) -> None:
        self._bytes = (self._bytes + data[-MAX_TAIL_BYTES:])[-MAX_TAIL_BYTES:]

    def last(self, count: int) -> list[str]:
        text = self._bytes.decode(errors="replace").rstrip("\r\n")
        lines = text.split("\n")[-count:] if text else []
        return [line.rstrip("\r").rpartition("\r")[2] for line in lines]

    def __rich__(self) -> RenderableType:
        seconds = int(time.monotonic() - self._began)
        status = [plain(f"running for {seconds} s · Ctrl-C stops it", "cyan")] if seconds else []
        return Group(*(cropped(line, "dim") for line in self.last(LIVE_LINES)), *status)


def draw_question(screen: Screen, text: str) -> None:
    screen.draw(Text.assemble("❯ ", plain(clip(text, MAX_QUESTION_CHARS), "bold")))


def draw_command(screen: Screen, command: str, cwd: str) -> None:
    """Draws a command under where it ran. On another host, `cwd` starts with that host's name."""
    who, path = (f"💻 {user_at_host()}", "green"), abbreviate_home(cwd)
    if remote := re.fullmatch(r"(?s)([^/].*?):(/.*|)", cwd):
        who, path = (f"💻 {remote[1]}", "bold yellow"), remote[2]
    location = (visible(who[0]), who[1]), "]─[", (visible(path), "blue")
    screen.console.print(Text.assemble("┌─[", *location, "]"), no_wrap=True, overflow="ellipsis")
    screen.console.print(Text.assemble("└─$ ", (visible(command), "bold")), soft_wrap=True)


def draw_folded(screen: Screen, tail: OutputTail, end: Digested, outputs: Outputs) -> None:
    """Draws a short output whole. Of a long one: its key lines, or else a log's end or a start."""
    digest, cache_id = end.digest, end.finished.cache_id
    if digest.total_lines <= MAX_WHOLE_LINES and digest.total_bytes <= MAX_WHOLE_BYTES:
        for line in tail.last(MAX_WHOLE_LINES):
            screen.say(line)
    elif key_lines := outputs.unmasked_lines(cache_id, _key_lines(end, outputs)):
        draw_numbered(screen, key_lines.items())
    else:
        starts = end.finished.passed and digest.kind not in READ_FROM_THE_END
        head = outputs.unmasked_lines(cache_id, range(1, LIVE_LINES + 1)) if starts else {}
        for line in head.values() or tail.last(LIVE_LINES):
            screen.draw(cropped(line))


def _key_lines(end: Digested, outputs: Outputs) -> tuple[int, ...]:
    """A digest's key lines explain a failure, or a log that was cut. Others are ranked here."""
    digest = end.digest
    is_explained = digest.key_lines and (end.finished.failed or digest.kind in READ_FROM_THE_END)
    if is_explained or digest.total_bytes > MAX_RANKED_BYTES or digest.kind == "search":
        return digest.key_lines
    text = outputs.unmasked_selection(end.finished.cache_id, {}, MAX_RANKED_BYTES, lambda _: None)
    return truncation.alarming_lines(text, outputs.formats)


def draw_lookup(screen: Screen, outputs: Outputs, cache_id: str, query: dict[str, str]) -> None:
    """Prints what a model looks up as /show would, up to a limit, since the model chose it."""
    text = outputs.unmasked_selection(cache_id, query, MAX_LOOKUP_BYTES + 1, screen.warn)
    lines = text[:MAX_LOOKUP_BYTES].decode(errors="replace").removesuffix("\n").split("\n")
    screen.say("\n".join(lines[:MAX_LOOKUP_LINES]))
    if len(text) > MAX_LOOKUP_BYTES or len(lines) > MAX_LOOKUP_LINES:
        options = (word for name, value in query.items() for word in (f"--{name}", value))
        screen.warn(f"There is more: {visible(shlex.join(['/show', cache_id, *options]))}")
    screen.say()


def draw_numbered(screen: Screen, lines: Iterable[tuple[int, str]]) -> None:
    numbered = list(lines)
    width = max((len(str(number)) for number, _ in numbered), default=0)
    for number, line in numbered:
        text = Text.assemble((f"{number:>{width}} │ ", "dim"), plain(line))
        screen.console.print(text, soft_wrap=True)


def draw_summary_line(screen: Screen, digest: Digest, cache_id: str) -> None:
    lines = counted(digest.total_lines, "line")
    screen.note(f"📊 {lines}, cached as {cache_id} · /errors and /show read it")


def draw_summary_box(screen: Screen, digest: Digest, cache_id: str) -> None:
    """Draws the box that says how much of an output the digest kept, and its cache id."""
    rule = "─" * min(RULE_WIDTH, screen.console.width)
    shown_lines = sum(last - first + 1 for first, last in digest.shown)
    total = f"{counted(digest.total_bytes, 'char')} ({counted(digest.total_lines, 'line')})"
    shown = f"{counted(len(digest.text), 'char')} ({counted(shown_lines, 'line')})"
    screen.note(rule)
    screen.say("📊 OUTPUT SUMMARY", "bold")
    sizes = f"Total: {total} | Shown: {shown}"
    is_narrow = screen.console.is_terminal and len(sizes) > screen.console.width
    screen.say(sizes.replace(" | ", "\n") if is_narrow else sizes)
    strategy = STRATEGIES.get(digest.strategy, digest.strategy)
    screen.tell(f"Strategy: {strategy}, errors kept")
    if digest.progress_lines_saved:
        saved = counted(digest.progress_lines_saved, "line")
        screen.tell(f"Optimizations: Progress bars compressed (saved {saved})")
    screen.say(f"💾 Cache ID: {cache_id}")
    screen.note(f"💡 /show {cache_id} --lines -100 prints the last 100 lines")
    screen.note(rule)


def draw_citations(screen: Screen, citations: Iterable[Citation]) -> None:
    screen.say()
    for citation in citations:
        if citation.doubt:
            screen.warn(f"{citation} unverified: {citation.doubt}")
        else:
            screen.say(str(citation), "cyan")
            draw_numbered(screen, enumerate(citation.lines, citation.first))
            if not citation.lines:
                screen.note("The model was shown this. Its text is not kept.")
