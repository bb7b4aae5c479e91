"""Answers the viewer's requests for the masked lines of an output."""

import os
import threading
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from cachetools import LRUCache
from msgspec import Meta, Struct
from msgspec.structs import replace

from shello.conversation import Store, commands_in
from shello.conversation.commands import RunningCommand
from shello.conversation.events import CommandFinished, CommandStarted
from shello.errors import ShelloError
from shello.outputs import Outputs
from shello.text import one_line, printable
from truncation import CachedOutput
from truncation.lookup.derived import as_records
from truncation.lookup.grep import GrepPattern
from truncation.lookup.paging import OutputPager, PageLine

MAX_OPEN_OUTPUTS = 4
_Number = Annotated[int, Meta(ge=0, le=1 << 53)]


class LinesRequest(Struct):
    """Which lines are wanted. `since` and `until` are Unix seconds."""

    start: _Number = 1
    backward: bool = False
    find: Annotated[str, Meta(max_length=500)] = ""
    regex: bool = False
    since: _Number | None = None
    until: _Number | None = None

    def window(self) -> tuple[int, int] | None:
        return None if self.since is None or self.until is None else (self.since, self.until)

    def pattern(self) -> GrepPattern | None:
        if not self.find:
            return None
        return GrepPattern(self.find if self.regex else _any_case(self.find))


class LinesReply(Struct):
    """Some lines, and the `start` to ask for next, if there may be more."""

    command: str
    total: int
    running: bool
    note: str
    lines: Sequence[PageLine] = ()
    resume: int | None = None
    times_read: float | None = None  # the share so far, while a window cannot be found yet


class OutputViewer:
    """Keeps the outputs that were read last open, as reading their times takes a while."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._open: LRUCache[object, _OpenOutput] = LRUCache(MAX_OPEN_OUTPUTS)
        self._lock = threading.Lock()

    def lines(self, outputs: Outputs, cache_id: str, wanted: LinesRequest) -> LinesReply:
        """Raises ShelloError, CacheError or QueryError, with the reason to show."""
        command = self._shown_command(outputs.conversation, cache_id)
        output, pattern = outputs.open(cache_id), wanted.pattern()
        if output.is_binary:
            raise ShelloError(f"{cache_id} is not text.")
        window = wanted.window()
        key = output.key, output.total_bytes, output.complete, bool(window)
        with self._lock:
            opened = self._open.setdefault(key, _OpenOutput(output, outputs, bool(window)))
        with opened.lock:
            pager = opened.pager()
            reply = LinesReply(
                command=printable(one_line(outputs.masker.mask(command), 500)),
                total=pager.output.total_lines,
                running=output.running,
                note=printable(outputs.masker.mask(pager.caveat)),
            )
            if window and (share := pager.read_more_times()) is not None:
                return replace(reply, resume=wanted.start, times_read=share)
            within = pager.lines_between(*window) if window else None
            if window and within is None:
                reply.note += " No line has a time, so the window does not apply."
            page = pager.page(
                wanted.start, backward=wanted.backward, within=within, pattern=pattern
            )
        lines = [PageLine(number, list(map(printable, parts))) for number, parts in page.lines]
        return replace(reply, lines=lines, resume=page.resume)

    def _shown_command(self, conversation: str, cache_id: str) -> str:
        """Returns an output's command, or refuses an output that cannot be shown safely."""
        open_since = self._store.open_since(conversation)
        events = self._store.events(conversation, CommandStarted, CommandFinished)
        if not (record := commands_in(events, open_since).get(cache_id)):
            raise ShelloError(f"There is no {cache_id} in this conversation.")
        if record.started.reads_credentials:
            raise ShelloError(f"{cache_id} is withheld: its command read credentials.")
        # Until it ends its masks are not stored, and only its own Shello knows what was exported.
        if isinstance(record, RunningCommand):
            if self._store.owner(conversation) != os.getpid():
                raise StillRunning(f"{cache_id} is still running. Its lines show when it ends.")
        elif not record.finished:
            raise ShelloError(
                f"{cache_id} is withheld: Shello was killed before it had masked all of it. "
                f"`shello show {cache_id} --conversation {conversation}` reads it."
            )
        return record.started.command


class StillRunning(ShelloError):
    """An output can be shown once its command has ended."""


class _OpenOutput:
    """An output's pager, which one thread uses at a time."""

    def __init__(self, output: CachedOutput, outputs: Outputs, by_record: bool) -> None:
        self.lock = threading.Lock()
        self._output = output
        self._outputs = outputs
        self._by_record = by_record
        self._pager: OutputPager | None = None

    def pager(self) -> OutputPager:
        if not self._pager:
            redactor = partial(self._outputs.masker.stream, self._output.command)
            records = as_records(self._output, redactor, always=self._by_record)
            self._pager = OutputPager(records, redactor, self._outputs.formats)
        return self._pager


def _any_case(text: str) -> str:
    """Returns a pattern for exactly this text, in either case."""
    return "(?i)" + "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)
