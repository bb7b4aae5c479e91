"""The tool that hands questions to several read-only sub-agents at once."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import Annotated

from msgspec import Meta, Struct

from shello.agent.escalation import may_send_to
from shello.agent.loop import Agent
from shello.agent.models import ROLES
from shello.agent.progress import Announcement, Progress, Thinking
from shello.agent.subagents import fork_for_subagent, run_in_parallel, subagent_answer
from shello.agent.tool import Tool, ToolError, define_tool
from shello.agent.toolbox import Toolbox
from shello.agent.tools.notes import AGENT, NoteTools
from shello.agent.workspace import Workspace
from shello.conversation.events import ToolReturned
from shello.notes import Note
from shello.settings import Endpoint

MAX_SUBAGENTS = 6
INSTRUCTIONS = (
    "You are a sub-agent with one line of inquiry. You can only read, and cannot ask anyone. "
    "Answer in at most 200 words: what you found, with citations, and what you ruled out."
)


class InvestigateArguments(Struct):
    inquiries: Annotated[
        list[str],
        Meta(
            min_length=1,
            max_length=MAX_SUBAGENTS,
            description="One for each sub-agent, with all it must know: it sees nothing else",
        ),
    ]
    agent: Annotated[str, Meta(description="A listed agent to use for them, if one fits")] = ""


def _run(
    tools: Sequence[Tool], arguments: InvestigateArguments, call_id: str, workspace: Workspace
) -> Iterator[Progress]:
    notes, toolbox = NoteTools(workspace), Toolbox(workspace, tools)
    note = notes.named(arguments.agent.removeprefix(AGENT)) if arguments.agent else None
    kind = note.name if note else "inquiry"
    # A note adds words, never a tool.
    instructions = f"{notes.text_of(note)}\n\n{INSTRUCTIONS}" if note else INSTRUCTIONS
    if note and note.model:
        endpoint = _model_of(note, workspace)
        yield Announcement(f"{note.name} runs on {endpoint.label}")
    else:
        endpoint = _usual_model(workspace)

    def run_subagent(fork: Workspace, question: str) -> Generator[Progress, None, str]:
        agent = Agent(fork, toolbox, instructions=instructions, pinned=endpoint)
        ended = yield from agent.take_turn(workspace.question(question))
        return subagent_answer(fork.log, ended)

    forks = ((fork_for_subagent(workspace, kind), text) for text in arguments.inquiries)
    work = {fork.log.branch: run_subagent(fork, text) for fork, text in forks}
    yield Thinking(endpoint.model, "investigating")
    findings = yield from run_in_parallel(work, workspace.interrupt)
    text = "\n\n".join(f"## {name}\n{finding}" for name, finding in findings.items())
    evidence = workspace.as_evidence("findings", text)
    yield workspace.log.append(ToolReturned(call_id, evidence=evidence))


def _usual_model(workspace: Workspace) -> Endpoint:
    endpoint = workspace.models.role("research")
    return endpoint if endpoint and may_send_to(endpoint, workspace) else workspace.models.current()


def _model_of(note: Note, workspace: Workspace) -> Endpoint:
    """Returns the model that an agent's note names. No other ever stands in for it."""
    models, settings, name = workspace.models, workspace.settings, note.model
    current = models.current()
    listing = [provider for provider in settings.providers() if name in settings.models(provider)]
    provider = listing[0] if listing and current.provider not in listing else current.provider
    refusal = f"Not run: the agent {note.name} asks for the model {name},"
    if name == "inherit":
        return current
    if name in ROLES:
        endpoint = models.role(name)
    elif note.from_project and provider != current.provider:
        raise ToolError(f"{refusal} at {provider}. A project cannot choose another provider.")
    else:
        endpoint = settings.endpoint(provider, name)
    if not endpoint:
        raise ToolError(f"{refusal} which is not set up.")
    if not may_send_to(endpoint, workspace):
        raise ToolError(f"{refusal} which is off this machine, and was not approved.")
    return endpoint


def tool(subagent_tools: Sequence[Tool]) -> Tool:
    return define_tool(
        "investigate",
        "Run independent read-only inquiries at once, each by a sub-agent with a fresh context and "
        "the shared cache. Returns their findings with citations.",
        InvestigateArguments,
        partial(_run, subagent_tools),
        read_only=True,
        on_demand="hand read-only inquiries to several sub-agents at once",
    )
