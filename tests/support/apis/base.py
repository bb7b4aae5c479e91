"""What the four fake services share."""

import base64
import hashlib
import itertools
import json
import re

from shello.messages import AssistantMessage, Image, ToolResult

MAGIC = {"png": b"\x89PNG", "jpeg": b"\xff\xd8", "gif": b"GIF8", "webp": b"RIFF"}
_numbers = itertools.count(1)


class Invalid(Exception):
    """The real service would refuse this request."""


def require(condition, message):
    if not condition:
        raise Invalid(message)


def check_pairs(messages, id_pattern, unique=True):
    """Each call is answered before anything else is said, and each result answers a call."""
    waiting, seen = [], set()
    for message in messages:
        if isinstance(message, ToolResult):
            require(message.call_id in waiting, f"result {message.call_id} answers no call")
            waiting.remove(message.call_id)
            continue
        require(not waiting, f"calls {waiting} have no result")
        for call in message.calls if isinstance(message, AssistantMessage) else ():
            require(re.fullmatch(id_pattern, call.id), f"bad call id {call.id!r}")
            require(re.fullmatch(r"[\w-]{1,64}", call.name, re.ASCII), f"bad name {call.name!r}")
            require(call.id not in waiting and not (unique and call.id in seen), "ids repeat")
            waiting.append(call.id)
            seen.add(call.id)
    require(not waiting, f"calls {waiting} have no result")


def check_turns(turns):
    roles = [turn["role"] for turn in turns]
    expected = ["user", "assistant"] * (len(roles) // 2) + ["user"]
    require(roles == expected, "roles must alternate, from the user to the user")
    require(all(turn["content"] for turn in turns), "a message has no content")


def image(media_type, encoded, max_bytes=20_000_000):
    """The image in a request, which must be what it is said to be."""
    data, kind = base64.b64decode(encoded, validate=True), media_type.removeprefix("image/")
    require(data.startswith(MAGIC.get(kind, b"none")), "the image does not match its media type")
    require(len(data) <= max_bytes, "the image exceeds the maximum size")
    return Image("", kind, data)


def image_at(url):
    form = re.fullmatch(r"data:(image/\w+);base64,(.*)", url)
    require(form, "invalid image URL")
    return image(*form.groups())


def arguments(text):
    try:
        value = json.loads(text)
    except ValueError:
        value = None
    require(isinstance(value, dict), f"arguments are not a JSON object: {text!r}")
    return value


def sign(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def new_id(prefix):
    return f"{prefix}{next(_numbers)}"


def words(text):
    return re.findall(r"\s*\S+|\s+", text)


def fragments(text):
    size = max(7, len(text) // 20)
    return [text[start : start + size] for start in range(0, len(text), size)]


def sse(event, named=True):
    name = f"event: {event['type']}\n" if named else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()
