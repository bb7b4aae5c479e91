"""Anthropic's Messages API."""

from collections.abc import Iterator
from functools import cached_property
from urllib.parse import quote

from shello.messages import AssistantMessage, Image, Message, Request, ToolCall, ToolResult
from shello.providers import quirks
from shello.providers.apis.anthropic_events import AnthropicEventReader
from shello.providers.apis.base import Fragments
from shello.providers.apis.http_base import HttpApi
from shello.providers.history import alternating_turns, ordered_parts
from shello.providers.protocol import Json
from shello.providers.reply_builder import ReplyBuilder
from shello.providers.token_limits import THINKING_OUTPUT
from shello.settings import Endpoint

CACHE = {"cache_control": {"type": "ephemeral"}}
API_VERSION = "2026-10-21"


class AnthropicMessages(HttpApi):
    binds_reasoning = True
    default_url = "https://api.anthropic.com"
    known_quirks = (quirks.NO_CACHING,)

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint, THINKING_OUTPUT)
        self._has_asked_limits = False

    @cached_property
    def base(self) -> str:
        # Unlike other base URLs, this one has no /v1, which is easy to get wrong.
        return self.root

    def api_headers(self) -> dict[str, str]:
        return {"anthropic-version": API_VERSION}

    def prepare(self, request: Request) -> None:
        if not self._has_asked_limits:
            self._ask_limits()
        super().prepare(request)

    def read(self, request: Request, limit: int | None, builder: ReplyBuilder) -> Fragments:
        reader = AnthropicEventReader(builder)
        with self.events("/v1/messages", self._body(request, limit)) as events:
            for event in events:
                yield reader.add(event)
                if event["type"] == "message_stop":
                    builder.end_without_reason(limit)

    def models(self) -> Iterator[str]:
        query: Json = {"limit": 1000}
        while True:
            page = self.get_list("/v1/models", query)
            yield from (model["id"] for model in page["data"] or ())
            if not page.get("has_more") or page.get("last_id") == query.get("after_id"):
                return
            query["after_id"] = page["last_id"]

    def _ask_limits(self) -> None:
        facts = self._facts_of(self.endpoint.model)
        self._has_asked_limits = True
        if window := facts.get("max_input_tokens"):
            self.limits.set_window(int(window))
        if output := facts.get("max_tokens"):
            self.limits.set_model_max_output(int(output))

    def _facts_of(self, model: str) -> Json:
        """Returns a model's entry. One path resolves aliases, and gateways have the other."""
        if "id" in (facts := self.fetch(f"/v1/models/{quote(model, safe='')}")):
            return facts
        listed = self.fetch("/v1/models?limit=1000").get("data") or ()
        return next((facts for facts in listed if facts.get("id") == model), {})

    def _body(self, request: Request, limit: int | None) -> Json:
        cache = {} if quirks.NO_CACHING in self.quirks else CACHE
        body: Json = {
            "model": self.endpoint.model,
            "max_tokens": limit,
            "messages": alternating_turns(request.messages, _blocks),
            "stream": True,
            **cache,
        }
        if request.system:
            # A mark of its own keeps the prompt and the tools cached when the history shrinks.
            body["system"] = [{"type": "text", "text": request.system, **cache}]
        if request.tools:
            body["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in request.tools
            ]
        return body


def _blocks(message: Message) -> list[Json]:
    if isinstance(message, ToolResult):
        result = {"tool_use_id": message.call_id, "content": message.text}
        return [{"type": "tool_result", **result, "is_error": message.failed}]
    if isinstance(message, AssistantMessage):
        return list(
            ordered_parts(message, lambda text, _: {"type": "text", "text": text}, _call_block)
        )
    return [*map(_image_block, message.images), {"type": "text", "text": message.text}]


def _image_block(image: Image) -> Json:
    source = {"type": "base64", "media_type": image.media_type, "data": image.as_base64()}
    return {"type": "image", "source": source}


def _call_block(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
