"""Which values in the settings are secret."""

import re
from collections.abc import Callable
from typing import Any

HIDDEN = "(hidden)"
KEY_FIELDS = ("api_key", "aws_access_key", "aws_secret_key")
FREE_FORM = ("env", "headers", "args")
SECRET_NAME = "key|token|secret|passw|credential|auth|cookie"
SCHEME = r"(?i)^((?:bearer|basic|token) +|)(.+)"
# Each has what leads up to a secret, then the secret: in an address, or after `name=`.
EMBEDDED = (
    r"(://[^/@:\s]*+:|://)([^/@\s]++)(?=@)",
    rf"(?i)((?:{SECRET_NAME})[\w-]{{0,20}}=|\bbearer +)([^&\s]+)",
)


def secrets_in(value: Any) -> list[str]:
    found = []

    def note(secret: str) -> str:
        found.append(secret)
        return secret

    _rewrite(value, note)
    return found


def hide(value: Any) -> Any:
    """A copy that is fit to print."""
    return _rewrite(value, lambda _: HIDDEN)


def hide_for_review(value: Any) -> Any:
    """Hides only what could not be a command, since a hidden one could not be reviewed."""
    return _rewrite(value, lambda text: HIDDEN if re.fullmatch(r"\w[\w+=.-]*", text) else text)


def _rewrite(value: Any, swap: Callable[[str], str], name: str = "", section: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _rewrite(item, swap, key, name) for key, item in value.items()}
    if isinstance(value, list):
        options = (word if re.fullmatch(r"-[\w-]+", word) else "" for word in ["", *value])
        return [_rewrite(item, swap, next(options), name) for item in value]
    if not isinstance(value, str):
        return value
    is_named = section in FREE_FORM and re.search(SECRET_NAME, name, re.IGNORECASE)
    for pattern in (SCHEME,) if name in KEY_FIELDS or is_named else EMBEDDED:
        value = re.sub(pattern, lambda m: m[0] if "${" in m[2] else m[1] + swap(m[2]), value)
    return value
