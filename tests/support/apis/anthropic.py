"""Anthropic's Messages API."""

from shello.messages import AssistantMessage, ToolCall, ToolResult, ToolSpec, UserMessage
from tests.support.apis import base
from tests.support.apis.base import require

PATH = r"/v1/messages"
CONTENT_TYPE = "text/event-stream"
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}
encode = base.sse


def parse(body):
    require(body.get("max_tokens"), "max_tokens: Field required")
    turns = [turn for turn in body["messages"] if turn["role"] != "system"]
    base.check_turns(turns)
    messages = []
    for place, turn in enumerate(turns):
        blocks = _blocks(turn["content"])
        for block in blocks:
            require(block["type"] != "text" or block["text"].strip(), "text must not be blank")
            if block["type"] == "thinking":
                signature = _signature(body, turns[:place], block["thinking"])
                require(block["signature"] == signature, "Invalid `signature` in `thinking` block")
        messages += _user(blocks) if turn["role"] == "user" else [_assistant(blocks)]
    base.check_pairs(messages, r"[a-zA-Z0-9_-]+")
    tools = [
        ToolSpec(tool["name"], tool.get("description"), tool.get("input_schema"))
        for tool in body.get("tools", ())
    ]
    return _text(body.get("system", "")), messages, tools


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    return "".join(block["text"] for block in _blocks(content) if block["type"] == "text")


def _user(blocks):
    images = ()
    for block in blocks:
        if block["type"] == "tool_result":
            text = _text(block["content"])
            require(text or not block.get("is_error"), "an error's content must not be empty")
            yield ToolResult(block["tool_use_id"], text, block.get("is_error", False))
        elif block["type"] == "image":
            source = block["source"]
            require(source["type"] == "base64", "invalid source type")
            images += (base.image(source["media_type"], source["data"], 5 * 2**20 * 3 // 4),)
        else:
            yield UserMessage(block["text"], images)
            images = ()


def _assistant(blocks):
    calls = [ToolCall(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
    return AssistantMessage(_text(blocks), tuple(calls))


def _signature(body, earlier, thought):
    """Thinking is bound to the model and to all that came before it."""
    return base.sign(body["model"], body.get("system"), body.get("tools"), earlier, thought)


def error(fail):
    kind = fail.code or ERROR_TYPES.get(fail.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": fail.message}}, {}


def models(path, names):
    data = [{"id": name, "type": "model", "display_name": name} for name in names]
    return {"data": data, "has_more": False, "first_id": names[0], "last_id": names[-1]}


class Writer:
    def __init__(self, body):
        self.body = body
        self.index = 0
        self.has_calls = False

    def start(self):
        message = {"id": base.new_id("msg_"), "type": "message", "role": "assistant"}
        message |= {"model": self.body["model"], "content": [], "stop_reason": None}
        usage = {"input_tokens": 1, "output_tokens": 1}
        yield {"type": "message_start", "message": {**message, "usage": usage}}
        yield {"type": "ping"}

    def say(self, text):
        deltas = [{"type": "text_delta", "text": word} for word in base.words(text)]
        return self._block({"type": "text", "text": ""}, deltas)

    def think(self, text):
        signature = _signature(self.body, self.body["messages"], text)
        deltas = [{"type": "thinking_delta", "thinking": word} for word in base.words(text)]
        deltas.append({"type": "signature_delta", "signature": signature})
        return self._block({"type": "thinking", "thinking": "", "signature": ""}, deltas)

    def call(self, call):
        self.has_calls = True
        block = {"type": "tool_use", "id": call.id or base.new_id("toolu_"), "name": call.name}
        parts = ["", *base.fragments(call.json)]
        deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
        return self._block({**block, "input": {}}, deltas)

    def fail(self, fail):
        yield error(fail)[0]

    def finish(self, tokens, at_limit):
        reason = "max_tokens" if at_limit else "tool_use" if self.has_calls else "end_turn"
        usage = {
            "input_tokens": tokens.input - tokens.cached,
            "cache_read_input_tokens": tokens.cached,
            "cache_creation_input_tokens": None,
            "output_tokens": tokens.output,
        }
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}

    def _block(self, block, deltas):
        yield {"type": "content_block_start", "index": self.index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": self.index, "delta": delta}
        yield {"type": "content_block_stop", "index": self.index}
        self.index += 1
