"""Proves that an endpoint works as Shello needs it to, for `setup` and `doctor`."""

from contextlib import closing

from msgspec.structs import replace

from shello.messages import Request, ToolSpec, UserMessage
from shello.providers import ProviderError, Reply, Retrying, complete, connect
from shello.settings import Endpoint

TOOL = ToolSpec(
    "report_status",
    "Reports a status.",
    {"type": "object", "properties": {"status": {"type": "string"}}, "required": ["status"]},
)
REQUEST = Request(
    "This is a connection test. Answer with a tool call only.",
    (UserMessage(f'Call {TOOL.name} with the status "ready".'),),
    (TOOL,),
)
# Someone is waiting. A local model may still have to load.
SILENCE, LOCAL_SILENCE = 30, 120


def try_tool_call(endpoint: Endpoint) -> None:
    """Raises a ShelloError that says what went wrong."""
    silence = endpoint.timeout or (LOCAL_SILENCE if endpoint.local else SILENCE)
    with (
        closing(connect(replace(endpoint, timeout=silence))) as provider,
        closing(complete(provider, REQUEST)) as events,
    ):
        for event in events:
            # A try with no wait only drops an option that the model refused. An outage is news.
            if isinstance(event, Retrying) and event.wait:
                remedy = "Is the server running?" if endpoint.local else "Try again shortly."
                raise ProviderError(event.reason, remedy)
            if isinstance(event, Reply) and not _calls_the_tool(event):
                raise ProviderError(
                    f"{endpoint.model} answered, but did not call the tool.",
                    "Choose a model that supports tool calls.",
                )


def list_models(endpoint: Endpoint) -> list[str]:
    with closing(connect(endpoint)) as provider:
        return provider.list_models()


def _calls_the_tool(reply: Reply) -> bool:
    return any(call.name == TOOL.name and not call.defect for call in reply.message.calls)
