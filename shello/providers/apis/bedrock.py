"""Amazon Bedrock's ConverseStream."""

import contextlib
import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from shello.messages import AssistantMessage, Message, Request, ToolCall, ToolResult
from shello.providers import quirks
from shello.providers.apis.aws import AwsAccount
from shello.providers.apis.base import BaseApi, Fragments
from shello.providers.history import alternating_turns, as_plain_text, ordered_parts
from shello.providers.protocol import Json
from shello.providers.reply_builder import PartialCall, ReplyBuilder, usage_from_parts
from shello.providers.token_limits import DEFAULT_OUTPUT, THINKING_OUTPUT
from shello.settings import Endpoint

CACHE_POINT = {"cachePoint": {"type": "default"}}


class BedrockConverse(BaseApi):
    binds_reasoning = True
    known_quirks = (
        quirks.NO_CACHING,
        quirks.NO_STREAMED_TOOLS,
        quirks.SHORT_IDS,
        quirks.CALLS_WITHOUT_TEXT,
        quirks.NO_SYSTEM_PROMPT,
    )

    def __init__(self, endpoint: Endpoint) -> None:
        # The limit is reserved against the account's quota, so it is not the model's maximum.
        thinks = "anthropic." in endpoint.model
        super().__init__(endpoint, THINKING_OUTPUT if thinks else DEFAULT_OUTPUT)
        self._account = AwsAccount(endpoint, self.secrets, self.max_silence)
        # Other families refuse a result's status, and cache points.
        self._takes_status = any(name in endpoint.model for name in ("anthropic.", "amazon.nova"))
        if not self._takes_status:
            self.quirks.add(quirks.NO_CACHING)

    @cached_property
    def client(self) -> Any:
        return self._account.client("bedrock-runtime")

    def read(self, request: Request, limit: int | None, builder: ReplyBuilder) -> Fragments:
        reader, body = _EventReader(builder), self._body(request, limit)
        with self._account.translated_errors():
            if quirks.NO_STREAMED_TOOLS in self.quirks:
                yield from map(reader.add, _as_events(self.client.converse(**body)))
                return
            response = self.client.converse_stream(**body)
            with contextlib.closing(response["stream"]) as events:
                headers = response["ResponseMetadata"]["HTTPHeaders"]
                self.check_is_stream(headers.get("content-type", ""))
                for event in events:
                    yield reader.add(event)

    def models(self) -> Iterator[str]:
        with (
            self._account.translated_errors(),
            contextlib.closing(self._account.client("bedrock")) as aws,
        ):
            listed = aws.list_foundation_models(byOutputModality="TEXT")["modelSummaries"]
            pages = aws.get_paginator("list_inference_profiles").paginate()
            profiles = [profile for page in pages for profile in page["inferenceProfileSummaries"]]
        usable = {
            model["modelId"]: model.get("inferenceTypesSupported", ())
            for model in listed
            if model.get("modelLifecycle", {}).get("status") != "LEGACY"
            and model.get("responseStreamingSupported", True)
        }
        yield from (name for name, types in usable.items() if "ON_DEMAND" in types)
        for profile in profiles:
            if any(model["modelArn"].rpartition("/")[2] in usable for model in profile["models"]):
                yield profile["inferenceProfileId"]

    def close(self) -> None:
        if "client" in vars(self):
            self.client.close()

    def _body(self, request: Request, limit: int | None) -> Json:
        # Calls in the history need tools on offer, and there is no way to offer and forbid them.
        messages = request.messages if request.tools else [*map(as_plain_text, request.messages)]
        body: Json = {
            "modelId": self.endpoint.model,
            "messages": alternating_turns(messages, self._blocks),
            "inferenceConfig": {"maxTokens": limit},
        }
        marks = [] if quirks.NO_CACHING in self.quirks else [CACHE_POINT]
        body["messages"][-1]["content"] += marks
        if request.system:
            body["system"] = [{"text": request.system}, *marks]
        if request.tools:
            specs = (
                {
                    "name": t.name,
                    "description": t.description or t.name,
                    "inputSchema": {"json": t.schema},
                }
                for t in request.tools
            )
            body["toolConfig"] = {"tools": [{"toolSpec": spec} for spec in specs]}
        return body

    def _blocks(self, message: Message) -> list[Json]:
        if isinstance(message, ToolResult):
            result = {"toolUseId": message.call_id, "content": [{"text": message.text}]}
            if self._takes_status:
                result["status"] = "error" if message.failed else "success"
            return [{"toolResult": result}]
        if isinstance(message, AssistantMessage):
            blocks = ordered_parts(message, lambda text, _: {"text": text}, _call_block)
            return [_restored(block) for block in blocks]
        images = ({"format": i.format, "source": {"bytes": i.data}} for i in message.images)
        return [*({"image": image} for image in images), {"text": message.text}]


class _EventReader:
    def __init__(self, builder: ReplyBuilder) -> None:
        self._builder = builder
        self._calls: dict[int, PartialCall] = {}
        self._thoughts: dict[int, Json] = {}

    def add(self, event: Json) -> str:
        match event:
            case {"contentBlockDelta": {"delta": {"text": text}}}:
                return self._builder.add_text(text)
            case {"contentBlockStart": {"start": {"toolUse": use}, "contentBlockIndex": index}}:
                self._calls[index] = self._builder.add_call(use.get("toolUseId", ""), use["name"])
            case {"contentBlockDelta": {"delta": {"toolUse": use}, "contentBlockIndex": index}}:
                self._calls[index].fragments.append(use.get("input", ""))
            case {"contentBlockDelta": {"delta": {"reasoningContent": thought}} as block}:
                self._think(block["contentBlockIndex"], thought)
            case {"messageStop": {"stopReason": reason}}:
                self._builder.stop = reason
            case {"metadata": {"usage": usage}}:
                names = "input", "output", "cacheReadInput", "cacheWriteInput"
                self._builder.usage = usage_from_parts(*(usage.get(f"{n}Tokens", 0) for n in names))
        return ""

    def _think(self, index: int, delta: Json) -> None:
        if index not in self._thoughts:
            self._thoughts[index] = self._builder.add_opaque({"thought": {}})["thought"]
        thought = self._thoughts[index]
        for name, value in delta.items():
            # A replay is stored as JSON, which has no bytes.
            text = value.hex() if isinstance(value, bytes) else value
            thought[name] = thought.get(name, "") + text


def _as_events(response: Json) -> Iterator[Json]:
    """Yields a whole reply from Converse as the events that ConverseStream would send."""
    for index, block in enumerate(response["output"]["message"]["content"]):
        position, delta = {"contentBlockIndex": index}, block
        match block:
            case {"toolUse": use}:
                yield {"contentBlockStart": position | {"start": block}}
                delta = {"toolUse": {"input": json.dumps(use["input"])}}
            case {"reasoningContent": {"reasoningText": thought}}:
                delta = {"reasoningContent": thought}
        yield {"contentBlockDelta": position | {"delta": delta}}
    yield {"messageStop": response}
    yield {"metadata": response}


def _call_block(call: ToolCall) -> Json:
    return {"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments}}


def _restored(block: Json) -> Json:
    match block:
        case {"thought": {"redactedContent": redacted}}:
            return {"reasoningContent": {"redactedContent": bytes.fromhex(redacted)}}
        case {"thought": thought}:
            return {"reasoningContent": {"reasoningText": {"text": "", **thought}}}
    return block
