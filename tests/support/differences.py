"""Compares two texts as `shello diff` does."""

from truncation import difference_between
from truncation.lookup.derived import spooled


def text_of(lines):
    return lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines)


def difference_of(before, after):
    return difference_between(*(spooled("x", [text_of(one).encode()]) for one in (before, after)))


def changes_of(before, after):
    """Returns all that is reported, each in one line."""
    found = difference_of(before, after)
    return [
        *(one.text for one in (*found.findings, *found.changes)),
        *(f"+ {line.text}" for line in found.new),
        *(f"- {line.text}" for line in found.gone),
    ]
