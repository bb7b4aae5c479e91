"""Chat Completions, as OpenAI and the many compatible servers speak it."""

import contextlib

from shello.messages import AssistantMessage, Message, Request, ToolResult, ToolSpec, Usage
from shello.providers.chat_deltas import Joiner
from shello.providers.diagnosis import Refusal
from shello.providers.draft import Draft
from shello.providers.history import Json, arguments_text
from shello.providers.http_failures import refusal_in
from shello.providers.openai_wire import OpenAIWire
from shello.providers.wire import Fragments
from shello.settings import Endpoint

# Gemini wants a signature on every step's first call, and takes this for another model's.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
FAILED_STOPS = ("error", "insufficient_system_resource", "abort")


class ChatCompletions(OpenAIWire):
    keeps_ids = True

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        is_openai = self.url.host.endswith((".openai.com", ".azure.com"))
        self._limit_name = "max_completion_tokens" if is_openai else "max_tokens"
        self._options: Json = {"stream_options": {"include_usage": True}}
        if self.url.host == "openrouter.ai" and endpoint.model.startswith("anthropic/"):
            self._options["cache_control"] = {"type": "ephemeral"}

    def read(self, request: Request, draft: Draft) -> Fragments:
        events = self.events("/chat/completions", self._body(request))
        with contextlib.closing(Joiner(draft)) as joiner, events as chunks:
            for chunk in chunks:
                if usage := chunk.get("usage"):
                    draft.usage = _usage(usage)
                for choice in chunk.get("choices") or ():
                    yield joiner.add(choice.get("delta") or {})
                    draft.stop = choice.get("finish_reason") or draft.stop
                    if choice.get("error") or draft.stop in FAILED_STOPS:
                        raise refusal_in(choice.get("error") or f"it stopped with {draft.stop}")

    def adapt(self, refusal: Refusal) -> bool:
        if self._limit_name == "max_tokens" and refusal.says("use .?max_completion_tokens"):
            self._limit_name = "max_completion_tokens"
        elif "stream_options" in self._options and refusal.says("stream_options|include_usage"):
            del self._options["stream_options"]
        elif "reasoning_effort" not in self._options and refusal.says("tools.*reasoning_effort"):
            self._options["reasoning_effort"] = "none"
        else:
            return super().adapt(refusal)
        return True

    def _body(self, request: Request) -> Json:
        system = [{"role": "system", "content": request.system}] if request.system else []
        messages = [*system, *map(self._message, request.messages)]
        body = {"model": self.endpoint.model, "messages": messages, "stream": True, **self._options}
        # A hosted model has a limit of its own; a local one can loop until its window is full.
        if self.endpoint.max_output_tokens or self.is_self_hosted:
            body[self._limit_name] = self.output_limit
        if request.tools:
            body["tools"] = [_tool(tool) for tool in request.tools]
        return body

    def _message(self, message: Message) -> Json:
        if isinstance(message, ToolResult):
            return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
        if isinstance(message, AssistantMessage):
            return self._answer(message)
        return {"role": "user", "content": message.text}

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
