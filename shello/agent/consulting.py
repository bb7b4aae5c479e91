"""One request to a model."""

from collections.abc import Generator
from contextlib import closing

from shello.agent.progress import Progress, Thinking
from shello.agent.workspace import Workspace
from shello.conversation.events import Spent
from shello.messages import Request
from shello.providers import Reply, TextDelta, complete
from shello.settings import Endpoint


def consult(
    workspace: Workspace, endpoint: Endpoint, request: Request, *, purpose: str = ""
) -> Generator[Progress, None, Reply]:
    """With a `purpose` it is outside the dialogue: its text is not shown, only its cost logged."""
    yield Thinking(endpoint.label, purpose)
    with closing(complete(workspace.models.provider(endpoint), request)) as stream:
        for item in stream:
            workspace.interrupt.check()
            if isinstance(item, Reply):
                reply = item
            elif not (purpose and isinstance(item, TextDelta)):
                yield item
    if purpose:
        workspace.log.append(Spent(purpose, endpoint.provider, endpoint.model, reply.usage))
    return reply
