"""The base class of the API providers: it fits, sends, reads and diagnoses one request."""

import contextlib
import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from shello.messages import AssistantMessage, Replay, Request
from shello.providers import history, quirks
from shello.providers.api_error import ApiError
from shello.providers.diagnosis import OUTAGE_REMEDY, diagnose, image_refusal
from shello.providers.failures import Adapted, ContextOverflow, ProviderError
from shello.providers.inline_reasoning import ReasoningFilter
from shello.providers.protocol import Events, Notice, Reply, TextDelta
from shello.providers.reply_builder import (
    AT_LIMIT,
    EARLY_STOPS,
    ReplyBuilder,
    early_stop_notices,
    valid_json,
)
from shello.providers.token_limits import TokenLimits
from shello.providers.tool_schemas import ToolSchemas
from shello.settings import Endpoint
from shello.settings.credentials.secrets import secrets_in

CONNECT_TIMEOUT = 10.0
# Longest silence. A model may think for minutes, and a local one may have to load first.
MAX_SILENCE_SECONDS = 180.0
MAX_LOCAL_SILENCE_SECONDS = 600.0
# A shorter one is a placeholder, and blanking it would garble a message.
MIN_SECRET_CHARS = 8

BAD_REASONING = (
    r"encrypted[_ ]content|signature|thinking.{0,3} block|of type .reasoning.|reasoning_content"
)
# The statuses under which services reject a request's form. None is in mid-stream.
ADAPTABLE_STATUSES = None, 400, 402, 403, 404, 413, 422, 500

# Events are read as plain JSON, so one of another shape surfaces as one of these.
MALFORMED_EVENT_ERRORS = (LookupError, TypeError, AttributeError, ValueError, RecursionError)

Fragments = Generator[str, None, None]


