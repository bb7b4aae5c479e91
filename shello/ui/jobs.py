"""Draws a plan, what a job has to tell, and how it has ended."""

import re
import time
from collections import Counter
from collections.abc import Sequence

from rich.table import Table

from shello.conversation.events import JobEnded, JobNotice, Planned
from shello.jobs.notices import JobUpdate
from shello.text import counted, visible
from shello.ui.screen import Screen, plain

MAX_UPDATES_DRAWN = 8  # of one job at a time
COLOURS = {"recovery": "green", "done": "green", "answer": "cyan"} | dict.fromkeys(
    ("failure", "failed", "crashed"), "red"
)
_CITATION = re.compile(r"\bcmd_\d+(:\d+)?")


def draw_plan(screen: Screen, plan: Planned) -> None:
    for number, step in enumerate(plan.steps, 1):
        screen.say(f"{number}. {visible(step.purpose)}", "bold")
        parts = Table.grid(padding=(0, 1))
        parts.add_column(style="dim", justify="right", width=8)
        parts.add_column(overflow="fold")
        for label, text in (("run", step.command), ("check", step.check), ("undo", step.undo)):
            parts.add_row(label, plain(visible(text)))
        screen.draw(parts)
    screen.say()


def draw_job_ending(screen: Screen, ended: JobEnded) -> None:
    {"done": screen.done, "failed": screen.error}.get(ended.state, screen.warn)(ended.detail)


def draw_job_event(screen: Screen, event: JobNotice | JobEnded) -> None:
    """Draws a stored event. A model's answer has been drawn as its reply."""
    if isinstance(event, JobEnded):
        draw_job_ending(screen, event)
    elif event.kind != "answer":
        screen.warn(f"▶ {event.full_text}")


def draw_job_updates(screen: Screen, updates: Sequence[JobUpdate]) -> None:
    """Draws each update under its job's name. Of a long backlog, it draws the end."""
    left = Counter(update.job for update in updates)
    for job, count in left.items():
        if count > MAX_UPDATES_DRAWN:
            earlier = counted(count - MAX_UPDATES_DRAWN, "earlier notice")
            screen.note(f"Job {job} has {earlier}: /jobs show {job}")
    for update in updates:
        left[update.job] -= 1
        if left[update.job] < MAX_UPDATES_DRAWN:
            is_today = time.localtime(update.at)[:3] == time.localtime()[:3]
            when = time.strftime("%X" if is_today else "%d %b %X", time.localtime(update.at))
            colour = COLOURS.get(update.kind, "yellow")
            screen.say(f"● {when} Job {update.job} ({update.title})", f"bold {colour}")
            screen.tell(update.text)
            if cited := _CITATION.search(update.text):  # without the job, it names the user's own
                screen.note(f"To open it: /show {cited[0]} --conversation {update.job}")
