"""Chat Completions, as OpenAI and the many compatible servers speak it."""

import json
from typing import Any

from shello.messages import AssistantMessage, Message, Request, ToolResult, ToolSpec, Usage
from shello.providers.diagnosis import Refusal
from shello.providers.draft import Draft, PartialCall
from shello.providers.history import Json, arguments_text
from shello.providers.http_wire import refusal_in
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
        joiner = _Joiner(draft)
        with self.events("/chat/completions", self._body(request)) as chunks:
            for chunk in chunks:
                if usage := chunk.get("usage"):
                    draft.usage = _usage(usage)
                for choice in chunk.get("choices") or ():
                    yield joiner.add(choice.get("delta") or {})
                    draft.stop = choice.get("finish_reason") or draft.stop
                    if choice.get("error") or draft.stop in FAILED_STOPS:
                        raise refusal_in(choice.get("error") or f"it stopped with {draft.stop}")
        joiner.finish()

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
        if self.endpoint.max_output_tokens or self.endpoint.local:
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


class _Joiner:
    """Puts deltas together, however a server numbers and splits them."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._by_index: dict[int | None, PartialCall] = {}
        self._signatures: dict[int, Any] = {}
        self._reasoning: list[str] = []
        self._details: list[Json] = []

    def add(self, delta: Json) -> str:
        if (reasoning := delta.get("reasoning_content")) is not None:
            self._reasoning.append(reasoning)
        self._details += delta.get("reasoning_details") or ()
        for fragment in delta.get("tool_calls") or ():
            self._add_fragment(fragment)
        content = delta.get("content") or delta.get("refusal")
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        return self._draft.add_text(content) if content else ""

    def finish(self) -> None:
        draft = self._draft
        for part in draft.layout:
            if part.get("call") in self._signatures:
                part["extra_content"] = self._signatures[part["call"]]
        if self._reasoning and draft.calls:
            draft.add_opaque({"reasoning_content": "".join(self._reasoning)})
        if self._details:
            draft.add_opaque({"reasoning_details": self._details})

    def _add_fragment(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        call_id, name = fragment.get("id") or "", function.get("name") or ""
        arguments = function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments)
        calls, index = self._draft.calls, fragment.get("index")
        call = self._by_index.get(index) or (calls[-1] if calls and index is None else None)
        if call_id or name or arguments:
            call = self._continued(call, call_id, name, arguments)
            self._by_index[index] = call = call or self._draft.add_call("", "")
            call.id, call.name = call.id or call_id, call.name or name
            call.fragments.append(arguments)
        if signature := fragment.get("extra_content"):
            # One that comes alone belongs to the call before it, or else to the first.
            places = (place for place, each in enumerate(calls) if each is call)
            self._signatures[next(places, max(len(calls) - 1, 0))] = signature

    def _continued(
        self, call: PartialCall | None, call_id: str, name: str, arguments: str
    ) -> PartialCall | None:
        """The call that a fragment adds to; None if it starts one."""
        if call is None:
            return None
        if call_id and call.id and call_id != call.id:
            return next((each for each in self._draft.calls if each.id == call_id), None)
        starts_over = name and call.name and (arguments or not call_id) and _is_whole(call)
        return None if starts_over else call


def _is_whole(call: PartialCall) -> bool:
    last = next((text.rstrip() for text in reversed(call.fragments) if text.strip()), "")
    if not last.endswith("}"):
        return False
    try:
        json.loads("".join(call.fragments))
    except ValueError:
        return False
    return True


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
