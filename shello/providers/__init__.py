"""Talks to models through one `Provider` protocol: `connect` makes one, `complete` asks it.

`apis/` has a class for each HTTP API, and `subscriptions/` runs vendors' own programs. A provider's
libraries are imported only when it is connected.
"""

from __future__ import annotations

import gc
from typing import TYPE_CHECKING

from shello.providers.failures import Adapted, ContextOverflow, ImagesRefused, ProviderError
from shello.providers.protocol import Notice, Provider, Reply, Retrying, TextDelta
from shello.providers.retry import complete

if TYPE_CHECKING:
    from shello.settings import Endpoint

__all__ = [
    "Adapted",
    "ContextOverflow",
    "ImagesRefused",
    "Notice",
    "Provider",
    "ProviderError",
    "Reply",
    "Retrying",
    "TextDelta",
    "complete",
    "connect",
]


def connect(endpoint: Endpoint) -> Provider:
    """Returns the endpoint's provider. It imports libraries, but reads no key and sends nothing."""
    # boto3's thousands of classes live to the end. Searching them for garbage would add an
    # eighth to the import, and as much again to the exit.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return _provider(endpoint)
    finally:
        gc.freeze()
        if was_collecting:
            gc.enable()


def _provider(endpoint: Endpoint) -> Provider:
    match endpoint.api:
        case "chat":
            from shello.providers.apis.chat import ChatCompletions

            return ChatCompletions(endpoint)
        case "responses":
            from shello.providers.apis.responses import OpenAIResponses

            return OpenAIResponses(endpoint)
        case "anthropic":
            from shello.providers.apis.anthropic import AnthropicMessages

            return AnthropicMessages(endpoint)
        case "bedrock":
            from shello.providers.apis.bedrock import BedrockConverse

            return BedrockConverse(endpoint)
        case _:
            from shello.providers.subscriptions.provider import SubscriptionProvider

            return SubscriptionProvider(endpoint)
