"""Turns a service's error into a `ProviderError`: its cause, its remedy, and whether to retry."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from shello.providers.api_error import ApiError
from shello.providers.failures import ContextOverflow, ImagesRefused, ProviderError, RateLimited
from shello.providers.quirks import RESPONSES_ONLY

MAX_MESSAGE_CHARS = 500
KEY_REMEDY = "Run `shello setup` to store a working key."
OUTAGE_REMEDY = "Try again shortly, or /switch to another provider."


class ApiAdvice(NamedTuple):
    """What one kind of error means. `summary` follows the provider's name."""

    summary: str
    remedy: str
    retryable: bool = False


OVERFLOW = (
    r"context_length_exceeded|context_window_exceeded|exceed_context_size|request_too_large"
    r"|exceeds? (the )?(model's )?(available )?context (window|size|length|limit)"
    r"|maximum (context|prompt) length|(prompt|input) is too long|input token count.{0,40}exceeds"
    r"|greater than the context length|too many input tokens|longer than the maximum model length"
    r"|request too large for|out of room in the model's context|context (length|size) exceeded"
    r"|too large for model with|reduce the length of the messages|exceeded model token limit"
    r"|context length of only|tokens \+ \S+ must (be <=|not exceed)"
    r"|max_tokens must be at least 1, got -"
)

ABOUT_IMAGES = r"image|multi-?modal|\bvision\b|content.{0,40}(must|should) be a.{0,10} string"
IMAGE_STATUSES = None, 400, 404, 415, 422, 500  # OpenRouter's is 404, and llama.cpp's 500

# The words decide before the status does: a spent quota is a 429, and a missing flag a 500.
BY_PATTERN = {
    r"insufficient[_ ](quota|balance|credits)|billing_(error|hard_limit|not_active)"
    r"|credit balance is too low|out of credits|(monthly|spending|api usage) limit"
    r"|(requests|tokens)[ -]?per[ -]?day|models-per-day|PerDayPer|requires more credits": ApiAdvice(
        "says that the quota or credit is spent",
        "Check the account's billing and limits, or /switch to another provider.",
    ),
    r"--jinja": ApiAdvice("cannot call tools", "Start llama-server with --jinja."),
    r"--enable-auto-tool-choice|--tool-call-parser": ApiAdvice(
        "cannot call tools", "Start vLLM with --enable-auto-tool-choice and --tool-call-parser."
    ),
    r"(not|n't) support (tools|tool use|function calling)|endpoints found that support tool": (
        ApiAdvice("cannot call tools with {model}", "Choose another model with /model.")
    ),
    r"on-demand throughput": ApiAdvice(
        "serves {model} only through an inference profile",
        "Use the profile's id, such as us.{model}; `shello setup` lists them.",
    ),
    RESPONSES_ONLY.pattern: ApiAdvice(
        "does not serve {model} with tools on Chat Completions",
        "Set `wire: responses` for this provider, with a `base_url` that serves that API.",
    ),
    r"anthropic-workspace-id": ApiAdvice(
        "wants the right workspace for this key",
        "Set ANTHROPIC_WORKSPACE_ID, or `anthropic-workspace-id` in the provider's `headers`.",
    ),
    r"model_not_found|model identifier is invalid|not a valid model|model not exist": ApiAdvice(
        "does not know the model {model}", "Choose another with /model; `shello setup` lists them."
    ),
    r"invalid_api_key|api key not valid|incorrect api key|pass a valid api key": ApiAdvice(
        "did not accept the key", KEY_REMEDY
    ),
}

