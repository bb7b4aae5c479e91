"""Renders the list of conversations and jobs."""

from collections.abc import Callable, Iterable

from shello.conversation import Store
from shello.jobs.status import Job, all_jobs
from shello.report.wording import utc
from shello.text import one_line
from shello.web.layout import framed, text

MAX_LISTED = 50
_OPEN = '<b class="good">open</b>'
_NONE_YET = '<p class="quiet">None yet. What you do in Shello will show here.</p>'
_TONES = {"running": "good", "waiting": "doubt", "failed": "bad", "crashed": "bad"}


def list_page(store: Store, mask: Callable[[str], str], *, show_all: bool) -> str:
    """Returns the page. Jobs that are at work come first, and all else from the newest."""
    jobs = sorted(all_jobs(store), key=lambda job: -job.definition.at)
    job_ids = {job.id for job in jobs}
    stored = store.conversations(limit=-1 if show_all else MAX_LISTED + len(jobs) + 1)
    conversations = [one for one in stored if one.id not in job_ids]
    ended, limit = [job for job in jobs if not job.owner], None if show_all else MAX_LISTED
    rows = (
        _row(one.id, mask(one.title), one.updated, _OPEN if store.owner(one.id) else "")
        for one in conversations[:limit]
    )
    lists = {
        "Jobs at work": jobs_list([job for job in jobs if job.owner], mask),
        "Conversations": _list(rows) or _NONE_YET,
        "Jobs that have ended": jobs_list(ended[:limit], mask),
    }
    content = "".join(f"<h2>{title}</h2>{items}" for title, items in lists.items() if items)
    if not show_all and max(len(conversations), len(ended)) > MAX_LISTED:
        content += '<p><a href="?all">Show the older ones too</a></p>'
    return framed("Conversations", f"<main><h1>Shello</h1>{content}</main>", script="list.js")


def jobs_list(jobs: Iterable[Job], mask: Callable[[str], str]) -> str:
    def state(job: Job) -> str:
        detail = text(one_line(mask(job.detail), 200))
        return f'<b class="{_TONES.get(job.state, "quiet")}">{job.state}</b> {detail}'

    return _list(_row(job.id, mask(job.title), job.definition.at, state(job)) for job in jobs)


def _list(rows: Iterable[str]) -> str:
    items = "".join(rows)
    return f'<ul class="listing">{items}</ul>' if items else ""


def _row(name: str, title: str, at: float, state: str) -> str:
    return (
        f'<li><a href="./{text(name)}">{text(one_line(title, 200)) or "(untitled)"}</a>'
        f'<span class="quiet">{state} {utc(at, "%d %b %H:%M")} UTC · {text(name)}</span></li>'
    )
