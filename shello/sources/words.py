"""Reads a query for a service that takes parameters, and has no language of its own."""

import shlex

from shello.sources.errors import SourceError


def words_and_pairs(text: str) -> tuple[list[str], dict[str, str]]:
    """Returns the plain words, and those that are NAME=VALUE. Quotes keep spaces in a word."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise SourceError(f"The query cannot be read: {str(error).lower()}.") from None
    pairs = (word.partition("=") for word in words if "=" in word)
    return [word for word in words if "=" not in word], {name: value for name, _, value in pairs}
