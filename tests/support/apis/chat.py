"""Chat Completions, as a compatible server speaks it."""

from shello.messages import AssistantMessage, ToolCall, ToolResult, ToolSpec, UserMessage
from tests.support.apis import base
from tests.support.apis.base import require

PATH = r"/v1/chat/completions"
CONTENT_TYPE = "text/event-stream"


def parse(body):
    require(body.get("tools") != [], "tools must not be empty")
    system, messages = "", []
    for message in body["messages"]:
        text = _text(message.get("content"))
        if message["role"] in ("system", "developer"):
            system += text
        elif message["role"] == "user":
            parts = message["content"] if isinstance(message["content"], list) else []
            urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
            messages.append(UserMessage(text, tuple(map(base.image_at, urls))))
        elif message["role"] == "tool":
            messages.append(ToolResult(message["tool_call_id"], text))
        else:
            require(message.get("tool_calls") != [], "tool_calls must not be empty")
            calls = tuple(
                ToolCall(c["id"], c["function"]["name"], base.arguments(c["function"]["arguments"]))
                for c in message.get("tool_calls", ())
            )
            require(text or calls, "an assistant message needs content or tool_calls")
            messages.append(AssistantMessage(text, calls))
    is_mistral = "stral" in body["model"].lower()
    base.check_pairs(messages, r"[a-zA-Z0-9]{9}" if is_mistral else r".{1,40}", unique=False)
    roles = " ".join(message["role"] for message in body["messages"])
    require(not (is_mistral and "tool user" in roles), "Unexpected role 'user' after role 'tool'")
    functions = [tool["function"] for tool in body.get("tools", ())]
    return (
        system,
        messages,
        [ToolSpec(f["name"], f["description"], f["parameters"]) for f in functions],
    )


def _text(content):
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] != "image_url")
    return content or ""


def encode(event):
    return base.sse(event, named=False)


def error(fail):
    return {
        "error": {"message": fail.message, "type": fail.code, "code": fail.code or fail.status}
    }, {}


def models(path, names):
    return {"object": "list", "data": [{"id": name, "object": "model"} for name in names]}


def chunk(finish_reason=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": [choice]}


class Writer:
    def __init__(self, body):
        self.body = body
        self.calls = 0

    def start(self):
        yield chunk(role="assistant", content="")

    def say(self, text):
        return (chunk(content=word) for word in base.words(text))

    def think(self, text):
        return (chunk(reasoning_content=word) for word in base.words(text))

    def call(self, call):
        # Some models write ids like these, which other services refuse.
        call_id = call.id or base.new_id("functions.call:")
        head = {"id": call_id, "type": "function", "function": {"name": call.name, "arguments": ""}}
        yield chunk(tool_calls=[{"index": self.calls, **head}])
        for part in base.fragments(call.json):
            yield chunk(tool_calls=[{"index": self.calls, "function": {"arguments": part}}])
        self.calls += 1

    def fail(self, fail):
        yield error(fail)[0]

    def finish(self, tokens, at_limit):
        yield chunk("length" if at_limit else "tool_calls" if self.calls else "stop")
        if self.body.get("stream_options", {}).get("include_usage"):
            usage = {
                "prompt_tokens": tokens.input,
                "completion_tokens": tokens.output,
                "total_tokens": tokens.input + tokens.output,
                "prompt_tokens_details": {"cached_tokens": tokens.cached},
            }
            yield {**chunk(), "choices": [], "usage": usage}
        yield b"data: [DONE]\n\n"
