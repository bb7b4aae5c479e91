"""Caches, masks and digests command output, by joining `truncation` to `trust`."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import truncation
from shello.interrupts import defer_signals
from shello.paths import cache_dir, private_dir, private_opener
from shello.settings import Settings
from truncation import CachedOutput, Digest, Digester, OutputCache, Policy
from truncation.cache import CacheWriter, MaskRecorder
from truncation.records.log_format import LogFormat
from truncation.text.newlines import normalise_newlines
from trust import Masker

KEY_BYTES = 32
MAX_LINE_CHARS = 1000
STOPPED = "the command was stopped before it ended"


def open_cache(settings: Settings) -> OutputCache:
    return OutputCache(cache_dir(), settings.cache_limit)


def open_masker(settings: Settings) -> Masker:
    return Masker(_mask_key(), os.environ, settings.secrets(), settings.secret_variables())


def open_outputs(conversation: str, settings: Settings) -> "Outputs":
    return Outputs(
        conversation,
        open_cache(settings),
        open_masker(settings),
        settings.digest_policy(),
        settings.log_formats(),
    )


def _mask_key() -> bytes:
    """Returns this user's key, which keeps a mask's tag from being matched against guesses."""
    fresh = os.urandom(KEY_BYTES)
    try:
        with open(private_dir() / "mask.key", "a+b", opener=private_opener) as file:
            if file.tell() < KEY_BYTES:
                file.write(fresh)
            file.seek(0)  # of two first runs at once, both take the key that landed first
            return file.read(KEY_BYTES)
    except OSError:
        return fresh  # tags then hold for this run only


class Baseline(NamedTuple):
    """The output of a good run, and what printed it, where the mask needs to know."""

    chunks: Iterable[bytes]
    command: str = ""


class Outputs:
    """Writes and reads the outputs of one conversation."""

    def __init__(
        self,
        conversation: str,
        cache: OutputCache,
        masker: Masker,
        policy: Policy,
        formats: Sequence[LogFormat] = (),
    ):
        self.conversation = conversation
        self.cache = cache
        self.masker = masker
        self.policy = policy
        self.formats = formats

    def capture(
        self,
        command: str,
        *,
        cwd: str = "",
        budget: int | None = None,
        baseline: Baseline | None = None,
    ) -> "Capture":
        """Starts an output that is cached and digested."""
        writer = self.writer(command)
        redactor = MaskRecorder(self.masker.stream(command, cwd), writer.masks)
        return Capture(writer, self.digester(command, redactor, budget, baseline), self.masker)

    def writer(self, command: str) -> CacheWriter:
        """Starts an output that is only cached."""
        return self.cache.writer(self.conversation, command)

    def digester(
        self,
        command: str,
        redactor: "truncation.Redactor",
        budget: int | None = None,
        baseline: Baseline | None = None,
    ) -> Digester:
        return Digester(
            self.masker.mask(command),
            policy=self.policy,
            budget=budget,
            redactor=redactor,
            baseline=baseline.chunks if baseline else None,
            baseline_redactor=self.masker.stream(baseline.command or command) if baseline else None,
            formats=self.formats,
            parallel=(os.cpu_count() or 1) > 1,
        )

    def open(self, cache_id: str) -> CachedOutput:
        return self.cache.open(self.conversation, cache_id)

    def look_up(self, output: CachedOutput, budget: int, **query: str) -> "truncation.Excerpt":
        """Returns an excerpt for a model. The filters see only masked text."""
        redactor = partial(self.masker.stream, output.command)
        return truncation.look_up(
            output, budget=budget, redactor=redactor, formats=self.formats, **query
        )

    def masked_lines(self, cache_id: str, first: int, last: int) -> tuple[str, ...]:
        """Returns lines masked and cut to a readable length; none, if they are no longer cached."""
        return self._lines(cache_id, first, last, masked=True)

    def unmasked_lines(self, cache_id: str, numbers: Iterable[int]) -> dict[int, str]:
        """Returns lines by number, unmasked, for the user's own screen."""
        return {n: line for n in numbers for line in self._lines(cache_id, n, n, masked=False)}

    def unmasked_selection(
        self, cache_id: str, query: dict[str, str], max_bytes: int, note: Callable[[str], object]
    ) -> bytes:
        """Returns the start of what /show would print, as plain text. Nothing, for a bad query."""
        text = b""
        with contextlib.suppress(truncation.CacheError, truncation.QueryError):
            output = self.open(cache_id)
            chunks = truncation.read_selection(output, **query, formats=self.formats, note=note)
            for chunk in truncation.clean_stream(normalise_newlines(chunks)):
                if len(text := text + chunk) >= max_bytes:
                    break
        return text[:max_bytes]

    def unmasked_outline(self, cache_id: str, budget: int) -> str:
        """Returns the outline of a JSON output for the user's own screen, or "" if it has none."""
        from truncation.structured import outline_of_json

        try:
            return outline_of_json(truncation.clean_stream(self.open(cache_id).chunks()), budget)
        except truncation.CacheError:
            return ""

    def _lines(self, cache_id: str, first: int, last: int, *, masked: bool) -> tuple[str, ...]:
        try:
            output = self.open(cache_id)
            excerpt = truncation.look_up(
                output,
                lines=f"{first}-{last}",
                budget=MAX_LINE_CHARS * (last - first + 1),
                redactor=partial(self.masker.stream, output.command) if masked else None,
            )
        except (truncation.CacheError, truncation.QueryError):
            return ()
        return tuple(re.findall(r"(?m)^\d+: (.*)", excerpt.text))

    def ids(self) -> list[str]:
        return self.cache.ids(self.conversation)


class Capture:
    """Caches and digests one output, as it arrives."""

    def __init__(self, writer: CacheWriter, digester: Digester, masker: Masker):
        self._writer = writer
        self._digester = digester
        self._masker = masker
        self.id = self._writer.id

    @property
    def problem(self) -> str:
        """What the cache could not keep, if anything."""
        return self._writer.problem

    @defer_signals
    def write(self, data: bytes) -> None:
        self._writer.write(data)
        self._digester.feed(data)

    def finish(
        self, exit_code: int | None, *, hint: str, reserve: int, partial: str, numbered: bool
    ) -> Digest:
        partial = self._masker.mask(partial)
        self._writer.close(partial)
        return self._digester.finish(
            exit_code,
            cache_id=self.id,
            hint=self.problem or hint,
            reserve=reserve,
            partial=partial,
            numbered=numbered,
        )
