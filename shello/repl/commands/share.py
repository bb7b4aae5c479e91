"""/share, which posts the current findings to the channels."""

import time
from pathlib import Path

import click

from shello.commands.declaration import TextArgument, declare
from shello.errors import ShelloError
from shello.jobs.updates import latest_notice
from shello.notify.backlog import describe_backlog
from shello.notify.channel import HOW_TO_ADD, Channel, channels_in
from shello.notify.message import ChannelMessage, fitted, origin_line
from shello.notify.outbox import Outbox
from shello.notify.sender import post
from shello.repl.session import Session
from shello.report.findings_post import current_findings

PATIENCE_SECONDS = 10
POLL_SECONDS = 0.05
ANSWERS = {"y": "y", "yes": "y", "n": "n", "no": "n"}


@declare(examples=("/share", "/share --to team rolling back now"))
@click.argument("note", cls=TextArgument, default="")
@click.option("--to", default="", metavar="CHANNEL", help="[default: every channel]")
def share_command(session: Session, note: str, to: str) -> None:
    """Post the latest findings and answer, with NOTE above them. It shows them first, and asks."""
    session.refresh_settings()
    workspace, screen = session.workspace, session.screen
    if not (channels := channels_in(workspace.settings, workspace.state.env, to)):
        raise ShelloError(HOW_TO_ADD)
    findings = current_findings(
        workspace.conversation.record, workspace.masker.mask, latest_notice(workspace)
    )
    if not (findings or note):
        raise ShelloError("There is no finding or answer to share yet. Try /triage, or ask.")
    origin = origin_line(time.time(), f"conversation {workspace.conversation.id}")
    text = fitted("\n\n".join(filter(None, [origin, workspace.masker.mask(note), findings])))
    screen.say(f"\n{text}\n")
    if not _confirm(session, channels):
        screen.note("Not posted.")
        return
    message = ChannelMessage(text, "share")
    _report(session, [(one, post(message, one, workspace.state.env)) for one in channels])


def _confirm(session: Session, channels: list[Channel]) -> bool:
    where = ", ".join(f"{one.name} ({one.destination})" for one in channels)
    question = f"Post this to {where}? [Y] Yes   [N] No"
    if session.options.interactive:
        key = session.keyboard.ask(lambda: session.screen.say(question, "bold"), ANSWERS, "n")
        return key == "y"
    session.screen.say(question)
    return ANSWERS.get(session.script.next_line_among(ANSWERS)) == "y"


def _report(session: Session, posted: list[tuple[Channel, Path]]) -> None:
    """Waits a little for each channel, and says whether it has the message."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    for channel, file in posted:
        outbox = Outbox.of(channel)
        while file.exists() and not outbox.trouble() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        if file.exists() and (backlog := describe_backlog(outbox)):
            session.screen.warn(f"Not yet posted to {channel.name}: {backlog}")
            session.notices.backlog.note_told(outbox, channel.name)
        else:
            session.screen.done(f"Posted to {channel.name}.")
