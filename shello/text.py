"""Makes untrusted text safe to show on a terminal, and shortens text to fit."""

import re

_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def spreadsheet_text(text: str) -> str:
    """Returns a CSV cell that no spreadsheet would run as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) or text[:1] == "\t" else text


def printable(text: str) -> str:
    """Returns the text without escape sequences and control characters."""
    return re.sub(f"{_ESCAPE_SEQUENCE}|{_CONTROL}", "", text)


def visible(text: str) -> str:
    """Returns the text with unprintable characters as escapes, and its newlines kept.

    Nothing is dropped or hidden, so this is the form for what a person must approve.
    """
    return "\n".join(map(escaped, text.split("\n")))


def escaped(text: str) -> str:
    """Returns the text on one line, with each unprintable character as an escape."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def replace_unprintable(text: str) -> str:
    """Returns the text with `?` for each unprintable character, so its length is kept."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def clip(text: str, limit: int) -> str:
    """Cuts the text to `limit` characters, with an ellipsis if it was longer."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int) -> str:
    """Collapses whitespace, and cuts the text to `limit` characters."""
    return clip(" ".join(text[: limit * 4].split()), limit)


def last_line(output: bytes) -> str:
    """Returns the last line of a program's output, which mostly says why it failed."""
    return one_line(printable(output.decode(errors="replace")).strip().rpartition("\n")[2], 300)


def counted(number: int, noun: str) -> str:
    """Returns the number and the noun, such as "1 line" or "2,000 lines"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def encodable(text: str) -> str:
    """Returns the text with `?` for the non-UTF-8 bytes of an argument or a path."""
    return text.encode(errors="replace").decode()
