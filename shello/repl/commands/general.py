from shello.repl.commands import SLASH_COMMANDS
from shello.repl.session import Session


def do_help(session: Session, _: str) -> None:
    session.screen.say("Type a command to run it, or a question to ask the model.")
    session.screen.note("! forces the shell, ? forces the model, and a leading space is private.\n")
    rows = ((f"{name} {slash.arguments}", slash.summary) for name, slash in SLASH_COMMANDS.items())
    session.screen.table(("", ""), rows)


def do_quit(session: Session, _: str) -> None:
    raise EOFError
