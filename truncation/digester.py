"""Bytes in, digest out."""

from collections.abc import Iterable

from msgspec import Struct

from truncation.clean import clean_stream
from truncation.policy import Policy
from truncation.redactor import Redactor


class Digest(Struct, frozen=True):
    text: str
    kind: str
    strategy: str
    budget: int
    total_bytes: int
    total_lines: int
    shown: tuple[tuple[int, int], ...]
    shown_chars: int
    cut: bool
    progress_lines_saved: int
    key_lines: tuple[int, ...]


class Digester:
    def __init__(
        self,
        command: str = "",
        *,
        policy: Policy = Policy(),
        budget: int | None = None,
        redactor: Redactor | None = None,
        baseline: Iterable[bytes] | None = None,
    ) -> None:
        self._budget = policy.limit("default") if budget is None else budget
        self._redactor = redactor
        self._chunks: list[bytes] = []

    def feed(self, data: bytes) -> None:
        self._chunks.append(data)

    def finish(
        self, exit_code: int | None = None, *, cache_id: str = "", hint: str = "", reserve: int = 0
    ) -> Digest:
        data = b"".join(clean_stream(self._chunks))
        if self._redactor:
            data = self._redactor.feed(data) + self._redactor.finish()
        body, room = data.decode(), max(0, self._budget - reserve)
        lines = body.removesuffix("\n").split("\n") if body else []
        head = "" if exit_code is None else f"[exit code {exit_code}]\n"
        text, keep = head + body, list(range(1, len(lines) + 1))
        if cut := len(text) > room:
            errors = [n for n in keep if "error" in lines[n - 1].lower()][:10]
            keep = sorted({*errors, *keep[-20:]})
            text = f"{head}[{cache_id}: {len(lines)} lines] {hint}\n"
            text = (text + "".join(f"{n}: {lines[n - 1][:200]}\n" for n in keep))[:room]
        size, shown = sum(map(len, self._chunks)), tuple((n, n) for n in keep)
        return Digest(
            text, "default", "first_last", self._budget, size, len(lines), shown, len(text), cut, 0, ()
        )
