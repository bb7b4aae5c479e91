"""Renders a report in the chosen format, and saves it."""

from collections.abc import Sequence
from pathlib import Path

from shello.atomic import replace
from shello.conversation import Store
from shello.conversation.events import Event
from shello.errors import ShelloError
from shello.outputs import Outputs
from shello.report import export, html, markdown
from shello.report.document import ReportDocument, Section
from shello.report.error_charts import error_charts
from shello.report.fold import read_incident
from shello.report.sections import BODY, byline_of, section_of
from shello.report.sharing import redact_for_sharing

FORMATS = ("markdown", "html", "jsonl", "csv")
_SUFFIXES = {".html": "html", ".htm": "html", ".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv"}
_OPENINGS = (markdown.OPENING, html.OPENING, *export.OPENINGS)


def format_of(name: str) -> str:
    """Returns the format that a file's suffix stands for, or Markdown."""
    return _SUFFIXES.get(Path(name).suffix.lower(), "markdown")


def render(store: Store, outputs: Outputs, form: str, record: Sequence[Event] | None = None) -> str:
    """Returns the report of a conversation. `record` is for the process that has it open."""
    conversation, mask = outputs.conversation, outputs.masker.mask
    if form in ("jsonl", "csv"):
        events = redact_for_sharing(record or store.events(conversation), mask)
        return export.as_json_lines(events) if form == "jsonl" else export.as_csv(events)
    incident = read_incident(store, conversation, mask, record)
    errors = Section("errors", "Appendix: errors by kind", list(error_charts(incident, outputs)))
    body = [section_of(name, incident) for name in BODY]
    appendix = [section_of("cited", incident), errors, section_of("routine", incident)]
    if form == "html":  # they are too long for a ticket
        appendix.append(section_of("digests", incident))
    document = ReportDocument(incident.title, byline_of(incident), body, appendix)
    return html.page(document) if form == "html" else markdown.page(document)


def save(path: Path, text: str) -> None:
    """Writes a report atomically, readable only by its owner."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device is written to, not replaced
            path.write_bytes(text.encode())
        else:
            replace(path, text.encode())
    except OSError as error:
        raise ShelloError(f"Cannot write {path}: {error.strerror}.") from error


def holds_other_content(path: Path) -> bool:
    """Returns whether the file has content that is not an earlier report."""
    try:
        if not path.is_file():
            return False
        with path.open(encoding="utf-8", errors="replace") as file:
            start = file.read(200)
    except OSError as error:
        raise ShelloError(f"Cannot write {path}: {error.strerror}.") from error
    return bool(start) and not start.startswith(_OPENINGS)
