"""OpenAI's Responses API."""

from shello.messages import AssistantMessage, ToolCall, ToolResult, ToolSpec, UserMessage
from tests.support.apis import base, chat
from tests.support.apis.base import require

PATH = r"/v1/responses"
CONTENT_TYPE = "text/event-stream"
encode, error, models = base.sse, chat.error, chat.models


def parse(body):
    require("max_tokens" not in body, "Unsupported parameter: 'max_tokens'")
    system, messages = body.get("instructions") or "", []
    for item in body["input"]:
        kind = item.get("type", "message")
        if kind == "reasoning":
            require(
                item.get("encrypted_content") == base.sign(body["model"], item["id"]),
                "The encrypted content could not be verified.",
            )
        elif kind == "function_call_output":
            messages.append(ToolResult(item["call_id"], _text(item["output"])))
        elif kind == "function_call":
            call = ToolCall(item["call_id"], item["name"], base.arguments(item["arguments"]))
            _extend(messages, "", (call,))
        elif item.get("role") == "assistant":
            _extend(messages, _text(item["content"]), ())
        elif item.get("role") == "user":
            parts = item["content"] if isinstance(item["content"], list) else []
            require(all(part["type"].startswith("input_") for part in parts), "invalid part type")
            urls = [part["image_url"] for part in parts if part["type"] == "input_image"]
            messages.append(UserMessage(_text(item["content"]), tuple(map(base.image_at, urls))))
        else:
            system += _text(item.get("content", ""))
    base.check_pairs(messages, r".{1,64}")
    offered = [*(body.get("tools") or ()), *(t for i in body["input"] for t in i.get("tools", ()))]
    return system, messages, list(_tools(offered))


def _tools(tools, prefix=""):
    """One in a namespace is called NAMESPACE.NAME, here and in a Call."""
    for tool in tools:
        name = prefix + tool.get("name", tool["type"])
        if "tools" in tool:
            yield from _tools(tool["tools"], f"{name}.")
        else:
            yield ToolSpec(name, tool.get("description"), tool.get("parameters"))


def _text(content):
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _extend(messages, text, calls):
    if messages and isinstance(messages[-1], AssistantMessage):
        before = messages.pop()
        text, calls = before.text + text, before.calls + calls
    messages.append(AssistantMessage(text, calls))


class Writer:
    def __init__(self, body):
        self.body = body
        self.output = []

    def start(self):
        yield {"type": "response.created", "response": {"id": "resp_1", "status": "in_progress"}}

    def say(self, text):
        item = {"type": "message", "id": base.new_id("msg_"), "role": "assistant", "content": []}
        done = {"content": [{"type": "output_text", "text": text, "annotations": []}]}
        return self._item(item, "response.output_text.delta", base.words(text), done)

    def think(self, text):
        item = {"type": "reasoning", "id": base.new_id("rs_"), "summary": []}
        done = {"summary": [{"type": "summary_text", "text": text}]}
        if "reasoning.encrypted_content" in self.body.get("include", ()):
            done["encrypted_content"] = base.sign(self.body["model"], item["id"])
        return self._item(item, "", [], done)

    def call(self, call):
        namespace, _, name = call.name.rpartition(".")
        item = {"type": "function_call", "id": base.new_id("fc_"), "name": name}
        item |= {"namespace": namespace} if namespace else {}
        item |= {"call_id": call.id or base.new_id("call_"), "arguments": ""}
        parts = base.fragments(call.json)
        done = {"arguments": call.json}
        return self._item(item, "response.function_call_arguments.delta", parts, done)

    def fail(self, fail):
        code = fail.code or {400: "invalid_prompt", 429: "rate_limit_exceeded"}.get(fail.status)
        details = {"code": code or "server_error", "message": fail.message}
        yield {"type": "response.failed", "response": {"status": "failed", "error": details}}

    def finish(self, tokens, at_limit):
        status = "incomplete" if at_limit else "completed"
        response = {
            "id": "resp_1",
            "status": status,
            "output": self.output,
            "incomplete_details": {"reason": "max_output_tokens"} if at_limit else None,
            "usage": {
                "input_tokens": tokens.input,
                "input_tokens_details": {"cached_tokens": tokens.cached},
                "output_tokens": tokens.output,
                "total_tokens": tokens.input + tokens.output,
            },
        }
        yield {"type": f"response.{status}", "response": response}

    def _item(self, item, delta_type, deltas, done):
        place = {"output_index": len(self.output)}
        yield {"type": "response.output_item.added", **place, "item": item}
        for delta in deltas:
            yield {"type": delta_type, **place, "item_id": item["id"], "delta": delta}
        self.output.append({**item, **done, "status": "completed"})
        yield {"type": "response.output_item.done", **place, "item": self.output[-1]}
