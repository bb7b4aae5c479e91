"""/notes and /remember: list the notes, and save a lesson or a runbook."""

import re
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TypeVar

import click

from shello.agent.progress import Progress
from shello.agent.workflows.lessons import draft_lesson
from shello.agent.workflows.runbooks import draft_runbook
from shello.commands.declaration import TextArgument, declare
from shello.commands.registry import SLASH_COMMANDS
from shello.commands.slash_syntax import split_words
from shello.errors import ShelloError, UsageError
from shello.jobs.updates import log_job_states
from shello.notes import Note
from shello.notes.lesson import save
from shello.notes.library import RUNBOOKS
from shello.notes.note import MAX_NAME_CHARS, parse_note, slug
from shello.notes.runbook import NAME
from shello.paths import abbreviate_home, data_dir
from shello.repl.session import Session
from shello.repl.slash import SYNONYMS
from shello.text import counted, one_line, printable

T = TypeVar("T")
MAX_TITLE_CHARS = 80
MAX_LISTED = 50
CHOICES = {"y": "Yes", "e": "Edit", "n": "No"}
HOW_TO_START = (
    "No notes yet. Put a runbook in .shello/runbooks/NAME.md or ~/.shello_cli/runbooks/NAME.md, "
    "or save the lesson of an incident with /remember."
)


@declare()
@click.argument("words", cls=TextArgument, metavar="[NAME|WORDS]", default="")
def notes_command(session: Session, words: str) -> None:
    screen, workspace = session.screen, session.workspace
    by_name, problems = workspace.notes.at(workspace.state.cwd)
    wanted = slug(words.removeprefix("note:"))
    found = [n for n in by_name.values() if wanted in slug(f"{n.name} {n.description}")]
    if note := by_name.get(wanted):
        screen.note(abbreviate_home(str(note.path)))
        screen.say(note.description, "bold")
        screen.say(f"\n{note.body}")
        return
    if found:
        found.sort(key=lambda note: note.kind == "lesson")
        screen.table(("Note", "Kind", "From", "About"), map(_row, found[:MAX_LISTED]))
        more = f"{counted(len(found), 'note')} in all. " if found[MAX_LISTED:] else ""
        screen.note(f"{more}/notes NAME shows one, and /notes WORDS finds some.")
    elif not (words or problems):
        screen.tell(HOW_TO_START)
    for problem in problems:
        screen.warn(f"Not in use: {problem}")
    if words and not found:
        raise UsageError(f"No note is named or described as '{words}'.")


@declare(
    examples=(
        "/remember the connection pool was too small",
        "/remember --runbook restart service=checkout namespace=shop",
    )
)
@click.argument("text", cls=TextArgument, default="")
@click.option("--runbook", metavar="NAME", help="Save its commands as /NAME. TEXT is NAME=VALUE...")
def remember_command(session: Session, text: str, runbook: str | None) -> None:
    session.refresh_settings()
    log_job_states(session.workspace)
    if runbook is None:
        _remember_lesson(session, text)
    else:
        _remember_runbook(session, runbook, text)


def _remember_lesson(session: Session, text: str) -> None:
    screen, workspace = session.screen, session.workspace
    lesson = _drafted(session, draft_lesson(workspace, text))
    path = lesson.path(workspace.notes.at(workspace.state.cwd).by_name)
    draft = lesson.as_text(path.stem)
    screen.say(f"\n{draft}")
    if not lesson.errors:
        screen.warn(
            "No error here is particular enough to recognise, so it will not come up by itself."
        )
    unanswered = "y" if text else "n"  # nobody has read a model's draft
    if _review(session, path, draft, unanswered, lesson.without_deleted_errors):
        screen.done("Saved. It is a plain file: edit or delete it as you like.")
    else:
        screen.note("Not saved. /remember TEXT puts the cause in your own words.")


def _remember_runbook(session: Session, name: str, text: str) -> None:
    workspace, path = session.workspace, data_dir() / RUNBOOKS / f"{name}.md"
    if not re.fullmatch(NAME, name) or len(name) > MAX_NAME_CHARS:
        raise UsageError("A runbook's name is small letters, digits and hyphens, like restart-api.")
    is_command = f"/{name}" in SLASH_COMMANDS or f"/{name}" in SYNONYMS
    if is_command or name in workspace.notes.at(workspace.state.cwd).by_name or path.exists():
        raise UsageError(f"A command or a note is named {name} already. Choose another name.")
    pairs = [word.partition("=") for word in split_words(text)]
    if not all(re.fullmatch(NAME, key) and value for key, _, value in pairs):
        raise UsageError("Give each parameter as name=VALUE, like service=checkout.")
    parameters = {key: value for key, _, value in pairs}
    draft = _drafted(
        session, draft_runbook(workspace, name, parameters, session.shell.expand_aliases)
    )
    session.screen.say(f"\n{draft}")
    if _review(session, path, draft, "n"):
        session.screen.done(f"Saved. /{name} runs it, and /{name} --help shows it.")
    else:
        session.screen.note("Not saved.")


def _drafted(session: Session, drafting: Generator[Progress, None, T]) -> T:
    drafts: list[T] = []

    def keeping() -> Generator[Progress, None, None]:
        drafts.append((yield from drafting))

    session.follow(keeping())
    return drafts[0]


def _review(
    session: Session, path: Path, draft: str, unanswered: str, tidy: Callable[[str], str] = str
) -> bool:
    """Lets the user edit a draft, and saves it if they agree. `tidy` follows each edit."""
    screen, workspace, problem = session.screen, session.workspace, ""
    while (key := _ask_to_save(session, path, unanswered, may_save=not problem)) == "e":
        try:
            draft = workspace.masker.mask(tidy(_edit_text(draft, workspace.state.env)))
            screen.say(f"\n{draft}")
            problem = _parse_error(draft, path)
        except click.ClickException as error:
            screen.error(f"{error.format_message()}. Set $EDITOR to choose another editor.")
        if problem:
            screen.error(problem)
    if key == "y":
        save(path, draft)
    return key == "y"


def _ask_to_save(session: Session, path: Path, unanswered: str, *, may_save: bool) -> str:
    """`unanswered` holds where the next line of a script is no answer, but a line of its own."""
    choices = {key: label for key, label in CHOICES.items() if may_save or key != "y"}
    keys = "   ".join(f"[{key.upper()}] {label}" for key, label in choices.items())
    question = f"Save this as {abbreviate_home(str(path))}? {keys}"
    if session.options.interactive:
        return session.keyboard.ask(lambda: session.screen.say(question, "bold"), choices, "n")
    session.screen.say(question)
    answers = {word: key for key, label in CHOICES.items() for word in (key, label.lower())}
    key = answers.get(session.script.next_line_among(answers), unanswered)
    return key if key in choices else "n"


def _edit_text(text: str, env: dict[str, str]) -> str:
    editor = env.get("VISUAL") or env.get("EDITOR")
    edited = click.edit(text.encode(), editor, env, require_save=False, extension=".md")
    return printable((edited or b"").decode("utf-8-sig", "replace"))


def _parse_error(text: str, path: Path) -> str:
    try:
        parse_note(text, path, "lesson", from_project=False)
    except ShelloError as error:
        return str(error)
    return ""


def _row(note: Note) -> tuple[str, ...]:
    source = "project" if note.from_project else "you"
    return note.name, note.kind, source, one_line(note.description, MAX_TITLE_CHARS)
