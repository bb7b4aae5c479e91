"""What can be wrong with settings. No message repeats a value, since any may be a secret."""

from shello.errors import UsageError
from shello.text import escaped

Place = tuple[str | int, ...]


class SettingsError(UsageError):
    """Names the file, the place and the likely fix."""


class BadSyntax(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


class BadValue(Exception):
    """A fault at one place in a document. Whoever knows the file makes it a `SettingsError`."""

    def __init__(self, place: Place, problem: str) -> None:
        super().__init__(f"{dotted(place)}: {problem}" if place else problem)
        self.place = place


def dotted(place: Place) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{escaped(part)}" for part in place)
    return "".join(parts).removeprefix(".")


def suggest(word: str, choices: list[str]) -> str | None:
    from difflib import get_close_matches

    matches = get_close_matches(word.lower().replace("-", "_"), choices, n=1, cutoff=0.7)
    return matches[0] if matches else None
