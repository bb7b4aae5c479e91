"""Chat Completions, as OpenAI and the many compatible servers speak it."""

import contextlib
import re
from functools import cached_property

from msgspec.structs import replace

from shello.messages import AssistantMessage, Message, Request, ToolResult, ToolSpec, Usage
from shello.providers import quirks
from shello.providers.apis.base import Fragments
from shello.providers.apis.chat_deltas import DeltaReader
from shello.providers.apis.event_stream import DONE
from shello.providers.apis.openai_base import OpenAIApi
from shello.providers.apis.responses import OpenAIResponses
from shello.providers.failures import Adapted, ContextOverflow, ProviderError
from shello.providers.history import SHORT_ID, arguments_text
from shello.providers.http_failures import parse_api_error
from shello.providers.local_servers import OLLAMA_FINGERPRINT, SERVERS
from shello.providers.protocol import Events, Json
from shello.providers.reply_builder import ReplyBuilder
from shello.providers.token_limits import DEFAULT_OUTPUT
from shello.settings import Endpoint

# Gemini wants a signature on every step's first call, and takes this for another model's.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
FAILED_STOPS = ("error", "insufficient_system_resource", "abort")
AZURE_DEPLOYMENT = r"(.*/openai)/deployments/([^/?]+)"


class ChatCompletions(OpenAIApi):
    """The Chat Completions provider. It moves to Responses for a model that asks."""

    keeps_ids = True
    id_form = SHORT_ID
    may_open_reasoning = True
    known_quirks: tuple[quirks.Quirk, ...] = (
        quirks.RESPONSES_ONLY,
        quirks.TOOLS_WITHOUT_REASONING,
        quirks.NEW_LIMIT_NAME,
        quirks.NO_STREAM_OPTIONS,
        quirks.SHORT_IDS,
        quirks.CALLS_WITHOUT_TEXT,
        quirks.NO_SYSTEM_PROMPT,
    )

    def __init__(self, endpoint: Endpoint) -> None:
        # A hosted model has a limit of its own; a local one can loop until its window is full.
        super().__init__(endpoint, DEFAULT_OUTPUT if endpoint.is_self_hosted else None)
        self._responses_work = False
        if self.url.host.endswith((".openai.com", ".azure.com")):
            self.quirks.add(quirks.NEW_LIMIT_NAME)
        if endpoint.is_api_set:
            self._stay_on_chat()

    def stream(self, request: Request) -> Events:
        if quirks.RESPONSES_ONLY not in self.quirks:
            yield from super().stream(request)
            return
        try:
            yield from self._responses.stream(request)
            self._responses_work = True
        except ProviderError as error:
            if (
                self._responses_work
                or error.retryable
                or error.usage
                or isinstance(error, ContextOverflow)
            ):
                raise
            # A gateway may pass on the advice to use that API, and not the API itself.
            self._stay_on_chat()
            raise Adapted(error, "on Chat Completions") from None

    def read(self, request: Request, limit: int | None, builder: ReplyBuilder) -> Fragments:
        events = self.events("/chat/completions", self._body(request, limit))
        with contextlib.closing(DeltaReader(builder)) as reader, events as chunks:
            for chunk in chunks:
                if chunk is DONE:
                    builder.end_without_reason(limit)
                if chunk.get("system_fingerprint") == OLLAMA_FINGERPRINT:
                    self._guard.server = SERVERS["ollama"]
                if usage := chunk.get("usage"):
                    builder.usage = _usage(usage)
                for choice in chunk.get("choices") or ():
                    yield reader.add(choice.get("delta") or {})
                    builder.stop = (choice.get("finish_reason") or builder.stop).lower()
                    if choice.get("error") or builder.stop in FAILED_STOPS:
                        raise parse_api_error(
                            choice.get("error") or f"it stopped with {builder.stop}"
                        )

    def close(self) -> None:
        super().close()
        if "_responses" in vars(self):
            self._responses.close()

    @cached_property
    def _responses(self) -> OpenAIResponses:
        endpoint = replace(self.endpoint, api="responses")
        if deployment := re.match(AZURE_DEPLOYMENT, endpoint.base_url or ""):
            endpoint = replace(endpoint, base_url=f"{deployment[1]}/v1", model=deployment[2])
        return OpenAIResponses(endpoint)

    def _stay_on_chat(self) -> None:
        self.known_quirks = tuple(q for q in self.known_quirks if q is not quirks.RESPONSES_ONLY)
        self.quirks.discard(quirks.RESPONSES_ONLY)

    def _body(self, request: Request, limit: int | None) -> Json:
        system = [{"role": "system", "content": request.system}] if request.system else []
        messages = [*system, *map(self._message, request.messages)]
        body: Json = {"model": self.endpoint.model, "messages": messages, "stream": True}
        if quirks.NO_STREAM_OPTIONS not in self.quirks:
            body["stream_options"] = {"include_usage": True}
        if quirks.TOOLS_WITHOUT_REASONING in self.quirks:
            body["reasoning_effort"] = "none"
        if self.url.host == "openrouter.ai" and self.endpoint.model.startswith("anthropic/"):
            body["cache_control"] = {"type": "ephemeral"}
        if limit:
            is_new = quirks.NEW_LIMIT_NAME in self.quirks
            body["max_completion_tokens" if is_new else "max_tokens"] = limit
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
        return body

    def _message(self, message: Message) -> Json:
        if isinstance(message, ToolResult):
            return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
        if isinstance(message, AssistantMessage):
            return self._answer(message)
        images = [
            {"type": "image_url", "image_url": {"url": i.as_data_url()}} for i in message.images
        ]
        parts = [*images, {"type": "text", "text": message.text}]
        return {"role": "user", "content": parts if images else message.text}

    def _answer(self, message: AssistantMessage) -> Json:
        layout = message.replay.data["layout"] if message.replay else []
        answer: Json = {"role": "assistant", "content": message.text or None}
        calls: list[Json] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": arguments_text(call)},
            }
            for call in message.calls
        ]
        for part in layout:
            answer |= part.get("opaque", {})
            if "extra_content" in part:
                calls[part["call"]]["extra_content"] = part["extra_content"]
        if calls:
            answer["tool_calls"] = calls
            model = self.endpoint.model.lower()
            if "gemini" in model and "reasoning_details" not in answer:
                calls[0].setdefault("extra_content", UNSIGNED)
            if "deepseek" in model:
                answer.setdefault("reasoning_content", "")
        return answer


def _tool(tool: ToolSpec) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.schema}
    return {"type": "function", "function": function}


def _usage(usage: Json) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    prompt = usage.get("prompt_tokens") or 0
    # Gemini and xAI count reasoning only in the total.
    output = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - prompt)
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    return Usage(prompt, output, cached, details.get("cache_write_tokens") or 0)
