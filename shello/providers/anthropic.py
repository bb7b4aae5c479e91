"""Anthropic's Messages API."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import anthropic

from shello.messages import AssistantMessage, Message, Request, ToolCall, ToolResult
from shello.providers.anthropic_events import EventReader
from shello.providers.draft import Draft
from shello.providers.history import Json, alternate, arrange
from shello.providers.http_wire import LIST_TIMEOUT, HttpWire
from shello.providers.wire import Fragments

CACHE = {"type": "ephemeral"}


class Messages(HttpWire):
    binds_reasoning = True
    default_url = "https://api.anthropic.com"
    sdk_error = anthropic.APIError

    @cached_property
    def client(self) -> anthropic.Anthropic:
        options = self.client_options()
        # Unlike other base URLs, this one has no /v1, which is easy to get wrong.
        options["base_url"] = str(self.url).rstrip("/").removesuffix("/v1")
        return anthropic.Anthropic(open_telemetry=False, **options)

    def post(self, path: str, body: Json) -> Any:
        return self.client.post(
            path, body=body, cast_to=object, stream=True, stream_cls=anthropic.Stream[object]
        )

    def read(self, request: Request, draft: Draft) -> Fragments:
        reader = EventReader(draft)
        with self.events("/v1/messages", self._body(request)) as events:
            for event in events:
                yield reader.add(event)

    def models(self) -> Iterator[str]:
        with self.translated():
            for model in self.client.models.list(limit=1000, timeout=LIST_TIMEOUT):
                yield model.id

    def _body(self, request: Request) -> Json:
        body: Json = {
            "model": self.endpoint.model,
            "max_tokens": self.output_limit,
            "messages": alternate(request.messages, _blocks),
            "cache_control": CACHE,
            "stream": True,
        }
        if request.system:
            # A mark of its own keeps the prompt and the tools cached when the history shrinks.
            body["system"] = [{"type": "text", "text": request.system, "cache_control": CACHE}]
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
        return list(arrange(message, lambda text, _: {"type": "text", "text": text}, _call_block))
    return [{"type": "text", "text": message.text}]


def _call_block(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
