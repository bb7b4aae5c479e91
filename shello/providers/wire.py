"""What the four wire protocols share: the course of one request."""

import contextlib
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from shello.messages import AssistantMessage, Replay, Request
from shello.providers import history
from shello.providers.diagnosis import OUTAGE_REMEDY, Refusal, diagnose
from shello.providers.draft import EARLY_STOPS, Draft, valid_json
from shello.providers.failures import ProviderError
from shello.providers.protocol import Events, Notice, Reply, TextDelta
from shello.settings import PRESETS, Endpoint

CONNECT_TIMEOUT = 10.0
# Longest silence. A model may think for minutes, and a local one may have to load first.
SILENCE = 180.0
LOCAL_SILENCE = 600.0
OUTPUT_LIMIT = 8192
# Prose averages about 4.5 characters a token, and logs fewer.
MOST_CHARACTERS_A_TOKEN = 5.5

BAD_REASONING = r"encrypted[_ ]content|signature|thinking.{0,3} block|of type .reasoning."
LOWER_LIMIT = (
    r"(?:max_tokens: \d+ > |exceeds the model limit of |supports at most "
    r"|valid range of max_tokens is \[1, )(\d+)"
)

# Events are read as plain JSON, so one of another shape surfaces as one of these.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, RecursionError)

Fragments = Generator[str, None, None]


