"""`shello check`: the gate's verdict on a command. Nothing is run."""

import os
import sys
from collections.abc import Iterator

import click
import msgspec

from shello.errors import UsageError
from shello.settings import load_settings
from shello.text import printable
from trust import Gate, Situation, Verdict


@click.command("check", context_settings={"ignore_unknown_options": True})
@click.argument("cmd", required=False)
@click.option(
    "--shell",
    type=click.Choice(["bash", "powershell", "cmd"], case_sensitive=False),
    default="powershell" if os.name == "nt" else "bash",
    show_default=True,
    help="The shell that the command is written for.",
)
@click.option("--batch", is_flag=True, help="Read one JSON string a line from stdin.")
def command(cmd: str | None, shell: str, batch: bool) -> None:
    """Say whether CMD would run unasked (auto), need approval (ask) or is critical, and why."""
    if batch == (cmd is not None):
        raise click.UsageError("Give either one CMD, in quotes, or --batch.")
    gate = Gate(load_settings().trust_policy())
    situation = Situation(os.getcwd(), dict(os.environ), shell)
    for text in _batch() if cmd is None else [cmd]:
        print(_describe(gate, gate.judge(text, situation)), flush=True)


def _batch() -> Iterator[str]:
    for number, row in enumerate(sys.stdin.buffer, 1):
        if text := row.decode("utf-8-sig", errors="replace").strip():
            try:
                yield msgspec.json.decode(text, type=str)
            except msgspec.DecodeError as error:
                raise UsageError(f"Line {number} is not a JSON string: {error}") from None


def _describe(gate: Gate, verdict: Verdict) -> str:
    if not gate.policy.enabled:
        return "auto\tcommand_trust.enabled is false, so nothing is checked"
    reason = verdict.reason
    if verdict.forbidden:
        reason += "; the model is refused this in every mode"
    if verdict.production:
        reason += f"; PRODUCTION: {', '.join(str(t) for t in verdict.targets if t.production)}"
    return f"{verdict.level.name.lower()}\t{printable(reason)}"
