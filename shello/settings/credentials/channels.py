"""Finds the secrets of `notify` channels. A webhook's address is itself the credential."""

import re
from collections.abc import Mapping
from typing import Any

from shello.settings.variables import REFERENCE

MIN_TOKEN_CHARS = 16  # of a part of an address that is secret by itself
SERVER = r"https?://(?:[^/?#@]*@)?[^/?#]*"


def is_channel(value: Mapping[str, Any]) -> bool:
    has_text = all(isinstance(value.get(key) or "", str) for key in ("url", "token"))
    return has_text and value.get("type") in ("slack", "telegram", "webhook")


def channel_secrets(url: str, token: str) -> list[str]:
    """Returns what the mask should hide of a channel. A server's bare address is no secret."""
    path = re.sub(SERVER, "", url, count=1)
    parts = [part for part in re.split(r"[/?&=]", path) if len(part) >= MIN_TOKEN_CHARS]
    found = [url if path.strip("/") else "", *parts, token]
    return [secret for secret in found if secret and not re.search(REFERENCE, secret)]


def secret_variables(channels: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Returns the names of the variables that hold channels' secrets."""
    texts = (
        text
        for one in channels.values()
        for text in (_secret_end(one.get("url", "")), one.get("token", ""))
    )
    return [one["name"] or one["bare"] for text in texts for one in re.finditer(REFERENCE, text)]


def _secret_end(url: str) -> str:
    """Returns an address without a server that stands before its path."""
    return url.split("://")[-1].partition("/")[2] or url


def hide_channel(channel: Mapping[str, Any], hidden: str) -> dict[str, str]:
    """Returns a channel's url and token as they may be shown: the server, and any variables."""

    def shown(text: str) -> str:
        server = re.match(SERVER, text)
        start = re.sub(r"//.*@", f"//{hidden}@", server[0]) if server else ""
        rest = text[server.end() :] if server else text
        if not rest.strip("/") or re.fullmatch(r"/?\$(\{(env:)?\w+\}|[A-Z_]+)", rest):
            return start + rest
        names = (f" ${{{one['name'] or one['bare']}}}" for one in re.finditer(REFERENCE, text))
        return f"{start}/{hidden}".lstrip("/") + "".join(names)

    return {key: shown(channel[key]) for key in ("url", "token") if channel.get(key)}
