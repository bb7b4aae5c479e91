"""The messages, tool calls and requests of a conversation, in a form common to all providers."""

from binascii import b2a_base64
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

MCP_TOOL_PREFIX = "mcp__"  # starts the name of each tool that comes from an MCP server


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: dict[str, Any]
    # Why the arguments could not be read. Such a call has none, and is never run.
    defect: str = ""


class Replay(Struct, frozen=True):
    """A model's reasoning data, which is sent back to the same provider and model only."""

    provider: str
    model: str
    data: Any


class Image(Struct, frozen=True):
    path: str
    format: str  # png, jpeg, gif or webp
    data: bytes

    @property
    def media_type(self) -> str:
        return f"image/{self.format}"

    def as_base64(self) -> str:
        return b2a_base64(self.data, newline=False).decode()

    def as_data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.as_base64()}"


class UserMessage(Struct, frozen=True, omit_defaults=True):
    text: str
    images: tuple[Image, ...] = ()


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
    """A tool as the model is told of it. `schema` is the JSON Schema of its arguments."""

    name: str
    description: str
    schema: dict[str, Any]


class Request(Struct, frozen=True):
    """All that is sent to a model for one reply.

    Every call in `messages` is followed by its result. Neighbours may share a role.
    """

    system: str
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()

    @property
    def images(self) -> list[Image]:
        return [i for m in self.messages if isinstance(m, UserMessage) for i in m.images]


class Usage(Struct, frozen=True):
    """Tokens as the provider counted them. `input_tokens` includes both cache counts."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))
