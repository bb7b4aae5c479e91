"""Makes one try at delivering a message, in the form that its channel's service takes."""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import httpx2

from shello.errors import ShelloError
from shello.notify.channel import Channel, folder_of
from shello.notify.message import ChannelMessage, utf16_length
from shello.processes import GRACE_SECONDS, exit_code, stop_tree
from shello.providers.api_error import ApiError
from shello.settings.addresses import is_loopback
from shello.text import one_line, printable
from trust import Masker

TIMEOUT_SECONDS = 15
COMMAND_SECONDS = 30
MAX_REPLY_BYTES = 65_536
WORD_JOINER = "\u2060"


class NotDelivered(ShelloError):
    """A try has failed. After a refusal, trying again is of no use until something is mended."""

    def __init__(self, reason: str, *, wait: float = 0, is_refusal: bool = False):
        super().__init__(reason)
        self.wait = wait
        self.is_refusal = is_refusal


def deliver(message: ChannelMessage, channel: Channel, env: Mapping[str, str]) -> None:
    """Delivers a message, or raises NotDelivered with a reason that holds no secret."""
    try:
        if channel.problem:
            raise NotDelivered(channel.problem, is_refusal=True)
        if channel.config.type == "command":
            _run_command(message, channel, env)
        else:
            _post(message, channel)
    except NotDelivered as error:
        masked = Masker(os.urandom(32), env, channel.secrets).mask(printable(str(error)))
        reason = one_line(re.sub(r"\[masked:[^\]]*\]", "(hidden)", masked), 200)
        raise NotDelivered(reason, wait=error.wait, is_refusal=error.is_refusal) from None


def seconds_between_messages(channel: Channel) -> float:
    """Slack and Telegram allow one message a second, and Telegram 20 a minute in a group."""
    if channel.config.type == "telegram" and not (channel.config.chat_id or "").isdecimal():
        return 3
    return 1 if channel.config.type in ("slack", "telegram") else 0


def _slack_body(message: ChannelMessage) -> dict[str, Any]:
    text = message.text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Slack leaves a bare @here alone, but other chat servers that take this form do not.
    text = re.sub(r"(?i)@(?=(here|channel|everyone|all)\b)", f"@{WORD_JOINER}", text)
    off = dict.fromkeys(("mrkdwn", "link_names", "unfurl_links", "unfurl_media"), False)
    return {"text": text, "parse": "none", **off}


def _telegram_body(message: ChannelMessage, chat_id: str) -> dict[str, Any]:
    # With no parse mode Telegram still finds mentions, links and /commands, except in `pre`.
    return {
        "chat_id": chat_id if chat_id.startswith("@") else int(chat_id),
        "text": message.text,
        "entities": [{"type": "pre", "offset": 0, "length": utf16_length(message.text)}],
        "link_preview_options": {"is_disabled": True},
    }


def _webhook_body(message: ChannelMessage) -> dict[str, Any]:
    return {
        "text": message.text,
        "kind": message.kind,
        "job": message.job or None,
        "time": datetime.fromtimestamp(message.at, UTC).isoformat(timespec="seconds"),
        "id": message.id,
    }


def _post(message: ChannelMessage, channel: Channel) -> None:
    config, url = channel.config, channel.config.url or ""
    match config.type:
        case "slack":
            body = _slack_body(message)
        case "telegram":
            url = f"{url.rstrip('/')}/bot{config.token}/sendMessage"
            body = _telegram_body(message, config.chat_id or "")
        case _:
            body = _webhook_body(message)
    response, reply = _request(url, body, config.headers)
    status = response.status_code
    if response.is_success:
        return
    if response.is_redirect:
        raise NotDelivered(f"HTTP {status}, a redirect, which is not followed", is_refusal=True)
    # A server of one's own may answer 404 as it is deployed. Slack and Telegram mean it.
    is_refusal = config.type != "webhook" and status < 500 and status not in (408, 429)
    wait = ApiError(status, "", reply, response.headers).wait or 0
    reason = f"HTTP {status} {_explanation(reply) or response.reason_phrase}"
    path = response.url.raw_path.decode()  # servers quote it in their errors
    reason = reason.replace(path, "(hidden)") if path != "/" else reason
    raise NotDelivered(reason, wait=wait, is_refusal=is_refusal)


def _request(
    url: str, body: dict[str, Any], headers: Mapping[str, str]
) -> tuple[httpx2.Response, str]:
    """Posts JSON, and returns the response with the start of an error's body."""
    try:
        # A client that is given its transport ignores the proxy variables.
        direct = httpx2.HTTPTransport() if is_loopback(url) else None
        with (
            httpx2.Client(transport=direct, timeout=TIMEOUT_SECONDS) as client,
            client.stream("POST", url, json=body, headers=headers) as response,
        ):
            start = b"" if response.is_success else next(response.iter_bytes(MAX_REPLY_BYTES), b"")
            return response, start.decode(errors="replace")
    except httpx2.TimeoutException:
        raise NotDelivered(f"no answer in {TIMEOUT_SECONDS} s") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        cause = re.sub(r"^\[\w+ -?\d+\] ", "", str(error)) or type(error).__name__
        raise NotDelivered(cause) from None


def _explanation(reply: str) -> str:
    """Returns what an error's body says: Slack's word, or Telegram's description. Not a page."""
    if described := re.search(r'"description"\s*:\s*"([^"]*)"', reply):
        moved = re.search(r'"migrate_to_chat_id"\s*:\s*(-?\d+)', reply)
        return described[1] + (f"; set chat_id to {moved[1]}" if moved else "")
    return "" if reply.lstrip().startswith("<") else reply.strip()


def _run_command(message: ChannelMessage, channel: Channel, env: Mapping[str, str]) -> None:
    # Files and not pipes, which whatever the command leaves running would hold open.
    with tempfile.TemporaryFile() as text, tempfile.TemporaryFile() as output:
        # To `mail`, a line that starts with ~ may be a command, and a lone full stop is the end.
        text.write(re.sub(r"(?m)^(?=~|\.$)", " ", f"{message.text}\n").encode())
        text.seek(0)
        try:
            child = subprocess.Popen(
                channel.config.command or "",
                shell=True,
                stdin=text,
                stdout=output,
                stderr=output,
                cwd=folder_of(channel),
                env=env,
                start_new_session=True,
            )
        except OSError as error:
            raise NotDelivered(f"its command cannot start: {error.strerror}") from None
        try:
            code = exit_code(child.wait(COMMAND_SECONDS))
        except subprocess.TimeoutExpired:
            raise NotDelivered(f"its command did not end in {COMMAND_SECONDS} s") from None
        finally:
            if child.returncode is None:
                stop_tree(child, GRACE_SECONDS)
        if code:
            output.seek(0)
            said = output.read(MAX_REPLY_BYTES).decode(errors="replace").strip()
            last_line = said.rpartition("\n")[2]
            raise NotDelivered(f"its command exited with {code}. {last_line}".rstrip(". "))
