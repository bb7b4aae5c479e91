"""`notify`: lists the channels, sends a test message, or drops what waits for one."""

import time

import click

from shello.commands.declaration import declare
from shello.commands.invocation import Invocation
from shello.errors import ShelloError, UsageError
from shello.notify.backlog import describe_backlog
from shello.notify.channel import HOW_TO_ADD, Channel, channels_in
from shello.notify.message import ChannelMessage, origin_line
from shello.notify.outbox import Outbox, all_outboxes
from shello.notify.sender import start_sender
from shello.text import counted


@declare(examples=("/notify test", "/notify clear team", "shello notify test team"))
@click.argument(
    "action",
    type=click.Choice(["list", "test", "clear"]),
    default="list",
    metavar="[list|test|clear]",
)
@click.argument("name", default="", metavar="[CHANNEL]")
def command(invocation: Invocation, action: str, name: str) -> None:
    """List the channels under `notify:` in the settings.

    `test` posts a test message, and then whatever waits. `clear` drops what waits for CHANNEL.
    """
    if action == "clear":
        _clear(invocation, name)
    elif not (channels := channels_in(invocation.settings, invocation.workspace.state.env, name)):
        raise ShelloError(HOW_TO_ADD)
    elif action == "test":
        _test(invocation, channels)
    else:
        rows = ((one.name, one.destination, _state(one)) for one in channels)
        invocation.screen.table(("Channel", "Goes to", "State"), rows)


def _state(channel: Channel) -> str:
    backlogs = map(describe_backlog, Outbox.of(channel).with_earlier_addresses())
    return "\n".join(filter(None, backlogs)) or channel.problem or "nothing waits"


def _test(invocation: Invocation, channels: list[Channel]) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from shello.notify.delivery import NotDelivered, deliver

    text = f"This is a test message.\n{origin_line(time.time(), 'notify test')}"
    env, failed = invocation.workspace.state.env, []
    pool = ThreadPoolExecutor(len(channels))
    tries = [pool.submit(deliver, ChannelMessage(text, "test"), one, env) for one in channels]
    pool.shutdown(wait=False)
    for channel, attempt in zip(channels, tries, strict=True):
        try:
            attempt.result()
        except NotDelivered as error:
            failed.append(f"{channel.name} ({channel.destination}): {error}")
        else:
            invocation.screen.done(f"{channel.name} ({channel.destination}) took the message.")
            Outbox.of(channel).set_trouble(None)
            start_sender(channel, env)
    if failed:
        raise ShelloError("Not delivered to " + "\nNor to ".join(failed))


def _clear(invocation: Invocation, name: str) -> None:
    if not name:
        raise UsageError("Name the channel whose messages are to be dropped.")
    # By the name that its trouble has, as the channel may be gone from the settings.
    failing = [one for one in all_outboxes() if (why := one.trouble()) and why.channel == name]
    outboxes = failing or map(
        Outbox.of, channels_in(invocation.settings, invocation.workspace.state.env, name)
    )
    dropped = sum(outbox.clear() for outbox in outboxes)
    invocation.screen.done(f"Dropped {counted(dropped, 'message')} for {name}.")
