"""Empties an outbox, in a process of its own that outlives the job and the terminal."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from shello.notify.channel import Channel
from shello.notify.message import ChannelMessage
from shello.notify.outbox import Outbox, OutboxTrouble
from shello.processes import PYINSTALLER_RESET, shello_command

MAX_RETRY_SECONDS = 30
MAX_ASKED_WAIT_SECONDS = 3_600
LIFE_SECONDS = 86_400  # of failing. The next message or the next Shello starts another sender.
POLL_SECONDS = 0.25


class SenderStartup(Struct):
    """What a sender needs. It goes down a pipe, as it holds secrets."""

    channel: Channel
    env: dict[str, str]


def post(message: ChannelMessage, channel: Channel, env: Mapping[str, str]) -> Path:
    """Puts a message in a channel's outbox, and returns the file that goes once it is delivered."""
    path = Outbox.of(channel).add(message)
    start_sender(channel, env)
    return path


def start_sender(channel: Channel, env: Mapping[str, str]) -> None:
    """Starts a sender, if messages wait for the channel and it has none."""
    outbox = Outbox.of(channel)
    if not channel.problem:
        outbox.take_over()
    if not outbox.waiting():
        return
    if channel.problem:
        outbox.set_trouble(OutboxTrouble(channel.name, channel.problem, is_refusal=True))
    elif not _has_sender(outbox):
        _spawn(SenderStartup(channel, dict(env)))


def _has_sender(outbox: Outbox) -> bool:
    from filelock import FileLock, Timeout

    with suppress(Timeout), FileLock(outbox.lock_file, blocking=False):
        return False
    return True


def _spawn(startup: SenderStartup) -> None:
    process = subprocess.Popen(
        shello_command("_send"),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path.home(),
        env={**os.environ, **PYINSTALLER_RESET},
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(json.dumps(msgspec.to_builtins(startup)).encode())
    threading.Thread(target=process.wait, daemon=True).start()  # or it stays as a zombie


def serve() -> None:
    """Runs a sender: the entry point of its process."""
    from filelock import FileLock, Timeout

    startup = msgspec.convert(json.load(sys.stdin), SenderStartup)
    outbox = Outbox.of(startup.channel)
    os.environ.update(startup.env)  # for the proxy and certificate variables
    # Whoever adds a message as the lock is let go starts no sender, hence the second look.
    with suppress(Timeout):
        while outbox.waiting():
            with FileLock(outbox.lock_file, blocking=False):
                if not empty_outbox(outbox, startup.channel, startup.env):
                    return


def empty_outbox(outbox: Outbox, channel: Channel, env: Mapping[str, str]) -> bool:
    """Delivers the messages in order. Returns False if it has given up, and some still wait."""
    from shello.notify.delivery import NotDelivered, deliver, seconds_between_messages

    give_up_at = time.monotonic() + LIFE_SECONDS
    if trouble := outbox.trouble():
        _wait_until(trouble.not_before, outbox)
    while first := outbox.first():
        path, message = first
        try:
            deliver(message, channel, env)
        except NotDelivered as error:
            failures = 1 + (trouble.failures if (trouble := outbox.trouble()) else 0)
            asked = time.time() + min(error.wait, MAX_ASKED_WAIT_SECONDS)
            outbox.set_trouble(
                OutboxTrouble(channel.name, str(error), failures, asked, error.is_refusal)
            )
            if error.is_refusal or time.monotonic() > give_up_at:
                return False
            backoff = min(2 ** (failures - 1), MAX_RETRY_SECONDS)
            _wait_until(max(asked, time.time() + backoff), outbox)
        else:
            path.unlink(missing_ok=True)
            outbox.set_trouble(None)
            give_up_at = time.monotonic() + LIFE_SECONDS
            time.sleep(seconds_between_messages(channel))
    outbox.set_trouble(None)
    return True


def _wait_until(moment: float, outbox: Outbox) -> None:
    """Waits, unless the trouble is cleared meanwhile."""
    while time.time() < moment and outbox.trouble():
        time.sleep(POLL_SECONDS)
