"""From what a service said to what it means: try again, shrink, or stop, and the remedy."""

import re
import time
from collections.abc import Iterable, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

from shello.providers.failures import ContextOverflow, ProviderError

LONGEST_MESSAGE = 500
KEY_REMEDY = "Run `shello setup` to store a working key."
OUTAGE_REMEDY = "Try again shortly, or /switch to another provider."


class Refusal(Exception):
    """An error as the service gave it. One that came in mid-stream may have no status."""

    def __init__(
        self, status: int | None, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(f"{code} {message}")
        self.status = status
        self.code = code
        self.message = message
        self.headers = headers or {}

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, str(self)[:4000], re.IGNORECASE | re.DOTALL)


class Meaning(NamedTuple):
    summary: str
    remedy: str
    retryable: bool = False


OVERFLOW = (
    r"context_length_exceeded|context_window_exceeded|exceed_context_size|request_too_large"
    r"|exceeds? (the )?(model's )?(available )?context (window|size|length|limit)"
    r"|maximum (context|prompt) length|(prompt|input) is too long|input token count.{0,40}exceeds"
    r"|greater than the context length|too many input tokens|longer than the maximum model length"
    r"|request too large for|out of room in the model's context"
)

# The words decide before the status does: a spent quota is a 429, and a missing flag a 500.
BY_WORDS = {
    r"insufficient[_ ](quota|balance|credits)|billing_(error|hard_limit|not_active)"
    r"|credit balance is too low|out of credits|(monthly|spending|api usage) limit"
    r"|(requests|tokens)[ -]?per[ -]?day|models-per-day": Meaning(
        "says that the quota or credit is spent",
        "Check the account's billing and limits, or /switch to another provider.",
    ),
    r"--jinja": Meaning("cannot call tools", "Start llama-server with --jinja."),
    r"--enable-auto-tool-choice|--tool-call-parser": Meaning(
        "cannot call tools", "Start vLLM with --enable-auto-tool-choice and --tool-call-parser."
    ),
    r"(not|n't) support (tools|tool use|function calling)|endpoints found that support tool": (
        Meaning("cannot call tools with {model}", "Choose another model with /model.")
    ),
    r"on-demand throughput": Meaning(
        "serves {model} only through an inference profile",
        "Use the profile's id, such as us.{model}; `shello setup` lists them.",
    ),
    r"(only supported in|use( the)?) /?v1/responses": Meaning(
        "serves {model} only on the Responses API", "Set `wire: responses` for this provider."
    ),
    r"model_not_found|model identifier is invalid|not a valid model|model not exist": Meaning(
        "does not know the model {model}", "Choose another with /model; `shello setup` lists them."
    ),
    r"invalid_api_key|api key not valid|incorrect api key|pass a valid api key": Meaning(
        "did not accept the key", KEY_REMEDY
    ),
}

BY_STATUS = {
    401: Meaning("did not accept the key", KEY_REMEDY),
    402: Meaning("wants payment", "Check the account's billing, or /switch to another provider."),
    403: Meaning("denied access", "Check that this account may use {model}."),
    404: Meaning(
        "knows no such model or address",
        "Check the model's name ({model}) and the base URL; `shello setup` lists the models.",
    ),
    407: Meaning("is behind a proxy that wants a login", "Put it in the proxy variable's URL."),
    408: Meaning("timed out", OUTAGE_REMEDY, retryable=True),
    429: Meaning("is limiting the rate of requests", OUTAGE_REMEDY, retryable=True),
}
OUTAGE = Meaning("failed", OUTAGE_REMEDY, retryable=True)
MOVED = Meaning("redirects elsewhere", "If you trust that address, put it in `base_url`.")
REJECTED = Meaning("rejected the request", "`shello doctor` checks the provider's settings.")


def diagnose(refusal: Refusal, who: str, model: str, secrets: Iterable[str]) -> ProviderError:
    status = f" ({refusal.status})" if refusal.status else ""
    detail = quote(refusal.message or refusal.code, secrets)
    if refusal.status == 413 or refusal.says(OVERFLOW):
        return ContextOverflow(
            f"{who} says that the request is too long for {model}{status}{detail}",
            "Use /compact or /new, or choose a model with a larger window.",
        )
    meaning = _meaning(refusal)
    return ProviderError(
        f"{who} {meaning.summary.format(model=model)}{status}{detail}",
        meaning.remedy.format(model=model),
        retryable=meaning.retryable,
        wait=_requested_wait(refusal.headers),
    )


def quote(text: str, secrets: Iterable[str]) -> str:
    """Ends a sentence with a service's words: one short, printable line with no key in it."""
    for secret in secrets:
        text = text.replace(secret, "[key]")
    text = text[: LONGEST_MESSAGE * 20]
    if re.match(r"\s*<(!doctype|html|head|body|h1)", text, re.IGNORECASE):
        title = re.search(r"<(?:title|h1)>([^<]*)", text, re.IGNORECASE)
        text = title[1] if title else "a web page"
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    if len(line) > LONGEST_MESSAGE:
        return f": {line[:LONGEST_MESSAGE]}…"
    return f": {line.rstrip('.')}." if line else "."


def _meaning(refusal: Refusal) -> Meaning:
    for pattern, meaning in BY_WORDS.items():
        if refusal.says(pattern):
            return meaning
    if refusal.status is None:
        return REJECTED if refusal.says("invalid_|validation|policy|content_filter") else OUTAGE
    if refusal.status >= 500:
        return OUTAGE
    return BY_STATUS.get(refusal.status, MOVED if 300 <= refusal.status < 400 else REJECTED)


def _requested_wait(headers: Mapping[str, str]) -> float | None:
    for name, unit in ("retry-after-ms", 0.001), ("retry-after", 1):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date else None
