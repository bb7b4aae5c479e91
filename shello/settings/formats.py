"""Kinds of text in the settings. Each check raises ValueError with what is wrong."""

from collections.abc import Callable
from urllib.parse import urlsplit

CURLY_QUOTES = "“”‘’„"


def check_name(text: str) -> None:
    if not text or text.startswith("-") or not text.isprintable():
        raise ValueError("expected a name: one line, not starting with a dash")


def check_key(text: str) -> None:
    if text.startswith("$"):
        raise ValueError("variables are not expanded here; name the variable in api_key_env")
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise ValueError("a key has no spaces and only ASCII characters; paste it again")


def check_variable(text: str) -> None:
    if not (text.isascii() and text.isidentifier()):
        raise ValueError("expected the name of a variable, such as MY_API_KEY, with no $")


def is_url(text: object) -> bool:
    if not isinstance(text, str) or not text.isprintable() or " " in text or "\\" in text:
        return False
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def check_url(text: str) -> None:
    if not is_url(text):
        raise ValueError("expected an address such as https://HOST/v1 or http://HOST:PORT/v1")


def check_pattern(text: str) -> None:
    if not text:
        raise ValueError("the pattern is empty")
    if text.startswith("^"):  # only a regular expression can be malformed
        import trust

        trust.check_pattern(text)


FORMATS: dict[str, Callable[[str], None]] = {
    "name": check_name,
    "key": check_key,
    "variable": check_variable,
    "url": check_url,
    "pattern": check_pattern,
}
