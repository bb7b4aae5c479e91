"""Turns the `notify` settings into channels that can be posted to."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from shello.errors import UsageError
from shello.settings import Settings
from shello.settings.credentials import headers
from shello.settings.credentials.channels import channel_secrets
from shello.settings.schema import ChannelConfig
from shello.settings.value_types import check_url
from shello.settings.variables import expand_variables

TELEGRAM_API = "https://api.telegram.org"
SHELL_WORDS = (
    ".",
    "case",
    "cd",
    "command",
    "eval",
    "exec",
    "export",
    "for",
    "if",
    "read",
    "set",
    "while",
)
HOW_TO_ADD = (
    "No channel is set up. Add one with `shello config --edit`:\n"
    '  notify:\n    team: {type: slack, url: "${SLACK_WEBHOOK}"}'
)


class Channel(Struct, frozen=True):
    """A channel with its variables filled in. It holds secrets, and is never stored."""

    name: str
    config: ChannelConfig
    project: str = ""  # the folder of the project whose settings define it
    problem: str = ""  # why it cannot be used

    @property
    def destination(self) -> str:
        """Says where messages go, with nothing secret in it."""
        if self.problem or self.config.type == "command":
            return self.config.type
        return f"{self.config.type} at {urlsplit(self.config.url or '').netloc.rpartition('@')[2]}"

    @property
    def secrets(self) -> list[str]:
        config = self.config
        values = (part for value in config.headers.values() for part in value.split()[-1:])
        return [*channel_secrets(config.url or "", config.token or ""), *values]


def channels_in(settings: Settings, env: Mapping[str, str], only: str = "") -> list[Channel]:
    """Returns every channel, or the one that `only` names."""
    configs = settings.document.notify
    if only and only not in configs:
        known = f"There are: {', '.join(configs)}." if configs else HOW_TO_ADD
        raise UsageError(f"There is no channel {only!r}. {known}")
    return [
        _resolved(Channel(name, config, _project_of(name, settings)), env)
        for name, config in configs.items()
        if only in ("", name)
    ]


def _project_of(name: str, settings: Settings) -> str:
    entry = settings.data["notify"][name]
    source = next(one for one in settings.sources if one.data.get("notify", {}).get(name) == entry)
    return str(source.path.parents[1]) if source.path.parent.name == ".shello" else ""


def _resolved(channel: Channel, env: Mapping[str, str]) -> Channel:
    try:
        return replace(channel, config=_expanded(channel.config, env))
    except (UsageError, ValueError) as error:
        return replace(channel, problem=str(error))


def _expanded(config: ChannelConfig, env: Mapping[str, str]) -> ChannelConfig:
    if config.type == "command":  # its shell fills in the variables
        return config
    url, token, chat_id = (
        expand_variables(text or "", env).strip()
        for text in (config.url or TELEGRAM_API, config.token, config.chat_id)
    )
    try:
        check_url(url)
    except ValueError:
        raise ValueError("its url is not an address such as https://HOST/PATH") from None
    if config.type == "telegram":
        token = token.removeprefix("bot")  # as it stands in the API's addresses
        if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
            raise ValueError("its token is not of the form 123456:ABC-DEF, as @BotFather gives it")
        if not re.fullmatch(r"-?\d+|@\w+", chat_id):
            raise ValueError("its chat_id is neither a number nor @NAME")
    sent = headers.expanded(config.headers, env)
    return replace(config, url=url, token=token, chat_id=chat_id, headers=sent)


def folder_of(channel: Channel) -> Path:
    """Returns where a channel's command runs: never in whatever folder a job was started in."""
    return Path(channel.project or Path.home())


def missing_program(channel: Channel, env: Mapping[str, str]) -> str:
    """Returns the program that a channel's command starts with, if it is plainly not there."""
    word, *_ = (channel.config.command or "").split() or [""]
    if not re.fullmatch(r"[\w~./-]+", word) or word in SHELL_WORDS:
        return ""
    path = os.path.expanduser(word)
    path = os.path.join(folder_of(channel), path) if "/" in path else path
    return "" if shutil.which(path, path=env.get("PATH")) else word
