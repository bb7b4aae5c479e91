from shello.repl.commands import SECTIONS, find, usage
from shello.repl.session import Session


def do_help(session: Session, name: str) -> None:
    screen = session.screen
    if name:
        name = "/" + name.removeprefix("/")
        screen.say(f"{usage(name)}\n{find(name).summary}")
        return
    screen.say("Type a command to run it, or a question to ask the model.")
    screen.note("! forces the shell and ? the model.\nA line that starts with a space is private.")
    for title, section in SECTIONS.items():
        screen.say(f"\n{title}", "bold")
        for command, slash in section.items():
            screen.say(f"  {command:<11}{slash.summary}")
    screen.note("\n/help NAME shows a command's arguments.")


def do_quit(session: Session, _: str) -> None:
    raise EOFError
