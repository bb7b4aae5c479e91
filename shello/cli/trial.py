"""Proves that an endpoint works as Shello needs it to, for `setup` and `doctor`."""

from contextlib import closing

from msgspec.structs import replace

from shello.messages import Request, ToolSpec, UserMessage
from shello.providers import Provider, ProviderError, Reply, connect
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
ADAPTATIONS = 4


def try_tool_call(endpoint: Endpoint) -> None:
    """Raises a ShelloError that says what went wrong."""
    silence = endpoint.timeout or (LOCAL_SILENCE if endpoint.local else SILENCE)
    with closing(connect(replace(endpoint, timeout=silence))) as provider:
        reply = _reply(provider, ADAPTATIONS)
    if not any(call.name == TOOL.name and not call.defect for call in reply.message.calls):
        raise ProviderError(
            f"{endpoint.model} answered, but did not call the tool.",
            "Choose a model that supports tool calls.",
        )


def _reply(provider: Provider, adaptations: int) -> Reply:
    """An outage is reported at once. A try that needs no wait only drops a refused option."""
    try:
        return next(event for event in list(provider.stream(REQUEST)) if isinstance(event, Reply))
    except ProviderError as error:
        if not (adaptations and error.retryable and error.wait == 0):
            raise
    return _reply(provider, adaptations - 1)


def list_models(endpoint: Endpoint) -> list[str]:
    with closing(connect(endpoint)) as provider:
        return provider.list_models()
