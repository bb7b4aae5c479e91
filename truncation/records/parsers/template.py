"""Cuts lines by a template such as `{time} [{thread}] {level} {message}`.

A field runs up to the character that follows it in the template, so matching takes linear time.
`{_}` is skipped, `{? … ?}` is optional, a space stands for any run of them, and `{{` for a brace.
"""

import re
from collections.abc import Collection, Sequence

from truncation.records.parsers.base import ParsedLines, capture_columns
from truncation.times.forms import TimeForm

_PIECE = re.compile(r"\{\?|\?\}|\{\{|\}\}|\{[\w.-]+\}| +|.", re.DOTALL)
TIME_MARK = "\x01"  # what `{time}` matches where no form is given
_TYPED = {
    "time": TIME_MARK,
    "status": r"\d{1,3}+|-1?",
    "bytes": r"\+?\d++|-",
    "pid": r"\d++",
    "rest": ".*+",
    "pri": r"\d{1,3}+",
    "level": r"[^\W_][\w.]*+",
}
RESERVED_NAMES = frozenset(
    {*_TYPED, "_", "message", "source", "request", "method", "path", "client", "upstream"}
)
_QUOTED = r'[^"\\\n]*+(?:\\.[^"\\\n]*+)*+'
_OPENERS = {"]": "[", ")": "(", ">": "<", "'": "'", "}": "{{"}
_MAX_OPTIONAL_PARTS = 6


class TemplateError(ValueError):
    """The message says what is wrong with a template."""


class TemplateParser:
    def __init__(self, template: str, form: TimeForm | None) -> None:
        self.template = template
        self.names = field_names(template)
        self._form = form
        self._patterns: dict[tuple[str, ...], re.Pattern[str]] = {}

    def learn(self, lines: Sequence[str]) -> None:
        """A template names all its fields itself."""

    def parse(self, lines: Sequence[str], wanted: Collection[str]) -> ParsedLines:
        names = tuple(name for name in self.names if name in wanted)
        if names not in self._patterns:
            body = _translate(self.template, names, self._form)
            self._patterns[names] = re.compile(rf"(?:(?=(.)){body}|).*\n")
        matched, *columns = capture_columns(self._patterns[names], lines)
        return ParsedLines(matched, dict(zip(names, columns, strict=True)))


def field_names(template: str) -> list[str]:
    """Returns the names in a template, and raises TemplateError if it is not well formed."""
    pieces = _PIECE.findall(template)
    names = [piece[1:-1] for piece in pieces if _is_field(piece) and piece != "{_}"]
    depth = 0
    for piece in pieces:
        depth += (piece == "{?") - (piece == "?}")
        if piece in ("{", "}", "\n") or depth < 0:
            raise TemplateError(f"it has a stray {piece!r}; a literal brace is written twice")
    if depth or pieces.count("{?") > _MAX_OPTIONAL_PARTS:
        raise TemplateError(f"each {{? needs a ?}}, and there may be {_MAX_OPTIONAL_PARTS} at most")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise TemplateError(f"it names {{{repeated[0]}}} twice")
    return names


def required_text(template: str) -> list[str]:
    """Returns pieces of text that each matching line holds: a quick test before compiling."""
    bare = re.sub(r"\{\?.*\?\}|\{[\w.-]+\}", " ", template)
    return bare.replace("{{", "{").replace("}}", "}").split()


def escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _is_field(piece: str) -> bool:
    return len(piece) > 2 and piece[0] == "{"


def _translate(template: str, captured: Collection[str], form: TimeForm | None) -> str:
    pieces = _PIECE.findall(template)
    parts = []
    for place, piece in enumerate(pieces):
        if _is_field(piece):
            name = piece[1:-1]
            body = form.pattern if form and name == "time" else _field(name, pieces, place)
            parts.append(f"({body})" if name in captured else f"(?:{body})")
        elif piece in ("{?", "?}"):
            parts.append("(?:" if piece == "{?" else ")?")
        elif piece[0] == " ":
            ends = pieces[place + 1 :] == ["{message}"]
            keeps_indent = ends and "{level}" not in pieces
            parts.append(r"(?: |(?=\n))" if keeps_indent else r"(?: ++|(?=\n))" if ends else " ++")
        else:
            parts.append(re.escape(piece[0]))
    return "".join(parts)


def _field(name: str, pieces: list[str], place: int) -> str:
    """Returns the pattern for a field, from what stands on each side of it."""
    if name in _TYPED:
        return _TYPED[name]
    if pieces[place + 1 :][:1] == ["{time}"]:
        return rf"[^\d {TIME_MARK}\n]*+"
    before = pieces[place - 1] if place else ""
    stops = _following(pieces[place + 1 :])
    if name == "message" and not stops:
        return ".*+"
    if before == '"' and '"' in stops:
        return _QUOTED
    is_enclosed = any(_OPENERS.get(stop) == before for stop in stops)
    spaced = name == "message" or is_enclosed or "\t" in stops or ("|" in stops and before == "|")
    excluded = re.escape("".join(sorted(stops if spaced else stops | {" "})))
    return rf"[^{excluded}\n]{'*' if spaced else '+'}+"


def _following(pieces: list[str]) -> set[str]:
    """Returns the characters that may come next: an optional part may be there or not."""
    if not pieces:
        return set()
    if pieces[0] == "?}":
        return _following(pieces[1:])
    if pieces[0] != "{?":
        return set() if _is_field(pieces[0]) else {pieces[0][0]}
    depth = 0
    for end, piece in enumerate(pieces):  # noqa: B007
        depth += (piece == "{?") - (piece == "?}")
        if not depth:
            break
    return _following(pieces[1:]) | _following(pieces[end + 1 :])
