"""Finds the notes that apply in a directory: those of its projects, then the user's."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from shello.errors import ShelloError
from shello.notes.note import SKILL_FILE, Kind, Note, read_note
from shello.paths import NOTE_FOLDERS, data_dir
from shello.settings import project

LESSONS = "lessons"
RUNBOOKS = "runbooks"
KINDS: dict[str, Kind] = {"agents": "agent", LESSONS: "lesson"}
SUFFIXES = (".md", ".markdown")
NOT_NOTES = ("shello.md", "readme.md")
MAX_ENTRIES = 20_000
MAX_DEPTH = 5


class Notes(NamedTuple):
    """The notes that apply in a directory, and the files that could not be used."""

    by_name: dict[str, Note]
    problems: list[str]  # each names a file that is not in use, and why


class NoteLibrary:
    """Finds notes. It looks at the disk each time, and reads again only what has changed."""

    def __init__(self) -> None:
        self._cache: dict[str, tuple[tuple[int, ...], Note | str]] = {}
        self._reported: set[str] = set()

    def at(self, cwd: str) -> Notes:
        """Returns the notes that apply in `cwd`. Of two with one name, the nearer wins."""
        notes = Notes({}, [])
        for root in _roots(cwd):
            for entry, kind in _NoteFinder(root, notes.problems).files():
                note = self._note(entry, kind, from_project=root != data_dir())
                if isinstance(note, str):
                    notes.problems.append(note)
                elif (first := notes.by_name.setdefault(note.name, note)) is not note:
                    notes.problems.append(f"{note.path}: {first.path} has the same name")
        return notes

    def runbooks(self, cwd: str) -> dict[str, Note]:
        """Returns the notes that `/NAME` runs."""
        return {name: n for name, n in self.at(cwd).by_name.items() if n.parameters is not None}

    def has_lessons(self, cwd: str) -> bool:
        return any(os.path.isdir(root / LESSONS) for root in _roots(cwd))

    def new_problems(self, cwd: str) -> list[str]:
        """Returns the problems that no earlier call has returned."""
        new = [problem for problem in self.at(cwd).problems if problem not in self._reported]
        self._reported.update(new)
        return new

    def _note(self, entry: os.DirEntry[str], kind: Kind, *, from_project: bool) -> Note | str:
        try:
            status = entry.stat()
        except OSError as error:
            return f"{entry.path}: cannot be read: {error.strerror}"
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        known = self._cache.get(entry.path)
        if not known or known[0] != version:
            try:
                known = version, read_note(Path(entry.path), kind, from_project=from_project)
            except ShelloError as error:
                known = version, str(error)
            self._cache[entry.path] = known
        return known[1]


def _roots(cwd: str) -> list[Path]:
    return [*project.folders(Path(cwd)), data_dir()]


class _NoteFinder:
    """Walks one folder for note files, within limits."""

    def __init__(self, root: Path, problems: list[str]):
        self._root = root
        self._problems = problems
        self._project = None if root == data_dir() else os.path.realpath(root.parent)
        self._visited: set[str] = set()
        self._entries = 0

    def files(self) -> Iterator[tuple[os.DirEntry[str], Kind]]:
        if os.path.isdir(self._root) and self._may_follow(str(self._root)):
            yield from self._under(str(self._root), "note", 0)

    def _under(
        self, folder: str, kind: Kind, depth: int
    ) -> Iterator[tuple[os.DirEntry[str], Kind]]:
        entries = self._list(folder, depth)
        skill = [entry for entry in entries if depth and entry.name.lower() == SKILL_FILE]
        for entry in skill or entries:  # the rest of a skill's folder is the skill's own
            name = entry.name.lower()
            if name.startswith(".") or name in NOT_NOTES:
                continue
            if entry.is_symlink() and not self._may_follow(entry.path):
                continue
            if name.endswith(SUFFIXES):
                yield entry, kind
            elif (depth or self._project or name in NOTE_FOLDERS) and os.path.isdir(entry):
                inner = kind if depth else KINDS.get(name, "note")
                yield from self._under(entry.path, inner, depth + 1)
            elif depth and name.endswith((".txt", ".rst", ".mdx")):
                self._problems.append(f"{entry.path}: a note's name must end in .md")

    def _list(self, folder: str, depth: int) -> list[os.DirEntry[str]]:
        if (real := os.path.realpath(folder)) in self._visited or self._entries > MAX_ENTRIES:
            return []
        self._visited.add(real)
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            self._problems.append(f"{folder}: cannot be read: {error.strerror}")
            return []
        self._entries += len(entries)
        if self._entries > MAX_ENTRIES or depth > MAX_DEPTH:
            limits = f"{MAX_ENTRIES:,} files or {MAX_DEPTH} levels"
            self._problems.append(f"{folder}: is past the limit of {limits}")
            return []
        return entries

    def _may_follow(self, path: str) -> bool:
        """Returns whether a link is safe to follow, and notes a problem if not.

        A note goes to a model, so a repository's link must not make one of a private file.
        """
        real = os.path.realpath(path)
        if not self._project:
            return True
        if not Path(real).is_relative_to(self._project):
            self._problems.append(f"{path}: links out of the project; copy it in")
        elif path.lower().endswith(SUFFIXES) and not real.lower().endswith(SUFFIXES):
            self._problems.append(f"{path}: links to a file that is not Markdown")
        else:
            return True
        return False
