"""Masks a text or a stream."""

import functools
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import TYPE_CHECKING

from trust.masking import origins, values
from trust.masking.detectors import commands
from trust.masking.detectors.exact_values import is_usable, secrets_in
from trust.masking.detectors.file_names import CREDENTIALS_READER
from trust.masking.detectors.formats import secret_kind
from trust.masking.readers import ReaderContext, reader_class
from trust.masking.rules import SecretSpan, regex
from trust.masking.scanner import SecretScanner, scanner_for
from trust.masking.syntax import splits_escape, string_quote
from trust.masking.tables import TABLE_READER

if TYPE_CHECKING:
    from hashlib import blake2s

# A stream is scanned in windows at fixed offsets, so the way it was chunked cannot matter.
LOOK_BEHIND_BYTES = 1 << 16  # held back after its scan, for rules that look back
WINDOW_BYTES = 1 << 20
LOOK_AHEAD_BYTES = 3 << 19  # the largest Kubernetes Secret fits, with the `kind` that follows it
MIN_PASTED_LENGTH = 16
MIN_NAMED_LENGTH = 10
MAX_PIECES = 10_000  # each costs 200 bytes, however short it is
_BACKSLASH = ord("\\")


class Masker:
    """Replaces secrets with masks. Safe to share between threads.

    `key` makes the tags in the masks: keep it private, and the same from run to run. The values of
    the secret variables in `environment`, and those in `known`, are masked wherever they stand.
    Variables in `secret_names` are secret whatever they are called, if their values are long.
    """

    def __init__(
        self,
        key: bytes,
        environment: Mapping[str, str] = {},
        known: Iterable[str] = (),
        secret_names: Iterable[str] = (),
    ) -> None:
        self._secret_names = tuple(secret_names)
        self._mask_for = functools.lru_cache(maxsize=256)(functools.partial(_mask_for, key))
        given = (value.strip().encode(errors="replace") for value in known)
        self._secrets = frozenset(filter(is_usable, given))
        self._learning = threading.Lock()
        self.learn(environment)

    @property
    def known_secrets(self) -> frozenset[bytes]:
        """Those that are masked by their values. Text that was masked with fewer may show some."""
        return self._secrets

    def learn(self, environment: Mapping[str, str]) -> None:
        """Adds the secrets in `environment` for later streams. Earlier ones stay masked."""
        named = (environment.get(name, "").strip() for name in self._secret_names)
        long = [text.encode(errors="replace") for text in named if len(text) >= MIN_NAMED_LENGTH]
        with self._learning:
            self._secrets = self._secrets.union(secrets_in(environment), long)

    def mask(self, text: str) -> str:
        """Returns the text with its secrets masked."""
        for name in self._secret_names:  # a line that sets one comes before the variable does
            for value in re.findall(rf"""\b{name}=["']?([^\s"'$`;\[]+)(?![^\s"';])""", text):
                self.learn({name: value})
        stream = self.stream()
        masked = stream.feed(text.encode(errors="surrogatepass")) + stream.finish()
        return masked.decode(errors="surrogatepass")

    def stream(self, command: str = "", cwd: str = "") -> "MaskStream":
        """Returns the mask for one output.

        If `command` reads credentials, bare values are masked too. With its `cwd`, the header of
        a table is read from the file of which the command prints only some rows.
        """
        scanner = scanner_for(self._secrets, commands.prints_secrets(command))
        return MaskStream(scanner, self._mask_for, ReaderContext(command, cwd))


