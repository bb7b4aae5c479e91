"""`triage`: ranks the suspects of an incident, with no model."""

import json

import click

from shello.commands.declaration import complete_input, declare
from shello.commands.invocation import Invocation
from shello.errors import ShelloError


@declare(examples=("/triage bundle.tgz", "shello triage ./incident --baseline ./healthy"))
@click.argument("source", metavar="INPUT", shell_complete=complete_input)
@click.option("--baseline", metavar="INPUT", help="The same outputs from a healthy time.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")
def command(invocation: Invocation, source: str, baseline: str | None, form: str) -> None:
    """Rank the suspects in a directory or an archive of outputs."""
    from shello.outputs import open_masker
    from truncation.text.inputs import InputError, InputReader
    from truncation.triage.analysers import observe
    from truncation.triage.bundle import read_bundle
    from truncation.triage.render import render_triage

    masker, skipped = open_masker(invocation.settings), list[str]()
    try:
        files, *healthy = (
            read_bundle(
                InputReader([invocation.input_path(name)]), lambda _: masker.stream(), skipped
            )
            for name in filter(None, (source, baseline))
        )
        seen = observe(files, healthy[0] if healthy else None)
    except InputError as error:
        raise ShelloError(str(error)) from error
    seen.not_looked_at += skipped
    text, rows = render_triage(seen)
    if form == "json":
        suspects = [
            row._asdict() | {"evidence": [quote._asdict() for quote in row.evidence]}
            for row in rows
        ]
        text = json.dumps({"text": text, "suspects": suspects}) + "\n"
    invocation.write([text.encode()])
