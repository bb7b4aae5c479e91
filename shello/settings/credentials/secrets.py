"""Finds the secret values in settings, and hides them for printing."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from shello.settings.credentials.channels import channel_secrets, hide_channel, is_channel
from shello.settings.variables import REFERENCE

HIDDEN = "(hidden)"
KEY_FIELDS = (
    "api_key",
    "oauth_client_secret",
    "aws_access_key",
    "aws_secret_key",
    "token",
    "password",
)
FREE_FORM = ("env", "args")
SECRET_NAME = "key|token|secret|passw|credential|auth|cookie"
SCHEME = r"(?i)^((?:bearer|basic|token) +|)(.+)"
# Any other header may carry a credential, whatever its name.
PUBLIC_HEADERS = r"(?i)accept(-.*)?|content-type|user-agent|x-scope-orgid|anthropic-(version|beta)"
ONLY_A_VARIABLE = r"((?i:bearer|basic|token) +)?\$(\{(env:)?\w+\}|[A-Z]+(_[A-Z0-9]+)*)"
# Each has what leads up to a secret, then the secret: in an address, or after `name=`.
EMBEDDED = (
    r"(://[^/@:\s]*+:|://)([^/@\s]++)(?=@)",
    rf"(?i)((?:{SECRET_NAME})[\w-]{{0,20}}=|[?&](?:code|sig)=|\bbearer +)([^&\s]+)",
)

Swap = Callable[[str], str]


def secrets_in(value: Any) -> list[str]:
    """Returns the secrets in a piece of settings data."""
    found = []

    def note(secret: str) -> str:
        found.append(secret)
        return secret

    def note_header(text: str) -> str:
        return text if "${" in text else note(re.sub(SCHEME, r"\2", text))

    _rewrite(value, note, note_header)
    return found


def secrets_read_by(headers: Mapping[str, str], env: Mapping[str, str]) -> list[str]:
    """Returns the values of the variables that these headers are made of."""
    private = (text for name, text in headers.items() if not re.fullmatch(PUBLIC_HEADERS, name))
    values = (env.get(name, "").strip() for text in private for name in _variables_in(text))
    return [re.sub(SCHEME, r"\2", value) for value in values]


def hide(value: Any) -> Any:
    """Returns a copy of settings data, with each secret hidden."""
    return _rewrite(value, lambda _: HIDDEN, lambda text: re.sub(SCHEME, rf"\1{HIDDEN}", text))


def hide_for_review(value: Any) -> Any:
    """Hides only what could not be a command, since a hidden one could not be reviewed."""

    def hide_word(text: str) -> str:
        return HIDDEN if re.fullmatch(r"\w[\w+=.-]*", text) else text

    def hide_header(text: str) -> str:
        return " ".join([HIDDEN, *(f"${{{name}}}" for name in _variables_in(text))])

    return _rewrite(value, hide_word, hide_header)


def _variables_in(text: str) -> list[str]:
    return [match["name"] or match["bare"] for match in re.finditer(REFERENCE, text)]


def _rewrite(value: Any, swap: Swap, swap_header: Swap, name: str = "", section: str = "") -> Any:
    if isinstance(value, dict):
        items = {key: _rewrite(item, swap, swap_header, key, name) for key, item in value.items()}
        if not is_channel(value):
            return items
        for secret in channel_secrets(value.get("url") or "", value.get("token") or ""):
            swap(secret)
        return items | hide_channel(value, HIDDEN)
    if isinstance(value, list):
        options = (word if re.fullmatch(r"-[\w-]+", word) else "" for word in ["", *value])
        return [_rewrite(item, swap, swap_header, next(options), name) for item in value]
    if not isinstance(value, str):
        return value
    if section == "headers" and not re.fullmatch(PUBLIC_HEADERS, name):
        return value if re.fullmatch(ONLY_A_VARIABLE, value) else swap_header(value)
    is_named = section in FREE_FORM and re.search(SECRET_NAME, name, re.IGNORECASE)
    for pattern in (SCHEME,) if name in KEY_FIELDS or is_named else EMBEDDED:
        value = re.sub(pattern, lambda m: m[0] if "${" in m[2] else m[1] + swap(m[2]), value)
    return value