class BaseApi(ABC):
    """A `Provider` for one API. A subclass implements `read`, `models` and `close`."""

    # Whether reasoning is signed together with all that came before it.
    binds_reasoning = False
    # Whether a model wants its call ids back as it wrote them.
    keeps_ids = False
    id_form = history.PORTABLE_ID
    # Whether the server's chat template may have written the tag that opens the reasoning.
    may_open_reasoning = False
    known_quirks: tuple[quirks.Quirk, ...] = ()

    def __init__(self, endpoint: Endpoint, default_output: int | None = None) -> None:
        self.endpoint = endpoint
        given = secrets_in({"headers": dict(endpoint.headers), "url": endpoint.base_url})
        self.secrets = [secret for secret in given if len(secret) >= MIN_SECRET_CHARS]
        self.max_silence = endpoint.timeout or (
            MAX_LOCAL_SILENCE_SECONDS if endpoint.is_self_hosted else MAX_SILENCE_SECONDS
        )
        self.limits = TokenLimits(endpoint, default_output)
        self.quirks = {
            quirk
            for quirk in self.known_quirks
            if quirk.models and re.search(quirk.models, endpoint.model, re.IGNORECASE)
        }
        self._refused_replays: set[bytes] = set()
        self._tool_schemas = ToolSchemas()

    @abstractmethod
    def read(self, request: Request, limit: int | None, builder: ReplyBuilder) -> Fragments:
        """Sends the request, fills in the builder, and yields the text that it adds."""

    @abstractmethod
    def models(self) -> Iterator[str]: ...

    @abstractmethod
    def close(self) -> None: ...

    def prepare(self, request: Request) -> None:  # noqa: B027
        """Asks the server what has to be known before this request."""

    def check_was_read(self, request: Request, builder: ReplyBuilder) -> Iterator[Notice]:
        """Raises or warns if the server has dropped part of the request."""
        yield from ()

    def is_relayed(self) -> bool:
        return False

    def stream(self, request: Request) -> Events:
        with self._diagnosed_errors(request):
            self.prepare(request)
        fitted = self._tool_schemas.fit(self._fit(request))
        yield from self._tool_schemas.notices(self.endpoint.provider)
        fitted, prefix = _without_stale_reasoning(fitted) if self.binds_reasoning else (fitted, "")
        limit, builder = self.limits.take_output(request), ReplyBuilder()
        answer_filter = ReasoningFilter(may_lack_start=self.may_open_reasoning)
        with self._diagnosed_errors(fitted, limit):
            yield from self._deltas(self.read(fitted, limit, builder), builder, answer_filter)
            if not builder.stop:
                reason = f"The reply from {self.endpoint.provider} broke off before its end."
                raise ProviderError(reason, OUTAGE_REMEDY, retryable=True)
            yield from self.check_was_read(request, builder)
        if builder.stop in AT_LIMIT and not (answer_filter.answer.strip() or builder.calls):
            raise self._no_answer_error(request, limit, builder)
        yield from early_stop_notices(builder.stop)
        message = replace(
            builder.message(), text=answer_filter.answer, replay=self._replay(builder, prefix)
        )
        yield Reply(message, builder.usage, builder.stop in EARLY_STOPS, self.limits.window)

    def list_models(self) -> list[str]:
        with self._diagnosed_errors(Request("", ())):
            return sorted({name for name in self.models() if name.isprintable()})

    def check_is_stream(self, content_type: str) -> None:
        """Raises if the response is a web page or plain JSON."""
        if (kind := content_type.partition(";")[0]) in ("text/html", "application/json"):
            raise ProviderError(
                f"{self.endpoint.provider} answered with {kind}, not a stream of events.",
                "Check the base URL (many end in /v1), and any proxy or sign-in page on the way.",
            )

    def _fit(self, request: Request) -> Request:
        is_strict = quirks.SHORT_IDS in self.quirks
        request = history.fit(
            request,
            self._accepts_replay,
            id_form=history.SHORT_ID if is_strict else self.id_form,
            own_ids=self.keeps_ids and not is_strict,
        )
        if quirks.CALLS_WITHOUT_TEXT in self.quirks:
            request = history.with_calls_apart(request)
        if quirks.NO_SYSTEM_PROMPT in self.quirks:
            request = history.without_system_prompt(request)
        return request

    def _deltas(
        self, read: Fragments, builder: ReplyBuilder, answer_filter: ReasoningFilter
    ) -> Iterator[TextDelta]:
        with contextlib.closing(read) as fragments:
            try:
                for fragment in filter(None, fragments):
                    if (shown := answer_filter.feed(fragment)) or answer_filter.restarted:
                        yield TextDelta(shown, answer_filter.restarted)
            except ProviderError:
                # Once the model has said why it stopped, a lost connection loses only the usage.
                if not builder.stop:
                    raise
        if rest := answer_filter.finish():
            yield TextDelta(rest)

    def _no_answer_error(
        self, request: Request, limit: int | None, builder: ReplyBuilder
    ) -> ProviderError:
        tokens = f"{limit:,} output tokens" if limit else "output tokens"
        failure = ProviderError(
            f"{self.endpoint.model} spent all its {tokens} on reasoning, and gave no answer.",
            "Raise `max_output_tokens` or the model's window, or ask a narrower question.",
        )
        failure.usage = builder.usage
        raised = self.limits.raise_output(request, limit)
        return Adapted(failure, f"with up to {raised:,} output tokens") if raised else failure

    @contextlib.contextmanager
    def _diagnosed_errors(self, request: Request, limit: int | None = None) -> Iterator[None]:
        """Turns whatever the block raises into a ProviderError, and adapts if it can."""
        name = self.endpoint.provider
        try:
            if self.endpoint.headers_problem:
                raise ProviderError(f"Cannot use {name}: {self.endpoint.headers_problem}.")
            yield
        except ProviderError as error:
            self._forget_credentials_after(error)
            raise
        except ApiError as api_error:
            if request.images and (
                refusal := image_refusal(api_error, self.endpoint.model, self.secrets)
            ):
                raise refusal from None
            failure = diagnose(api_error, name, self.endpoint.model, self.secrets)
            if api_error.status in ADAPTABLE_STATUSES and (
                change := self._adapt(api_error, request, limit)
            ):
                failure = Adapted(failure, change)
            elif isinstance(failure, ContextOverflow):
                failure.max_request_tokens = self.limits.max_request_tokens
            self._forget_credentials_after(failure)
            raise failure from None
        except MALFORMED_EVENT_ERRORS as error:
            raise ProviderError(
                f"{name} sent something that does not follow its protocol "
                f"({type(error).__name__}).",
                "Check the provider's base URL and `wire`.",
                retryable=True,
            ) from error

    def _adapt(self, api_error: ApiError, request: Request, limit: int | None) -> str:
        """Learns what this model refuses. Returns how the next try will differ, or ""."""
        for quirk in self.known_quirks:
            if quirk not in self.quirks and api_error.matches(quirk.pattern):
                self.quirks.add(quirk)
                return quirk.change
        if lowered := self.limits.learn(api_error, request, limit):
            return f"with up to {lowered:,} output tokens"
        if self._drop_reasoning(api_error, request):
            return "without the earlier reasoning"
        return self._tool_schemas.adapt(api_error, request)

    def _forget_credentials_after(self, error: ProviderError) -> None:
        """Drops the cached client and key, so that signing in again needs no restart."""
        if not (error.retryable or isinstance(error, ContextOverflow)):
            for cached in "client", "key":
                vars(self).pop(cached, None)

    def _replay(self, builder: ReplyBuilder, prefix: str) -> Replay | None:
        has_more_than_text = any("opaque" in part or len(part) > 1 for part in builder.layout)
        if not (has_more_than_text or (self.keeps_ids and builder.calls)):
            return None
        data = {"wire": self.endpoint.api, "prefix": prefix, "layout": valid_json(builder.layout)}
        return Replay(self.endpoint.provider, self.endpoint.model, data)

    def _accepts_replay(self, replay: Replay) -> bool:
        endpoint = self.endpoint
        return (
            (replay.provider, replay.model) == (endpoint.provider, endpoint.model)
            and replay.data["wire"] == endpoint.api
            and not (self._refused_replays and _fingerprint(replay) in self._refused_replays)
        )

    def _drop_reasoning(self, api_error: ApiError, request: Request) -> bool:
        """Stops replaying reasoning that was refused, as it is after a change of account."""
        if not api_error.matches(BAD_REASONING):
            return False
        answers = (m for m in request.messages if isinstance(m, AssistantMessage))
        sent = {_fingerprint(answer.replay) for answer in answers if answer.replay}
        self._refused_replays |= sent
        return bool(sent)


def _without_stale_reasoning(request: Request) -> tuple[Request, str]:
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


def _fingerprint(value: Any) -> bytes:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).digest()
