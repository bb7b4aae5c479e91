"""`/NAME ARGUMENTS`: runs a runbook."""

import shlex

from shello.agent.workflows.runbooks import run_runbook
from shello.commands.slash_syntax import HELP_OPTIONS, split_words
from shello.errors import UsageError
from shello.notes import Note
from shello.notes.runbook import steps_in
from shello.paths import abbreviate_home
from shello.repl.session import Session


def runbook_command(session: Session, note: Note, arguments: str) -> None:
    parameters = note.parameters or {}
    usage = f"Use: {' '.join([f'/{note.name}', *map(str.upper, parameters)])}"
    if any(parameters.values()):
        usage += f"\nFor example: /{note.name} {shlex.join(parameters.values())}"
    if arguments in HELP_OPTIONS:
        session.screen.say(f"{usage}\n\n{note.description}\n\n{note.body}")
        return
    if len(words := split_words(arguments)) != len(parameters):
        raise UsageError(usage)
    if session.line_is_private:
        raise UsageError("Not run: a runbook's commands are recorded, and this line is private.")
    if not (steps := steps_in(note.body)):
        raise UsageError(f"{note.path} has no ```sh block to run.")
    used = "".join(step.command for step in steps).replace(" ", "")
    if unused := [name for name in parameters if f"{{{{{name}}}}}" not in used]:
        raise UsageError(f"Not run: no step of {note.path} has {{{{{unused[0]}}}}}.")
    session.refresh_settings()
    session.screen.note(abbreviate_home(str(note.path)))
    values = dict(zip(parameters, words, strict=True))
    session.follow(run_runbook(steps, values, session.workspace))
