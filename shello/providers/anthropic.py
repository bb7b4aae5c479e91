"""Anthropic's Messages API."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import anthropic

from shello.messages import AssistantMessage, Message, Request, ToolCall, ToolResult, Usage
from shello.providers.draft import Draft, PartialCall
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


class EventReader:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._calls: dict[int, PartialCall] = {}
        self._thoughts: dict[int, Json] = {}
        self._counts: dict[str, int] = {}

    def add(self, event: Json) -> str:
        match event["type"]:
            case "content_block_delta":
                return self._extend(event["index"], event["delta"])
            case "content_block_start":
                return self._start(event["index"], event["content_block"])
            case "message_start":
                self._count(event["message"].get("usage") or {})
            case "message_delta":
                self._draft.stop = event["delta"].get("stop_reason") or self._draft.stop
                self._count(event.get("usage") or {})
                self._drop_unsigned()
        return ""

    def _start(self, index: int, block: Json) -> str:
        if block["type"] == "text":
            return self._draft.add_text(block.get("text", ""))
        if block["type"] == "tool_use":
            self._calls[index] = self._draft.add_call(block.get("id", ""), block["name"])
            if block.get("input"):
                self._calls[index].fragments.append(json.dumps(block["input"]))
        elif block["type"] in ("thinking", "redacted_thinking"):
            self._thoughts[index] = self._draft.add_opaque(block)
        return ""

    def _extend(self, index: int, delta: Json) -> str:
        match delta["type"]:
            case "text_delta":
                return self._draft.add_text(delta["text"])
            case "input_json_delta" if index in self._calls:
                self._calls[index].fragments.append(delta["partial_json"])
            case "thinking_delta":
                thought = self._thoughts[index]
                thought["thinking"] = thought.get("thinking", "") + delta["thinking"]
            case "signature_delta":
                self._thoughts[index]["signature"] = delta["signature"]
        return ""

    def _count(self, usage: Json) -> None:
        counts = self._counts
        counts |= {name: count for name, count in usage.items() if isinstance(count, int)}
        if counts:
            read = counts.get("cache_read_input_tokens", 0)
            written = counts.get("cache_creation_input_tokens", 0)
            total = counts.get("input_tokens", 0) + read + written
            self._draft.usage = Usage(total, counts.get("output_tokens", 0), read, written)

    def _drop_unsigned(self) -> None:
        """Thinking that was cut off has no signature, and would be refused."""
        self._draft.layout = [
            part
            for part in self._draft.layout
            if "opaque" not in part or part["opaque"].get("signature") or "data" in part["opaque"]
        ]


def _blocks(message: Message) -> list[Json]:
    if isinstance(message, ToolResult):
        result = {"tool_use_id": message.call_id, "content": message.text}
        return [{"type": "tool_result", **result, "is_error": message.failed}]
    if isinstance(message, AssistantMessage):
        return list(arrange(message, lambda text, _: {"type": "text", "text": text}, _call_block))
    return [{"type": "text", "text": message.text}]


def _call_block(call: ToolCall) -> Json:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
