"""Has a model draft a report's summary. Its citations are checked as those of any answer are."""

from collections.abc import Generator

from msgspec.structs import replace

from shello.agent.loop import Agent
from shello.agent.progress import Progress
from shello.agent.subagents import fork_for_subagent
from shello.agent.toolbox import Toolbox
from shello.agent.tools import get_cached_output
from shello.agent.workspace import Workspace
from shello.conversation.events import Evidence, Told
from shello.report import markdown
from shello.report.document import ReportDocument
from shello.report.fold import DRAFT_BRANCH, read_incident
from shello.report.incident import Incident
from shello.report.sections import byline_of, section_of
from shello.text import clip

MAX_RECORD_CHARS = 16_000
SECTIONS = "summary", "findings", "suspects", "timeline", "questions"  # the end may be cut off
DRAFT_PROMPT = (
    "Now you draft the summary of an incident report, for a manager who was not there. Write one "
    "paragraph of at most 120 plain words, with no heading: what broke and for whom, when, why, "
    "what was done, and how it stands. Say only what the record shows, and call unknown what it "
    "calls unknown. A change that came before a recovery is not proved to be its cause. Cite the "
    "lines that the record cites, in the same form."
)


def draft_summary(workspace: Workspace) -> Generator[Progress, None, None]:
    """Logs a draft on a branch of the conversation, where every later report finds it."""
    conversation = workspace.conversation
    workspace.models.current()
    incident = read_incident(
        workspace.store, conversation.id, workspace.masker.mask, conversation.record
    )
    branch = fork_for_subagent(workspace, DRAFT_BRANCH)
    agent = Agent(branch, Toolbox(branch, [get_cached_output.TOOL]), instructions=DRAFT_PROMPT)
    record = _record_of(incident._replace(draft=None), workspace)
    yield from agent.take_turn(Told("Draft the summary of this record.", record))


def _record_of(incident: Incident, workspace: Workspace) -> Evidence:
    """Returns the report as evidence, which entitles the model to cite what the report cites."""
    sections = [section_of(name, incident) for name in SECTIONS]
    text = markdown.page(ReportDocument(incident.title, byline_of(incident), sections, []))
    record = workspace.as_evidence("record", clip(text, MAX_RECORD_CHARS))
    shown = (one for one in incident.citations() if str(one) in record.text)
    parts = (Evidence(one.cache_id, "", ((one.first, one.last),)) for one in shown)
    return replace(record, parts=tuple(parts))
