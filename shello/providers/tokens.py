"""Estimates how many tokens a text or a request takes, without a tokenizer."""

import re

import msgspec

from shello.messages import AssistantMessage, Request

# Many tokenizers spend a token on each digit, so a log takes twice as many as prose of its length.
TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,2}|[!-/:-@[-`{-~]{1,2}| {2,8}| (?=\d)|[^ ]")
TOKENS_PER_MESSAGE = 8  # a chat template's own marks
TOKENS_PER_IMAGE = 1600  # services scale a large one down to about this


def tokens_in(text: str) -> int:
    return TOKEN.subn("", text)[1] + (len(text.encode(errors="replace")) - len(text)) // 2


def request_tokens(request: Request) -> int:
    total = tokens_in(request.system) + tokens_in(msgspec.json.encode(request.tools).decode())
    for message in request.messages:
        total += TOKENS_PER_MESSAGE + tokens_in(message.text)
        for call in message.calls if isinstance(message, AssistantMessage) else ():
            total += TOKENS_PER_MESSAGE + tokens_in(f"{call.name} {call.arguments}")
    return total + TOKENS_PER_IMAGE * len(request.images)