class Wire(ABC):
    # Whether reasoning is signed together with all that came before it.
    binds_reasoning = False
    # Whether a model wants its call ids back as it wrote them.
    keeps_ids = False

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.secrets: list[str] = []
        preset = PRESETS.get(endpoint.preset)
        self.is_self_hosted = endpoint.local or bool(preset and preset.self_hosted)
        self.silence = endpoint.timeout or (LOCAL_SILENCE if self.is_self_hosted else SILENCE)
        self.output_limit = endpoint.max_output_tokens or min(
            OUTPUT_LIMIT, endpoint.context_window // 4
        )
        self._refused_replays: set[bytes] = set()

    @abstractmethod
    def read(self, request: Request, draft: Draft) -> Fragments:
        """Sends the request, fills in the draft, and yields the text that it adds."""

    @abstractmethod
    def models(self) -> Iterator[str]: ...

    @abstractmethod
    def close(self) -> None: ...

    def adapt(self, refusal: Refusal) -> bool:
        """Learns from a refusal what this model does not take. True if a new try may work."""
        if (limit := refusal.says(LOWER_LIMIT)) and 0 < int(limit[1]) < self.output_limit:
            self.output_limit = int(limit[1])
            return True
        return False

    def stream(self, request: Request) -> Events:
        request = history.fit(request, self._replays, own_ids=self.keeps_ids)
        request, prefix = _unbind(request) if self.binds_reasoning else (request, "")
        draft = Draft()
        with self._explained(request):
            yield from self._deltas(request, draft)
        if not draft.stop:
            reason = f"The reply from {self.endpoint.provider} broke off before its end."
            raise ProviderError(reason, OUTAGE_REMEDY, retryable=True)
        if draft.stop in EARLY_STOPS:
            yield Notice(f"The reply is incomplete: {EARLY_STOPS[draft.stop]}.")
        yield from self._check_all_was_read(request, draft)
        message = replace(draft.message(), replay=self._replay(draft, prefix))
        yield Reply(message, draft.usage, draft.stop in EARLY_STOPS)

    def list_models(self) -> list[str]:
        with self._explained(Request("", ())):
            return sorted({name for name in self.models() if name.isprintable()})

    def check_is_stream(self, content_type: str) -> None:
        if (kind := content_type.partition(";")[0]) in ("text/html", "application/json"):
            raise ProviderError(
                f"{self.endpoint.provider} answered with {kind}, not a stream of events.",
                "Check the base URL (many end in /v1), and any proxy or sign-in page on the way.",
            )

    def _deltas(self, request: Request, draft: Draft) -> Iterator[TextDelta]:
        with contextlib.closing(self.read(request, draft)) as fragments:
            try:
                yield from (TextDelta(text) for text in fragments if text)
            except ProviderError:
                # Once the model has said why it stopped, a broken line loses only the usage.
                if not draft.stop:
                    raise

    @contextlib.contextmanager
    def _explained(self, request: Request) -> Iterator[None]:
        name = self.endpoint.provider
        try:
            yield
        except ProviderError as error:
            self._forget_credentials_after(error)
            raise
        except Refusal as refusal:
            failure = diagnose(refusal, name, self.endpoint.model, self.secrets)
            if refusal.status in (400, 403, 422) and (
                self.adapt(refusal) or self._drop_reasoning(refusal, request)
            ):
                failure = ProviderError(failure.reason, failure.remedy, retryable=True, wait=0)
            self._forget_credentials_after(failure)
            raise failure from None
        except MISSHAPEN as error:
            raise ProviderError(
                f"{name} sent something that does not follow its protocol "
                f"({type(error).__name__}).",
                "Check the provider's base URL and `wire`.",
                retryable=True,
            ) from error

    def _forget_credentials_after(self, error: ProviderError) -> None:
        """The user may sign in again without leaving Shello. Wires cache under these names."""
        if not error.retryable:
            for cached in "client", "key":
                vars(self).pop(cached, None)

    def _replay(self, draft: Draft, prefix: str) -> Replay | None:
        has_more_than_text = any("opaque" in part or len(part) > 1 for part in draft.layout)
        if not (has_more_than_text or (self.keeps_ids and draft.calls)):
            return None
        data = {"wire": self.endpoint.wire, "prefix": prefix, "layout": valid_json(draft.layout)}
        return Replay(self.endpoint.provider, self.endpoint.model, data)

    def _replays(self, replay: Replay) -> bool:
        endpoint = self.endpoint
        return (
            (replay.provider, replay.model) == (endpoint.provider, endpoint.model)
            and replay.data["wire"] == endpoint.wire
            and not (self._refused_replays and _digest(replay) in self._refused_replays)
        )

    def _drop_reasoning(self, refusal: Refusal, request: Request) -> bool:
        """Reasoning is also bound to the account, so a new key can void it."""
        if not refusal.says(BAD_REASONING):
            return False
        answers = (m for m in request.messages if isinstance(m, AssistantMessage))
        sent = {_digest(answer.replay) for answer in answers if answer.replay}
        self._refused_replays |= sent
        return bool(sent)

    def _check_all_was_read(self, request: Request, draft: Draft) -> Iterator[Notice]:
        """Ollama cuts a prompt that is over its window, and says nothing."""
        if not (self.is_self_hosted and draft.usage and draft.usage.input_tokens):
            return
        sent = len(request.system) + sum(len(message.text) for message in request.messages)
        read = draft.usage.input_tokens
        # A cut prompt fills at least half of a window, and no window is under 2,048 tokens.
        if read >= 1024 and sent > read * MOST_CHARACTERS_A_TOKEN:
            yield Notice(
                f"{self.endpoint.provider} read only {read:,} tokens of a prompt of {sent:,} "
                "characters, so the model may have missed part of it. Raise the server's context "
                "length (OLLAMA_CONTEXT_LENGTH for Ollama), and set `context_window` to match."
            )


def _unbind(request: Request) -> tuple[Request, str]:
    """Drops reasoning whose history has changed since, and fingerprints the whole request."""
    prefix = hashlib.sha256(msgspec.json.encode((request.system, request.tools)))
    messages = []
    for message in request.messages:
        if isinstance(message, AssistantMessage) and message.replay:
            is_bound = message.replay.data["prefix"] == prefix.hexdigest()
            message = message if is_bound else replace(message, replay=None)
        prefix.update(msgspec.json.encode(message, order="sorted"))
        messages.append(message)
    return replace(request, messages=tuple(messages)), prefix.hexdigest()


def _digest(value: Any) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).digest()
