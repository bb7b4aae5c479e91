"""Finds patterns in a block of lines at memory speed."""

from functools import cache
from typing import Any

from truncation.severity import compile_bytes

_WORTH_COMPILING = 200_000  # Hyperscan scans far faster than RE2, but takes 10 ms to compile


class Scanner:
    """Ignores case. One thread at a time may use an instance."""

    def __init__(self, *patterns: str) -> None:
        self._patterns = patterns
        self._scanned = 0
        self._scratch: Any = None

    def ends(self, text: bytes) -> list[tuple[int, int]]:
        """Where each match ends and which pattern it is of, in the text's order."""
        self._scanned += len(text)
        if self._scanned >= _WORTH_COMPILING:
            return sorted(self._scan(text))
        return sorted(
            (found.end(), which)
            for which, pattern in enumerate(self._patterns)
            for found in compile_bytes(f"(?i){pattern}").finditer(text)
        )

    def _scan(self, text: bytes) -> list[tuple[int, int]]:
        import hyperscan

        database = _database(self._patterns)
        self._scratch = self._scratch or hyperscan.Scratch(database)
        found: list[tuple[int, int]] = []
        note = found.append
        database.scan(
            text, lambda which, _start, end, _flags, _: note((end, which)), scratch=self._scratch
        )
        return found


@cache
def _database(patterns: tuple[str, ...]) -> Any:
    import hyperscan

    database = hyperscan.Database()
    database.compile(
        [pattern.encode() for pattern in patterns],
        ids=list(range(len(patterns))),
        flags=hyperscan.HS_FLAG_CASELESS,
    )
    return database
