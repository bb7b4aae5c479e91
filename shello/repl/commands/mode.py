"""/mode: shows or chooses what the model may run without asking."""

import click

from shello.commands.declaration import declare
from shello.errors import UsageError
from shello.repl.session import Session
from trust import Mode

MEANINGS: dict[str, str] = {
    Mode.READ_ONLY: "reads run, and changes are refused",
    Mode.ASK: "reads run, and all else asks",
    Mode.AI: "what the model calls safe runs too, unless it is critical or changes production",
    Mode.YOLO: "everything runs, unless it is critical",
}
ALIASES = {"readonly": Mode.READ_ONLY, "ai-judged": Mode.AI, "ai-driven": Mode.AI}


def _complete_mode(_: click.Context, __: click.Parameter, prefix: str) -> list[str]:
    return [mode.value for mode in Mode if mode.startswith(prefix)]


@declare()
@click.argument("name", metavar=f"[{'|'.join(Mode)}]", default="", shell_complete=_complete_mode)
def mode_command(session: Session, name: str) -> None:
    guard = session.workspace.guard
    if not name:
        session.screen.menu(MEANINGS, guard.policy.mode)
        if not guard.policy.enabled:
            session.screen.warn("The settings turn trust off. Choosing a mode turns it on.")
        return
    modes = {mode.value: mode for mode in Mode} | ALIASES
    mode = modes.get(name.lower().replace("_", "-"))
    if mode is None:
        raise UsageError(f"There is no mode '{name}'. The modes are: {', '.join(Mode)}.")
    guard.set_mode(mode)
    session.screen.done(f"Mode {mode}: {MEANINGS[mode]}.")
