"""Lays the report's sections out as a conversation's live page."""

import functools
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from cachetools import LRUCache

from shello.conversation import CommandRecord, Store
from shello.conversation.events import Citation
from shello.jobs.status import find_job
from shello.report.fold import read_incident
from shello.report.html import header_html, section_html
from shello.report.incident import Incident
from shello.text import counted, one_line
from shello.web.layout import framed, text
from shello.web.listing import jobs_list
from trust import Masker

MAX_OPEN_PAGES = 8
MAX_QUESTIONS = 100
_CONTROLS = Path(__file__).with_name("controls.html")
_EMPTY = (
    "<header><h1>Nothing has happened yet</h1>"
    '<p class="quiet">What you do in Shello will show here.</p></header>'
)


class IncidentPages:
    """Renders conversations, and folds each again only when its log has grown."""

    def __init__(self, store: Store, masker: Masker) -> None:
        self._store = store
        self._masker = masker
        self._controls = _CONTROLS.read_text("utf-8")
        self._pages: LRUCache[object, _FoldedPage] = LRUCache(MAX_OPEN_PAGES)
        self._lock = threading.Lock()

    def page(self, conversation: str) -> str:
        store, mask = self._store, self._masker.mask
        with self._lock:  # a secret that has been learnt since must be masked in all of it
            key = conversation, self._masker.known_secrets
            page = self._pages.setdefault(key, _FoldedPage(store, conversation, mask))
        with page.lock:
            page.refresh()
            title, sections, related = page.title, page.sections, {conversation, *page.jobs}
        # A job's state can change with no event, as when its process is killed.
        jobs = [find_job(store, name) for name in store.jobs() if name in related]
        content = (
            sections
            + f'<section id="jobs"><h2>Jobs</h2>{jobs_list(jobs, mask)}</section>' * bool(jobs)
        )
        return framed(title, content, script="incident.js", beside=self._controls)


class _FoldedPage:
    """A conversation's sections, as of the last `refresh`."""

    def __init__(self, store: Store, conversation: str, mask: Callable[[str], str]) -> None:
        self.lock = threading.Lock()
        self.title, self.sections = "New conversation", _EMPTY
        self.jobs: Sequence[str] = ()
        self._store = store
        self._conversation = conversation
        self._mask = functools.cache(mask)
        self._version: object = None

    def refresh(self) -> None:
        store, conversation = self._store, self._conversation
        logs = [(store.length(name), store.open_since(name)) for name in (conversation, *self.jobs)]
        if logs != self._version and logs[0][0]:
            incident = read_incident(store, conversation, self._mask)
            self.title, self.sections, self.jobs = (
                incident.title,
                _laid_out(incident),
                incident.jobs,
            )
            self._version = logs


def _laid_out(incident: Incident) -> str:
    def sections(*names: str) -> str:
        # Each has its place even when empty, so that its arrival moves no other's nodes.
        return "".join(f"<div>{section_html(name, incident, _address)}</div>" for name in names)

    timeline, questions = incident.timeline[::-1], incident.questions[::-1][:MAX_QUESTIONS]
    newest_first = incident._replace(timeline=timeline, questions=questions)
    steps = section_html("activity", newest_first, _address, "Timeline, newest first")
    answers = section_html("questions", newest_first, _address, "Questions, newest first")
    if more := len(incident.questions) - len(questions):
        answers += f'<p class="quiet">The report has {counted(more, "earlier question")} too.</p>'
    return (
        f"{header_html(incident)}<main>"
        f'<div class="overview">{sections("summary", "charts")}</div>'
        f'<div class="steps">{steps}</div>'
        f'<div class="evidence">{sections("suspects", "findings")}<div>{answers}</div>'
        f"{sections('edits', 'plans')}{_outputs(incident)}</div></main>"
    )


def _address(citation: Citation) -> str:
    return f"#output={citation.cache_id}&line={citation.first}-{citation.last}"


def _outputs(incident: Incident) -> str:
    commands = [command for command in incident.commands.values() if not command.is_empty]
    rows = "".join(map(_output, reversed(commands)))
    section = f'<section id="outputs"><h2>Outputs</h2><ul class="listing">{rows}</ul></section>'
    return section if rows else ""


def _output(command: CommandRecord) -> str:
    started, finished = command
    name, line = text(started.cache_id), text(one_line(started.command, 160))
    size = counted(finished.total_lines, "line") if finished else command.status
    return (
        f'<li><a href="#output={name}">{name} <code>{line}</code></a>'
        f'<span class="quiet">{"withheld" if started.reads_credentials else size}</span></li>'
    )
