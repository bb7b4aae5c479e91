"""Starts the child that runs a jq filter, and holds it to limits of time and memory."""

import contextlib
import json
import threading
from collections.abc import Generator, Iterable
from typing import IO, NamedTuple

from truncation.cache import CacheError
from truncation.child_process import LimitWatcher, start_child, stop_child
from truncation.lookup.ranges import QueryError
from truncation.text.lines import LineBlock

_BASE_SECONDS = 5  # of processor time
_BYTES_PER_SECOND = 2_000_000
_BASE_MEMORY = 500_000_000
_MEMORY_PER_BYTE = 25
_MAX_MEMORY = 3_000_000_000


class JqResult(NamedTuple):
    line: int  # of the JSON line that gave it; 0 for a document of many lines
    text: bytes


def run_jq(
    source: str, blocks: Iterable[LineBlock], size: int, notes: list[str]
) -> Generator[JqResult, None, None]:
    """Yields one line of JSON for each result. Closing the generator stops the child."""
    seconds = _BASE_SECONDS + size // _BYTES_PER_SECOND
    memory = min(_MAX_MEMORY, _BASE_MEMORY + size * _MEMORY_PER_BYTE)
    request = {"filter": source, "seconds": seconds + _BASE_SECONDS}
    failures: list[Exception] = []
    try:
        child = start_child("jq")
    except OSError as error:
        raise QueryError(f"jq could not be started: {error.strerror}.") from error
    assert child.stdin and child.stdout
    sender = threading.Thread(target=_send, args=(child.stdin, request, blocks, failures))
    with contextlib.closing(LimitWatcher(child, seconds, memory)) as watcher:
        try:
            sender.start()
            yield from _receive(child.stdout, notes, failures)
            child.wait()
        finally:
            child.kill()
            if sender.is_alive():
                sender.join()
            stop_child(child)
    if failures:
        raise failures[0]
    if watcher.exceeded:
        raise QueryError(
            f"jq was stopped at its limit of {watcher.exceeded}. Try a simpler filter."
        )
    if child.returncode:
        raise QueryError("jq crashed on this filter. Try a simpler one, or grep.")


def _send(
    pipe: IO[bytes], request: object, blocks: Iterable[LineBlock], failures: list[Exception]
) -> None:
    with contextlib.suppress(OSError), pipe:  # the child may end first
        pipe.write(json.dumps(request).encode() + b"\n")
        open_line = 0
        try:
            for line, text in blocks:
                if line != open_line:
                    pipe.write(b"\n" * bool(open_line) + b"\0%d\n" % line)
                pipe.write(text)
                open_line = 0 if text.endswith(b"\n") else line
        except CacheError as error:
            failures.append(error)


def _receive(pipe: IO[bytes], notes: list[str], failures: list[Exception]) -> Iterable[JqResult]:
    for message in pipe:
        if not message.endswith(b"\n"):
            return  # it was stopped part-way through
        tag, _, text = message[:-1].partition(b" ")
        if tag == b"!":
            failures.append(QueryError(text.decode(errors="replace")))
        elif tag == b"#":
            notes.append(text.decode(errors="replace"))
        else:
            yield JqResult(int(tag), text)
