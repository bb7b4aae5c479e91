"""Words what a background job has to tell. The prompt and the channels get the same."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shello.conversation.events import Event, JobEnded, JobNotice, JobSet, JobWaiting, Replied
from shello.outputs import Outputs
from shello.text import clip, one_line
from truncation.watching.alert import Alert

NOTICE_EVENTS = (JobNotice, JobWaiting, JobEnded)
MAX_LINE_CHARS = 300
MAX_LISTED_LINES, MAX_LISTED_FINDINGS = 10, 5
LINES_OF_A_FAILURE = 5


class JobUpdate(NamedTuple):
    """Something that a job has to tell. `kind` is a `JobNotice`'s, or the job's new state."""

    job: str
    title: str
    kind: str
    text: str
    at: float


def title_of(job: JobSet) -> str:
    when = f" {job.timetable.words}" if job.timetable else ""
    where = f" on {job.host_cwd.partition(':/')[0]}" if job.host_cwd else ""
    return f"{job.kind}{when}{where}: {job.text or job.command}"


def update_for(name: str, job: JobSet, event: Event) -> JobUpdate | None:
    """Returns what to tell of an event in a job's log, if anything."""
    kind: str
    match event:
        case JobNotice():
            kind, text = event.kind, event.full_text
        case JobWaiting():
            action = one_line(event.proposal["action"], MAX_LINE_CHARS)
            kind = "waiting"
            text = f"Needs approval: {action}\nAnswer it in Shello, with /jobs resume {name}"
        case JobEnded(state="cancelled"):
            kind, text = event.state, "The job is cancelled."
        case JobEnded():
            kind, text = event.state, f"The job is {event.state}. {event.detail}"
        case _:
            return None
    return JobUpdate(name, one_line(title_of(job), 120), kind, text, event.at)


def crash_update(name: str, job: JobSet, at: float) -> JobUpdate:
    text = f"The job has crashed: its process is gone. /jobs resume {name} starts it again."
    return JobUpdate(name, one_line(title_of(job), 120), "crashed", text, at)


def quoted_lines(outputs: Outputs, cache_id: str, numbers: Iterable[int]) -> tuple[str, ...]:
    """Returns lines of an output for a notice: masked, numbered, and without the blank ones."""
    found = ((n, line) for n in numbers for line in outputs.masked_lines(cache_id, n, n))
    return tuple(f"{n}: {clip(line, MAX_LINE_CHARS)}" for n, line in found if line.strip())


def describe_news(cache_id: str, news: Sequence[Alert]) -> str:
    """Returns what is new in an output, with no full stop, or "" if nothing is."""
    findings = [f"{alert.text} [{cache_id}:{alert.line}]" for alert in news if alert.text]
    parts = findings[:MAX_LISTED_FINDINGS]
    if more := findings[MAX_LISTED_FINDINGS:]:
        parts.append(f"and {len(more):,} more")
    sentences = [f"New in {cache_id}: {'; '.join(parts)}"] if parts else []
    if errors := [str(alert.line) for alert in news if not alert.text][:MAX_LISTED_LINES]:
        sentences.insert(0, f"A new kind of error in {cache_id}, at line {', '.join(errors)}")
    return ". ".join(sentences)


def answer_notice(reply: Replied) -> JobNotice:
    """Returns a model's answer under its name, so that nobody takes it for a measurement."""
    return JobNotice("answer", f"{reply.model} says: {reply.message.text.strip()}")
