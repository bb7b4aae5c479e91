"""`shello check`: the gate's verdict on a command. Nothing is run."""

import os

import click

from shello.cli.batch import batch_option, input_texts
from shello.settings import load_settings
from shello.shell import ShellState
from shello.text import printable
from trust import CommandContext, Gate, Level, Verdict
from trust.gate.hosts import is_public


@click.command("check", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="[CMD]")
@click.option(
    "--shell",
    type=click.Choice(["bash", "powershell", "cmd"], case_sensitive=False),
    default="powershell" if os.name == "nt" else "bash",
    show_default=True,
    help="The shell that the command is written for.",
)
@batch_option
def command(words: tuple[str, ...], shell: str, batch: bool) -> None:
    """Say whether CMD would just run (auto), need approval (ask) or is critical, and why."""
    texts = input_texts(words, batch, "CMD")
    gate = Gate(load_settings().trust_policy())
    state = ShellState.inherit()
    context = CommandContext(state.cwd, state.env, shell)
    for text in texts:
        print(_describe(gate, gate.judge(text, context)), flush=True)


def _describe(gate: Gate, verdict: Verdict) -> str:
    if verdict.never:
        return f"critical\t{printable(verdict.reason)}; no mode or approval can allow it"
    if not gate.policy.enabled:
        return "auto\tcommand_trust.enabled is false, so nothing is checked"
    reason = verdict.reason
    if verdict.forbidden:
        reason += "; the model is refused this in every mode"
    if verdict.level is Level.AUTO and (public := list(filter(is_public, verdict.hosts))):
        reason += f"; the model must ask until you have named {', '.join(public)}"
    production = [target for target in verdict.targets if target.production and verdict.production]
    others = [target for target in verdict.targets if target not in production]
    if production:
        reason += f"; PRODUCTION: {', '.join(map(str, production))}"
    if others and (verdict.changes or verdict.level > Level.AUTO):
        reason += f"; target: {', '.join(map(str, others))}"
    return f"{verdict.level.name.lower()}\t{printable(reason)}"
