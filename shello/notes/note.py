"""Parses a note: Markdown, with or without the front matter of a SKILL.md."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from shello.errors import ShelloError
from shello.settings.parse.files import read_text
from shello.text import encodable, printable

Kind = Literal["note", "agent", "lesson"]

SKILL_FILE = "skill.md"  # in any case
MAX_BYTES = 100_000
MAX_FRONT_MATTER_CHARS = 8_000
MAX_NAME_CHARS = 64
MAX_DESCRIPTION_CHARS = 1024
MAX_CAUSE_CHARS = 200  # of a lesson's description, which is shown in one line


class Note(NamedTuple):
    """A runbook, a skill, a sub-agent's instructions or a lesson."""

    name: str
    description: str
    body: str
    kind: Kind
    path: Path
    from_project: bool
    fingerprints: tuple[str, ...] = ()  # of the errors that a lesson is about
    seen: str = ""  # its date
    model: str = ""  # that a sub-agent asks for
    parameters: dict[str, str] | None = None  # of a runbook that can be run, each with an example

    @property
    def folder(self) -> Path | None:
        """Where a skill keeps its scripts and references."""
        return self.path.parent if self.path.name.lower() == SKILL_FILE else None


def read_note(path: Path, kind: Kind, *, from_project: bool) -> Note:
    """Reads and parses a note. Raises ShelloError, with the file and the cause."""
    return parse_note(read_text(path, MAX_BYTES), path, kind, from_project=from_project)


def parse_note(text: str, path: Path, kind: Kind, *, from_project: bool) -> Note:
    fields, body = _split_front_matter(path, text)
    own_name = path.parent.name if path.name.lower() == SKILL_FILE else path.stem
    name = slug(_text(path, fields, "name") or own_name)
    if not 0 < len(name) <= MAX_NAME_CHARS:
        raise ShelloError(
            f"{path}: its name needs 1 to {MAX_NAME_CHARS} letters, digits or hyphens"
        )
    description = _text(path, fields, "description") or _text(path, fields, "title") or _title(body)
    if not description:
        raise ShelloError(f"{path}: is empty")
    if len(description) > MAX_DESCRIPTION_CHARS:
        raise ShelloError(f"{path}: its description is over {MAX_DESCRIPTION_CHARS:,} characters")
    note = Note(name, description, body, kind, path, from_project)
    if kind == "agent":
        return note._replace(model=_text(path, fields, "model"))
    if kind == "note" and not note.folder and "parameters" in fields:
        return note._replace(parameters=_parameters(fields["parameters"]))
    if kind != "lesson" or not isinstance(metadata := fields.get("metadata"), dict):
        return note
    fingerprints = tuple(_text(path, metadata, "errors").split())
    return note._replace(fingerprints=fingerprints, seen=_text(path, metadata, "seen"))


def slug(text: str) -> str:
    """Returns the words of a text in lower case, joined by hyphens."""
    return "-".join(re.findall(r"\w+", text.lower()))


def _split_front_matter(path: Path, text: str) -> tuple[dict[str, Any], str]:
    opening = re.match(r"\s*---[^\S\n]*\n", text)
    if not opening:
        return {}, text.strip()
    closing = re.compile(r"(?m)^(---|\.\.\.)[^\S\n]*$").search(text, opening.end())
    if not closing:
        raise ShelloError(f"{path}: its front matter has no closing --- line")
    if closing.start() > MAX_FRONT_MATTER_CHARS:
        raise ShelloError(f"{path}: its front matter is over {MAX_FRONT_MATTER_CHARS:,} characters")
    # The blank lines keep the line numbers of an error true.
    front = "\n" * opening[0].count("\n") + text[opening.end() : closing.start()]
    return _fields(path, front.replace("\xa0", " ")), text[closing.end() :].strip()


def _fields(path: Path, front: str) -> dict[str, Any]:
    import yaml

    # Many published skills have a colon in an unquoted description, which YAML forbids.
    front = re.sub(
        r"(?im)^(description: +)([^\s\"'|>].*: .*)$(?!\n +\S)",
        lambda line: line[1] + "'" + line[2].replace("'", "''") + "'",
        front,
    )
    try:
        fields = yaml.load(front, getattr(yaml, "CBaseLoader", yaml.BaseLoader)) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ShelloError(f"{path}:{line}: its front matter is not YAML: {error.problem}") from None
    except yaml.YAMLError:
        raise ShelloError(f"{path}: its front matter holds a control character") from None
    except RecursionError:
        raise ShelloError(f"{path}: its front matter is nested too deeply") from None
    if not isinstance(fields, dict):
        raise ShelloError(f"{path}: its front matter needs lines such as `description: TEXT`")
    return {key.lower(): value for key, value in fields.items()}


def _text(path: Path, fields: dict[str, Any], key: str) -> str:
    value = fields.get(key, "")
    if not isinstance(value, str):
        raise ShelloError(f"{path}: `{key}` must be text; put quotes around it")
    return " ".join(encodable(printable(value)).split())


def _parameters(given: Any) -> dict[str, str] | None:
    """Reads names, or names with examples. Any other form is for some other program."""
    if isinstance(given, str):
        given = given.replace(",", " ").split()
    if not all(isinstance(name, str) for name in given):
        return None
    examples = given if isinstance(given, dict) else {}
    return {name: text if isinstance(text := examples.get(name), str) else "" for name in given}


def _title(body: str) -> str:
    """Returns the first line with a word in it. One too long for a title is cut at a word."""
    found = re.search(r"\w.*", re.sub(r"(?s)\A<!--.*?-->", "", body))
    title = " ".join(printable(found[0]).split()) if found else ""
    return (
        title
        if len(title) <= MAX_DESCRIPTION_CHARS
        else title[:MAX_DESCRIPTION_CHARS].rpartition(" ")[0]
    )
