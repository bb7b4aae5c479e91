from collections.abc import Generator

from shello.agent.progress import Progress
from shello.agent.remembering import draft_lesson
from shello.errors import UsageError
from shello.notes import Note
from shello.notes.lesson import Lesson, save
from shello.notes.note import slug
from shello.paths import from_home
from shello.repl.dialog import confirm
from shello.repl.session import Session
from shello.text import counted, one_line

TITLE_CHARS = 80
MOST_LISTED = 50
HOW_TO_START = (
    "No notes yet. Put a runbook in .shello/runbooks/NAME.md or ~/.shello_cli/runbooks/NAME.md, "
    "or save the lesson of an incident with /remember."
)


def do_notes(session: Session, words: str) -> None:
    screen, workspace = session.screen, session.workspace
    by_name, problems = workspace.notes.at(workspace.state.cwd)
    wanted = slug(words.removeprefix("note:"))
    found = [n for n in by_name.values() if wanted in slug(f"{n.name} {n.description}")]
    if note := by_name.get(wanted):
        screen.note(from_home(str(note.path)))
        screen.say(note.description, "bold")
        screen.say(f"\n{note.body}")
        return
    if found:
        found.sort(key=lambda note: note.kind == "lesson")
        screen.table(("Note", "Kind", "From", "About"), map(_row, found[:MOST_LISTED]))
        more = f"{counted(len(found), 'note')} in all. " if found[MOST_LISTED:] else ""
        screen.note(f"{more}/notes NAME shows one, and /notes WORDS finds some.")
    elif not (words or problems):
        screen.tell(HOW_TO_START)
    for problem in problems:
        screen.warn(f"Not in use: {problem}")
    if words and not found:
        raise UsageError(f"No note is named or described as '{words}'.")


def do_remember(session: Session, text: str) -> None:
    session.refresh_settings()
    screen, workspace = session.screen, session.workspace
    drafts: list[Lesson] = []

    def drafting() -> Generator[Progress, None, None]:
        drafts.append((yield from draft_lesson(workspace, text)))

    session.follow(drafting())
    (lesson,) = drafts
    path = lesson.path(workspace.notes.at(workspace.state.cwd).by_name)
    draft = lesson.as_text(path.stem)
    screen.say(f"\n{draft}")
    if not lesson.errors:
        screen.warn(
            "No error here is particular enough to recognise, so it will not come up unasked."
        )
    question = f"Save this as {from_home(str(path))}? [Y] Yes   [N] No"
    if session.options.interactive:
        accepted = confirm(screen, question)
    else:
        screen.say(question)
        accepted = session.read_reply("").lower() in ("y", "yes")
    if accepted:
        save(path, draft)
        screen.done("Saved. It is a plain file: edit or delete it as you like.")
    else:
        screen.note("Not saved. /remember TEXT puts the cause in your own words.")


def _row(note: Note) -> tuple[str, ...]:
    source = "project" if note.from_project else "you"
    return note.name, note.kind, source, one_line(note.description, TITLE_CHARS)