# Gateways pass a rate limit on under any status, and one in mid-stream has none.
THROTTLED = r"rate.?limit(ed| is)?.(exceeded|reached)|too many requests|throttl|resource.?exhausted"
RATE_LIMIT = ApiAdvice("is limiting the rate of requests", OUTAGE_REMEDY, retryable=True)
BY_STATUS = {
    401: ApiAdvice("did not accept the key", KEY_REMEDY),
    402: ApiAdvice("wants payment", "Check the account's billing, or /switch to another provider."),
    403: ApiAdvice("denied access", "Check that this account may use {model}."),
    404: ApiAdvice(
        "knows no such model or address",
        "Check the model's name ({model}) and the base URL; `shello setup` lists the models.",
    ),
    407: ApiAdvice("is behind a proxy that wants a login", "Put it in the proxy variable's URL."),
    408: ApiAdvice("timed out", OUTAGE_REMEDY, retryable=True),
    429: RATE_LIMIT,
}
OUTAGE = ApiAdvice("failed", OUTAGE_REMEDY, retryable=True)
MOVED = ApiAdvice("redirects elsewhere", "If you trust that address, put it in `base_url`.")
REJECTED = ApiAdvice("rejected the request", "`shello doctor` checks the provider's settings.")


def diagnose(api_error: ApiError, who: str, model: str, secrets: Iterable[str]) -> ProviderError:
    """Returns the error to show for a service's error. `secrets` are blanked out of it."""
    status = f" ({api_error.status})" if api_error.status else ""
    detail = error_detail(api_error.message or api_error.code, secrets)
    if api_error.status == 413 or api_error.matches(OVERFLOW):
        return ContextOverflow(
            f"{who} says that the request is too long for {model}{status}{detail}",
            "Use /compact or /new, or choose a model with a larger window.",
        )
    diagnosis = _diagnosis_of(api_error)
    return (RateLimited if diagnosis is RATE_LIMIT else ProviderError)(
        f"{who} {diagnosis.summary.format(model=model)}{status}{detail}",
        diagnosis.remedy.format(model=model),
        retryable=diagnosis.retryable,
        wait=api_error.wait,
    )


def image_refusal(api_error: ApiError, model: str, secrets: Iterable[str]) -> ImagesRefused | None:
    """Returns the error for a request with images, if it is they that the service objects to."""
    is_about_images = re.search(ABOUT_IMAGES, api_error.text.replace(model, ""), re.IGNORECASE)
    if api_error.status == 413 or (is_about_images and api_error.status in IMAGE_STATUSES):
        detail = error_detail(api_error.message or api_error.code, secrets)
        return ImagesRefused(f"{model} did not take the image{detail}")
    return None


def timeout_error(who: str) -> ProviderError:
    """Returns the error for a service that has been silent for too long."""
    return ProviderError(f"{who} sent nothing for too long.", OUTAGE_REMEDY, retryable=True)


def broken_connection_error(who: str, detail: str) -> ProviderError:
    """Returns the error for a connection that was lost. `detail` comes from `error_detail`."""
    return ProviderError(f"The connection to {who} broke{detail}", OUTAGE_REMEDY, retryable=True)


def error_detail(text: str, secrets: Iterable[str]) -> str:
    """Returns ": text." to end a sentence with: one short, printable line with no key in it."""
    for secret in secrets:
        text = text.replace(secret, "[key]")
    text = text[: MAX_MESSAGE_CHARS * 20]
    if re.match(r"\s*<(!doctype|html|head|body|h1)", text, re.IGNORECASE):
        title = re.search(r"<(?:title|h1)>([^<]*)", text, re.IGNORECASE)
        text = title[1] if title else "a web page"
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    if len(line) > MAX_MESSAGE_CHARS:
        return f": {line[:MAX_MESSAGE_CHARS]}…"
    return f": {line.rstrip('.')}." if line else "."


def _diagnosis_of(api_error: ApiError) -> ApiAdvice:
    for pattern, diagnosis in BY_PATTERN.items():
        if api_error.matches(pattern):
            return diagnosis
    if api_error.status not in (401, 402, 404) and api_error.matches(THROTTLED):
        return RATE_LIMIT
    if api_error.status is None:
        return (
            REJECTED if api_error.matches("invalid_|validation|policy|content_filter") else OUTAGE
        )
    if api_error.status >= 500:
        return OUTAGE
    return BY_STATUS.get(api_error.status, MOVED if 300 <= api_error.status < 400 else REJECTED)
