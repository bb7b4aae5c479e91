"""Which values in the settings are secret."""

import re
from collections.abc import Iterator
from typing import Any

HIDDEN = "(hidden)"
KEY_FIELDS = ("api_key", "aws_access_key", "aws_secret_key")
SECRET_NAME = r"(?i)key|token|secret|passw|credential|auth|cookie|dsn"
# A password in an address, a secret-looking parameter of one, or such an option of a program.
EMBEDDED = rf"(?i)(?<=://)[^/@\s]+(?=@)|(?:{SECRET_NAME[4:]})[\w-]{{0,20}}=([^&\s]+)"


def secrets_in(value: Any, name: str = "", section: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from secrets_in(item, key, name)
    elif isinstance(value, list):
        for option, item in zip(["", *value], value, strict=False):
            is_option = name == "args" and option.startswith("-") and "=" not in option
            yield from secrets_in(item, option if is_option else "", name)
    elif isinstance(value, str) and "${" not in value:
        is_free_form = section in ("env", "headers", "args")
        if name in KEY_FIELDS or (is_free_form and re.search(SECRET_NAME, name)):
            yield re.sub(r"(?i)^(bearer|basic|token) +", "", value)
        else:
            for match in re.finditer(EMBEDDED, value):
                yield match[1] or match[0].split(":", 1)[-1]


def hide(value: Any, secrets: list[str]) -> Any:
    """A copy of `value` that is fit to print."""
    if isinstance(value, dict):
        return {key: hide(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [hide(item, secrets) for item in value]
    if isinstance(value, str) and (found := sorted(filter(None, secrets), key=len, reverse=True)):
        return re.sub(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, found))})(?![\w.-])", HIDDEN, value)
    return value
