"""Amazon Bedrock's ConverseStream."""

import json
import struct
import zlib
from collections import defaultdict

from shello.messages import AssistantMessage, ToolCall, ToolResult, ToolSpec, UserMessage
from tests.support.apis import base
from tests.support.apis.base import require

PATH = r"/model/(?P<model>[^/]+)/converse(-stream)?"
CONTENT_TYPE = "application/vnd.amazon.eventstream"
ERROR_TYPES = {
    400: "ValidationException",
    401: "UnrecognizedClientException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    429: "ThrottlingException",
    500: "InternalServerException",
}


def parse(body):
    turns, messages = body["messages"], []
    base.check_turns(turns)
    if not any(family in body["model"] for family in ("anthropic.", "amazon.nova")):
        require('"cachePoint"' not in json.dumps(body), "this model has no prompt caching")
        results = [b["toolResult"] for turn in turns for b in turn["content"] if "toolResult" in b]
        require(all("status" not in result for result in results), "status is not supported")
    for place, turn in enumerate(turns):
        blocks = turn["content"]
        for block in blocks:
            require(block.get("text", "-").strip(), "text must not be blank")
            require("toolUse" not in block or "toolConfig" in body, "toolConfig must be defined")
            if thought := block.get("reasoningContent", {}).get("reasoningText"):
                signature = _signature(body, turns[:place], thought["text"])
                require(thought["signature"] == signature, "Invalid `signature` in thinking block")
        kinds = {kind for block in blocks for kind in block}
        if "meta." in body["model"] or "mistral." in body["model"]:
            is_mixed = "text" in kinds and kinds & {"toolUse", "toolResult"}
            require(not is_mixed, "Conversation and tool blocks cannot be in the same turn.")
        messages += _user(blocks) if turn["role"] == "user" else [_assistant(blocks)]
    base.check_pairs(messages, r"[a-zA-Z0-9_-]{1,64}")
    specs = [tool["toolSpec"] for tool in body.get("toolConfig", {}).get("tools", ())]
    tools = [ToolSpec(s["name"], s["description"], s["inputSchema"]["json"]) for s in specs]
    return _text(body.get("system", ())), messages, tools


def _text(blocks):
    return "".join(block.get("text", "") for block in blocks)


def _user(blocks):
    images = ()
    for block in blocks:
        if result := block.get("toolResult"):
            text = _text(result["content"])
            require(text.strip(), "text must not be blank")
            yield ToolResult(result["toolUseId"], text, result.get("status") == "error")
        elif image := block.get("image"):
            images += (base.image(image["format"], image["source"]["bytes"], 3_750_000),)
        elif "text" in block:
            yield UserMessage(block["text"], images)
            images = ()


def _assistant(blocks):
    uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    calls = tuple(ToolCall(use["toolUseId"], use["name"], use["input"]) for use in uses)
    return AssistantMessage(_text(blocks), calls)


def _signature(body, earlier, thought):
    blocks = [block for turn in earlier for block in turn["content"] if "cachePoint" not in block]
    return base.sign(body["model"], _text(body.get("system", ())), blocks, thought)


def encode(event):
    ((name, payload),) = event.items()
    kind = "exception" if name.endswith("Exception") else "event"
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    data = json.dumps(payload).encode()
    prelude = _with_checksum(struct.pack(">II", 16 + len(headers) + len(data), len(headers)))
    return _with_checksum(prelude + headers + data)


def _with_checksum(data):
    return data + struct.pack(">I", zlib.crc32(data))


def unstreamed(events):
    """What Converse gives in place of these events."""
    blocks, reply = defaultdict(dict), {}
    for event in events:
        ((kind, data),) = event.items()
        if part := data.get("start") or data.get("delta"):
            _join(blocks[data["contentBlockIndex"]], part)
        elif kind in ("messageStop", "metadata"):
            reply |= data
    for block in blocks.values():
        if use := block.get("toolUse"):
            use["input"] = json.loads(use["input"])
        if thought := block.get("reasoningContent"):
            block["reasoningContent"] = {"reasoningText": thought}
    return reply | {"output": {"message": {"role": "assistant", "content": [*blocks.values()]}}}


def _join(whole, part):
    for name, value in part.items():
        if isinstance(value, dict):
            _join(whole.setdefault(name, {}), value)
        else:
            whole[name] = whole.get(name, "") + value


def error(fail):
    kind = ERROR_TYPES.get(fail.status, "ServiceUnavailableException" if fail.status > 500 else "")
    return {"message": fail.message}, {"x-amzn-errortype": fail.code or kind}


def models(path, names):
    """A name such as us.vendor.model is a profile. One that ends in -legacy is retired."""
    plain = {name: name.removeprefix("us.") for name in names}
    if path == "/inference-profiles":
        profiles = [
            {"inferenceProfileId": name, "models": [{"modelArn": f"arn:aws:bedrock:::m/{model}"}]}
            for name, model in plain.items()
            if name != model
        ]
        return {"inferenceProfileSummaries": profiles}
    summaries = [
        {
            "modelId": model,
            "inferenceTypesSupported": ["ON_DEMAND" if name == model else "INFERENCE_PROFILE"],
            "modelLifecycle": {"status": "LEGACY" if name.endswith("-legacy") else "ACTIVE"},
        }
        for name, model in plain.items()
    ]
    return {"modelSummaries": summaries}


class Writer:
    def __init__(self, body):
        self.body = body
        self.index = 0
        self.has_calls = False

    def start(self):
        yield {"messageStart": {"role": "assistant"}}

    def say(self, text):
        return self._block({"text": word} for word in base.words(text))

    def think(self, text):
        parts = [{"text": word} for word in base.words(text)]
        parts.append({"signature": _signature(self.body, self.body["messages"], text)})
        return self._block({"reasoningContent": part} for part in parts)

    def call(self, call):
        self.has_calls = True
        use = {"toolUseId": call.id or base.new_id("tooluse_"), "name": call.name}
        yield {"contentBlockStart": {"contentBlockIndex": self.index, "start": {"toolUse": use}}}
        yield from self._block({"toolUse": {"input": part}} for part in base.fragments(call.json))

    def fail(self, fail):
        body, headers = error(fail)
        name = headers["x-amzn-errortype"]
        yield {name[0].lower() + name[1:]: body}

    def finish(self, tokens, at_limit):
        reason = "max_tokens" if at_limit else "tool_use" if self.has_calls else "end_turn"
        yield {"messageStop": {"stopReason": reason}}
        usage = {
            "inputTokens": tokens.input - tokens.cached,
            "outputTokens": tokens.output,
            "totalTokens": tokens.input + tokens.output,
            "cacheReadInputTokens": tokens.cached,
        }
        yield {"metadata": {"usage": usage, "metrics": {"latencyMs": 1}}}

    def _block(self, deltas):
        for delta in deltas:
            yield {"contentBlockDelta": {"contentBlockIndex": self.index, "delta": delta}}
        yield {"contentBlockStop": {"contentBlockIndex": self.index}}
        self.index += 1
