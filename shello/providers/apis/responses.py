"""OpenAI's Responses API, with nothing stored on its side."""

from collections.abc import Iterator

from shello.messages import AssistantMessage, Message, Request, ToolCall, ToolResult, Usage
from shello.providers import quirks
from shello.providers.apis.base import Fragments
from shello.providers.apis.openai_base import OpenAIApi
from shello.providers.history import arguments_text, ordered_parts
from shello.providers.http_failures import parse_api_error
from shello.providers.protocol import Json
from shello.providers.reply_builder import EARLY_STOPS, ReplyBuilder


class OpenAIResponses(OpenAIApi):
    known_quirks = (quirks.NO_ENCRYPTED_REASONING,)

    def read(self, request: Request, limit: int | None, builder: ReplyBuilder) -> Fragments:
        with self.events("/responses", self._body(request, limit)) as events:
            for event in events:
                match event.get("type"):
                    case "response.output_text.delta" | "response.refusal.delta":
                        yield builder.add_text(event["delta"])
                    case "response.output_item.added":
                        yield from _start(event["item"], builder)
                    case "response.output_item.done":
                        yield from _finish(event["item"], builder)
                    case "response.completed" | "response.incomplete":
                        _stop(event, builder)
                    case "[DONE]":
                        builder.end_without_reason(limit)
                    case "response.failed":
                        raise parse_api_error(event["response"].get("error"))
                    case "error":
                        raise parse_api_error(event)

    def _body(self, request: Request, limit: int | None) -> Json:
        body: Json = {
            "model": self.endpoint.model,
            "instructions": request.system,
            "input": [item for message in request.messages for item in _items(message)],
            "store": False,
            "stream": True,
        }
        if quirks.NO_ENCRYPTED_REASONING not in self.quirks:
            body["include"] = ["reasoning.encrypted_content"]
        if limit:
            body["max_output_tokens"] = limit
        if request.tools:
            # A strict schema, which is the default here, makes optional arguments required.
            body["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.schema,
                    "strict": False,
                }
                for tool in request.tools
            ]
        return body


def _items(message: Message) -> list[Json]:
    if isinstance(message, ToolResult):
        result = {"call_id": message.call_id, "output": message.text}
        return [{"type": "function_call_output", **result}]
    if isinstance(message, AssistantMessage):
        return list(ordered_parts(message, _text_item, _call_item))
    images = [
        {"type": "input_image", "image_url": image.as_data_url(), "detail": "auto"}
        for image in message.images
    ]
    parts = [*images, {"type": "input_text", "text": message.text}]
    return [{"role": "user", "content": parts if images else message.text}]


def _text_item(text: str, part: Json) -> Json:
    phase = {"phase": part["phase"]} if "phase" in part else {}
    return {"role": "assistant", "content": text, **phase}


def _call_item(call: ToolCall) -> Json:
    arguments = arguments_text(call)
    return {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


def _start(item: Json, builder: ReplyBuilder) -> Iterator[str]:
    if item["type"] == "message":
        if builder.layout and builder.layout[-1].get("text"):
            yield builder.add_text("\n\n")
        builder.layout.append({"text": 0})
    elif item["type"] == "function_call":
        # Until the item is done, it stands as a call whose arguments have only begun.
        builder.add_call(item.get("call_id", ""), item.get("name", "")).fragments.append("{")


def _finish(item: Json, builder: ReplyBuilder) -> Iterator[str]:
    if item["type"] == "function_call":
        call_id = item.get("call_id", "")
        begun = (c for c in builder.calls if c.id == call_id and c.fragments == ["{"])
        call = next(begun, None) or builder.add_call(call_id, "")
        call.name = item["name"]
        call.fragments = ["{" if item.get("status") == "incomplete" else item["arguments"]]
    elif item["type"] == "reasoning" and item.get("encrypted_content"):
        builder.add_opaque({name: value for name, value in item.items() if name != "status"})
    elif item["type"] == "message":
        if not (builder.layout and builder.layout[-1].get("text")):
            yield builder.add_text("".join(p.get("text", "") for p in item.get("content") or ()))
        if item.get("phase"):
            builder.layout[-1]["phase"] = item["phase"]


def _stop(event: Json, builder: ReplyBuilder) -> None:
    response = event["response"]
    builder.stop = "completed"
    if event["type"] == "response.incomplete" or response.get("status") == "incomplete":
        reason = (response.get("incomplete_details") or {}).get("reason", "")
        builder.stop = reason if reason in EARLY_STOPS else "incomplete"
    if usage := response.get("usage"):
        details = usage.get("input_tokens_details") or {}
        builder.usage = Usage(
            usage.get("input_tokens") or 0,
            usage.get("output_tokens") or 0,
            details.get("cached_tokens") or 0,
            details.get("cache_write_tokens") or 0,
        )
