"""What is said to a model and by it, in a form that belongs to no provider."""

from typing import Any

from msgspec import Struct
from msgspec.structs import astuple


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: dict[str, Any]
    # Why the arguments could not be read. Such a call has none, and is never run.
    defect: str = ""


class Replay(Struct, frozen=True):
    """Reasoning data that its own provider and model want back, and no other accepts."""

    provider: str
    model: str
    data: Any


class UserMessage(Struct, frozen=True):
    text: str


class AssistantMessage(Struct, frozen=True):
    text: str
    calls: tuple[ToolCall, ...] = ()
    replay: Replay | None = None


class ToolResult(Struct, frozen=True):
    call_id: str
    text: str
    failed: bool = False


Message = UserMessage | AssistantMessage | ToolResult


class ToolSpec(Struct, frozen=True):
    name: str
    description: str
    schema: dict[str, Any]


class Request(Struct, frozen=True):
    """Every call in `messages` is followed by its result. Neighbours may share a role."""

    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()


class Usage(Struct, frozen=True):
    """Tokens as the provider counted them. `input_tokens` includes both cache counts."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))
