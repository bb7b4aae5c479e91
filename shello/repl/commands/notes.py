"""/notes and /remember: list the notes, and save a lesson."""

from collections.abc import Generator
from pathlib import Path

import click

from shello.agent.progress import Progress
from shello.agent.workflows.lessons import draft_lesson
from shello.commands.declaration import TextArgument, declare
from shello.errors import ShelloError, UsageError
from shello.jobs.updates import log_job_states
from shello.notes import Note
from shello.notes.lesson import Lesson, save
from shello.notes.note import parse_note, slug
from shello.paths import abbreviate_home
from shello.repl.session import Session
from shello.text import counted, one_line, printable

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


@declare()
@click.argument("text", cls=TextArgument, default="")
def remember_command(session: Session, text: str) -> None:
    session.refresh_settings()
    screen, workspace = session.screen, session.workspace
    log_job_states(workspace)
    drafts: list[Lesson] = []

    def drafting() -> Generator[Progress, None, None]:
        drafts.append((yield from draft_lesson(workspace, text)))

    session.follow(drafting())
    (lesson,) = drafts
    path = lesson.path(workspace.notes.at(workspace.state.cwd).by_name)
    draft, problem = lesson.as_text(path.stem), ""
    screen.say(f"\n{draft}")
    if not lesson.errors:
        screen.warn(
            "No error here is particular enough to recognise, so it will not come up by itself."
        )
    unanswered = "y" if text else "n"  # nobody has read a model's draft
    while (key := _ask_to_save(session, path, unanswered, may_save=not problem)) == "e":
        try:
            edited = _edit_text(draft, workspace.state.env)
            draft = workspace.masker.mask(lesson.without_deleted_errors(edited))
            screen.say(f"\n{draft}")
            problem = _parse_error(draft, path)
        except click.ClickException as error:
            screen.error(f"{error.format_message()}. Set $EDITOR to choose another editor.")
        if problem:
            screen.error(problem)
    if key == "y":
        save(path, draft)
        screen.done("Saved. It is a plain file: edit or delete it as you like.")
    else:
        screen.note("Not saved. /remember TEXT puts the cause in your own words.")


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
