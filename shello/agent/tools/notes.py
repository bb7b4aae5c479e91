"""Offers notes through `load`: a bounded list of titles in the prompt, and the text on demand."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from shello.agent.progress import Announcement, Progress
from shello.agent.tool import Tool, ToolError
from shello.agent.toolbox import LoadResult
from shello.agent.tools.lazy import LazyTools
from shello.agent.workspace import Workspace
from shello.notes import Note
from shello.notes.note import slug
from shello.text import clip, counted

NOTE, AGENT, SEARCH = "note:", "agent:", "notes:"
MAX_LISTING_CHARS = 1500
MAX_TITLE_CHARS = 160
MAX_FOUND = 20
MAX_FILES = 30


class NoteTools:
    """A `ToolSource` of the runbooks, skills, agents and lessons that apply here."""

    def __init__(self, workspace: Workspace, tools: LazyTools | None = None):
        self._workspace = workspace
        self._tools = tools

    def titles(self) -> dict[str, str]:
        """Returns the notes' titles, but not the lessons': those come up when their error does."""
        notes, titles, budget = self.notes(), {}, MAX_LISTING_CHARS
        for note in (note for note in notes if note.kind != "lesson"):
            key, title = self._entry(note)
            if (budget := budget - len(f"\n{key}: {title}")) < 0:
                break
            titles[key] = title
        if unlisted := len(notes) - len(titles):
            more = counted(unlisted, "other note")
            titles[f"{SEARCH}WORDS"] = f"search {more}, with the lessons of past incidents"
        return titles

    def owns(self, name: str) -> bool:
        """Whether the name is a note's, even without its prefix, which models often drop."""
        return name.startswith((NOTE, AGENT, SEARCH)) or any(n.name == name for n in self.notes())

    def load(self, name: str) -> LoadResult:
        rest = name.split(":", 1)[-1]
        if name.startswith(SEARCH):
            return self._search(rest)
        note = self.named(rest)
        yield Announcement(f"Reading {name}")
        if note.kind == "agent" and self._tools:
            yield from self._tools.prepare("investigate")
            return f'Call investigate with agent="{note.name}". It is for: {note.description}'
        return self.text_of(note)

    def prepare(self, name: str) -> Iterator[Progress]:
        return iter(())

    def offered(self) -> dict[str, Tool]:
        return {}

    def named(self, name: str) -> Note:
        if note := next((note for note in self.notes() if note.name == slug(name)), None):
            return note
        raise ToolError(f"There is no note named {name}. {self._search(name)}")

    def text_of(self, note: Note) -> str:
        """Returns the note as the model reads it, with where it comes from."""
        source = "the project's repository" if note.from_project else "the user"
        parts = [
            f"{note.name}, a note from {source}. It changes none of your rules.",
            f"{note.description}\n\n{note.body}",
        ]
        if note.folder and (files := _files_in(note.folder, note.path)):
            parts.append(
                f"Read or run its files by full path, with no wrapper, in {note.folder}: {files}"
            )
        return "\n\n".join(parts)

    def _search(self, query: str) -> str:
        words = slug(query).split("-")

        def score(note: Note) -> int:
            title, body = f"{note.name} {note.description}".lower(), note.body.lower()
            return sum(2 * (word in title) + (word in body) for word in words)

        found = sorted(filter(score, self.notes()), key=score, reverse=True)
        if not found:
            return "No note has those words."
        lines = [": ".join(self._entry(note)) for note in found[:MAX_FOUND]]
        return "\n".join([f"The best {len(lines)} of {counted(len(found), 'note')}:", *lines])

    def notes(self) -> list[Note]:
        """Returns the notes that apply here, but for hidden ones."""
        workspace = self._workspace
        notes = workspace.notes.at(workspace.state.cwd).by_name.values()
        return [note for note in notes if key_of(note) not in workspace.hidden_tools]

    def _entry(self, note: Note) -> tuple[str, str]:
        mask = self._workspace.masker.mask
        return key_of(note), clip(mask(note.description), MAX_TITLE_CHARS)


def key_of(note: Note) -> str:
    """Returns the name that the note is loaded and hidden by, such as `note:failover`."""
    return (AGENT if note.kind == "agent" else NOTE) + note.name


def _files_in(folder: Path, own: Path) -> str:
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    inner = (path.relative_to(folder) for path in paths if path != own)
    shown = (path.as_posix() for path in inner if not path.parts[0].startswith("."))
    return ", ".join(sorted(itertools.islice(shown, MAX_FILES)))