class MaskStream:
    """Masks one output as it arrives, and never adds or removes a newline.

    It holds back up to 3 MB until `finish`.
    """

    def __init__(
        self, scanner: SecretScanner, mask_for: Callable[[bytes], bytes], source: ReaderContext
    ) -> None:
        self._scanner = scanner
        self._source = source
        names = _readers_for(source.command)
        self._readers = {name: reader_class(name)(source) for name in names}
        self._secret_continues = False  # a secret filled the last window to its end
        self._mask_for = mask_for
        self._held: list[bytes | memoryview] = [b"\n"]  # the first line starts like any other
        self._size = 1
        self._scanned = 0  # this and the rest are offsets into what is held
        self._written = 1
        self._spans: list[SecretSpan] = []
        # Each mask in the text last returned: its offset there, what it replaced, and itself.
        self.replacements: list[tuple[int, bytes, bytes]] = []

    def feed(self, data: bytes) -> bytes:
        """Takes more of the output, and returns the masked text that is now settled."""
        self.replacements = []
        out: list[bytes] = []
        rest = memoryview(data)
        while len(rest) >= (needed := self._scanned + WINDOW_BYTES + LOOK_AHEAD_BYTES - self._size):
            self._held.append(rest[:needed])
            rest = rest[needed:]
            out.append(
                self._advance(self._scanned + WINDOW_BYTES, LOOK_BEHIND_BYTES, sum(map(len, out)))
            )
        self._held.append(rest)
        self._size += len(rest)
        if len(self._held) > MAX_PIECES:
            self._held = [b"".join(self._held)]
        return b"".join(out)

    def finish(self) -> bytes:
        """Returns the rest of the masked text."""
        self.replacements = []
        return self._advance(self._size, 0, 0)

    def _find(self, text: bytes, stop: int) -> Iterator[SecretSpan]:
        if self._secret_continues and (
            rest := regex(rb'(?:[^"\\\n]++|\\.)++').match(text, self._written)
        ):
            yield SecretSpan(0, rest.end(), b"")  # the last mask serves for it
        hints: dict[str, list[int]] = {name: [] for name in self._readers}
        for span in self._scanner.spans(text, self._scanned, stop):
            if span.reader:
                hints.setdefault(span.reader, []).append(span.start)
            else:
                yield span
        for name, offsets in hints.items():
            if name not in self._readers:
                self._readers[name] = reader_class(name)(self._source)
                self._readers[name].position = 0
            yield from self._readers[name].spans(text, offsets, stop)

    def _advance(self, stop: int, behind: int, offset: int) -> bytes:
        """Scans as far as `stop`, and gives out all but the last `behind` bytes of that."""
        text = b"".join(self._held)
        view, size = memoryview(text), len(text)
        spans = [*self._spans, *self._find(text, stop)]
        spans.sort(key=attrgetter("end"), reverse=True)
        spans.sort(key=attrgetter("start"))
        cut, written = stop - behind, self._written
        out = bytearray()
        self._spans = []
        for start, end, secret, quote, _ in spans:
            if start >= cut:
                self._spans.append(SecretSpan(start - cut, end - cut, secret, quote))
                continue
            while end < size and text[end] & 0xC0 == 0x80:  # never half a character
                end += 1
            if end <= written:
                continue
            mask = b""  # if it overlaps the last, whose mask serves for both
            if start >= written:
                if start > written and text[start - 1] == _BACKSLASH and splits_escape(text, start):
                    start -= 1
                out += view[written:start]
                mask, written = self._mask_for(secret), start
                if quote:
                    mask = mask.join([string_quote(quote)] * 2)
            self.replacements.append((offset + len(out), text[written:end], mask))
            out += mask
            written = end
        masked = b"".join((out, view[written:cut]))
        for reader in self._readers.values():
            reader.position -= cut
        self._secret_continues = written == size
        self._held, self._size = [view[cut:]], size - cut
        self._scanned, self._written = behind, max(0, written - cut)
        return masked


def looks_like_secret(token: str) -> bool:
    """Whether a word typed alone is more likely a pasted credential than a command or a name."""
    value = token.strip().encode(errors="replace")
    if len(value) < MIN_PASTED_LENGTH:
        return False
    is_dense = regex(rb"(?=.*[a-z])(?=.*[A-Z])[\w+/-]{20,}=*|[0-9a-f]{32,}").fullmatch(value)
    is_random = bool(is_dense) and values.looks_random(value) and not values.is_reference(value)
    return is_random or secret_kind(value) != "secret"


def _readers_for(command: str) -> Iterator[str]:
    """Yields the readers that must read an output from its first line."""
    command = command[: origins.MAX_COMMAND]
    if not command:
        return
    if any(sign in command.lower() for sign in (".csv", ".tsv", "select", "hgetall", "hscan")):
        yield TABLE_READER
    if origins.hides_origin(command) or any(
        map(origins.is_credentials_file, origins.printed_files(command))
    ):
        yield CREDENTIALS_READER


def _mask_for(key: bytes, secret: bytes) -> bytes:
    """Returns a secret's mask, wherever it stood. Without the key, no guess can be tried."""
    tag = _keyed_hash(key).copy()
    tag.update(secret)
    return f"[masked:{secret_kind(secret)}:{tag.hexdigest()}]".encode()


@functools.lru_cache(maxsize=4)
def _keyed_hash(key: bytes) -> "blake2s":
    from hashlib import blake2s  # loads OpenSSL, and most texts hold no secret

    return blake2s(key=blake2s(key).digest(), digest_size=3)
