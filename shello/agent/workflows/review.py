"""/review: a second model checks the last diagnosis against the cached evidence."""

from collections.abc import Generator

from shello.agent.loop import Agent
from shello.agent.models import Models
from shello.agent.progress import Progress
from shello.agent.subagents import fork_for_subagent, subagent_answer
from shello.agent.toolbox import Toolbox
from shello.agent.tools import get_cached_output
from shello.agent.workspace import Workspace
from shello.conversation import commands_in
from shello.conversation.events import Asked, Replied, Told
from shello.errors import UsageError
from shello.settings import Endpoint

MAX_ATTACHED_DIGESTS = 6
MAX_LISTED_COMMANDS = 30
REVIEW_PROMPT = (
    "Now you review another model's diagnosis. Run nothing: check each claim against the cached "
    "outputs, and look up what you need. Begin with one word, AGREE, CORRECT (it is wrong) or "
    "MISSING (the evidence does not settle it). Then give your reasons briefly, with citations."
)


def review(workspace: Workspace) -> Generator[Progress, None, None]:
    """Has another model review the last answer, and passes its opinion to the main model."""
    answer = next((reply for reply in workspace.log.of(Replied) if not reply.message.calls), None)
    questions = (asked for asked in workspace.log.of(Asked) if not asked.mid_turn)
    question = next((e for e in questions if answer and e.at <= answer.at), None)
    if answer is None or question is None:
        raise UsageError("There is no diagnosis to review yet.")
    by_id = commands_in(workspace.conversation.record)
    commands = [c for c in by_id.values() if c.started.branch not in by_id]  # not each target's
    ran = [c.started.cache_id for c in commands if c.started.call_id and c.started.at <= answer.at]
    listed = "\n".join(command.describe() for command in commands[-MAX_LISTED_COMMANDS:])
    case = f"Outputs:\n{listed}\n\nQuestion: {question.text}\n\nDiagnosis:\n{answer.message.text}"

    reviewer = choose_reviewer(workspace.models, answer)
    branch = fork_for_subagent(workspace, "review")
    toolbox = Toolbox(workspace, [get_cached_output.TOOL])
    agent = Agent(branch, toolbox, instructions=REVIEW_PROMPT, pinned=reviewer)
    attached = (*question.attached, *ran)[-MAX_ATTACHED_DIGESTS:]
    ended = yield from agent.take_turn(Asked(case, workspace.location, attached))
    if ended.ending == "answered":
        opinion = workspace.as_evidence("review", subagent_answer(branch.log, ended))
        workspace.log.append(Told(f"{reviewer.model} reviewed your diagnosis:", opinion))


def choose_reviewer(models: Models, answer: Replied) -> Endpoint:
    """Returns a second model, by another vendor if possible, as that has other blind spots."""
    candidates = [models.role("verify"), *models.roles().values(), *models.alternatives()]
    others = [
        e for e in candidates if e and (e.provider, e.model) != (answer.provider, answer.model)
    ]
    if not others:
        raise UsageError(
            "A review needs a second model. Set one: shello config set roles.verify NAME"
        )
    author = _vendor(answer.provider if answer.model == "default" else answer.model)
    return min(others, key=lambda e: (_vendor(e.label) == author, e.provider == answer.provider))


def _vendor(model: str) -> str:
    """Returns the model's family, as one provider can serve many vendors' models."""
    family = model.lower().rpartition("/")[2].partition("-")[0].rpartition(".")[2]
    family = family.rstrip("0123456789")
    return "gpt" if family in ("o", "codex", "chatgpt") else family
