"""/report, which writes the conversation as an incident report."""

import os
from pathlib import Path

import click

from shello.commands.declaration import TextArgument, declare
from shello.errors import ShelloError, UsageError
from shello.jobs.updates import log_job_states
from shello.repl.session import Session
from shello.report import format_of, holds_other_content, render, save
from shello.report.draft import draft_summary


@declare()
@click.argument("name", cls=TextArgument, metavar="[FILE]", default="")
@click.option("--draft", is_flag=True, help="Have the model draft a summary, marked as a draft.")
def report_command(session: Session, name: str, draft: bool) -> None:
    """Write an incident report, on the screen or to a .md, .html, .jsonl or .csv file."""
    workspace = session.workspace
    if not workspace.conversation.record:
        raise ShelloError("Nothing has happened in this conversation yet.")
    if name.startswith("-"):
        raise click.UsageError(
            "FILE may end in .md, .html, .jsonl or .csv. The one option is --draft."
        )
    path = Path(workspace.state.cwd, os.path.expanduser(name))
    if name and holds_other_content(path):
        raise UsageError(f"{path} exists and is not a report. Choose another name.")
    log_job_states(workspace)
    if draft:
        session.refresh_settings()
        session.follow(draft_summary(workspace))
    text = render(
        workspace.store, workspace.outputs, format_of(name), workspace.conversation.record
    )
    if name:
        save(path, text)
        session.screen.done(f"Wrote {path}")
    else:
        print(text, end="", flush=True)
