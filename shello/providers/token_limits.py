"""Tracks a model's window and output limit, from the settings, the server and its errors."""

import re
from typing import NamedTuple

from shello.messages import Request
from shello.providers.api_error import ApiError
from shello.providers.tokens import request_tokens
from shello.settings import Endpoint

DEFAULT_OUTPUT = 8192
THINKING_OUTPUT = 32_000  # reasoning counts as output, and Claude may think by default
MIN_OUTPUT = 256
MIN_USEFUL_OUTPUT = 1024  # where a prompt leaves less, a lower limit is not the remedy
MIN_WINDOW = 1024
REPLY_SHARE_DIVISOR = 4  # a quarter of a window is kept for the reply
OUTPUT_GROWTH_FACTOR = 4  # after a reply that was all reasoning
AFFORDABLE_PERCENT = 90  # the balance falls with each request, and the next should not fail again

LIMIT_NAME = r"max_?(new|completion|output)?_?tokens|max_gen_len"
ABOUT_OUTPUT = (
    rf"{LIMIT_NAME}|(output|completion) tokens|(in|for) the (completion|output)|model limit"
)
TOO_LARGE = r"too (large|high|big|many)|exceed|greater than|(out of|valid|supported) range"


class StatedLimits(NamedTuple):
    """The numbers of tokens that an error message states."""

    window: int | None = None
    prompt: int | None = None
    output: int | None = None  # the most that the model writes
    affordable: int | None = None  # the most that the account's balance pays for


# In the order of `StatedLimits`. One group of a match holds the number.
LIMIT_PATTERNS = (
    r"(?:context|prompt|model) (?:length|size|window)(?: is| of)?(?: only)? \(?(\d+)"
    r"|max_model_len[=a-z_ (]*(\d+)|> (\d+) maximum|\d+ \+ \d+ > (\d+)"
    r"|(\d+) maximum context length|tokens \+ \S+ must (?:be <=|not exceed) (\d+)",
    # vLLM stops counting at the limit, and then says "at least".
    r"(?<!at least )\b(\d+) (?:in the messages|in your prompt|.?inputs?.? tokens"
    r"|tokens from the input)|(\d+) \+ \d+ > \d+",
    r"(?:: \d+ >|_tokens >|limit of|at most|less than(?: or equal to)?"
    r"|(?:no|not be) (?:more|greater) than"
    r"|<=|not exceed|[\[(][01], ?|between \d+ and"
    r"|maximum(?: allowed| value)?(?: of| is|:))[ `']*(\d+)",
    r"can only afford (\d+)",
)
EXAMPLES = {
    "This model's maximum context length is 8000 tokens. However, you requested 9200 tokens "
    "(1200 in the messages, 8000 in the completion).": StatedLimits(8000, 1200),
    "'max_tokens' or 'max_completion_tokens' is too large: 8000. This model's maximum context "
    "length is 8000 tokens and your request has 1200 input tokens (8000 > 8000 - 1200).": (
        StatedLimits(8000, 1200)
    ),
    "This model's maximum context length is 8000 tokens. However, you requested 8000 output "
    "tokens and your prompt contains at least 1 input tokens.": StatedLimits(8000),
    "max_tokens=8000 cannot be greater than max_model_len=max_total_tokens=4096.": StatedLimits(
        4096
    ),
    "Requested token count exceeds the model's maximum context length of 8000 tokens. You "
    "requested a total of 9200 tokens: 1200 tokens from the input messages and 8000 tokens for "
    "the completion.": StatedLimits(8000, 1200),
    "`inputs` tokens + `max_new_tokens` must be <= 4096. Given: 1200 `inputs` tokens and 8000 "
    "`max_new_tokens`": StatedLimits(4096, 1200, 4096),
    "input length and `max_tokens` exceed context limit: 195000 + 8000 > 200000": (
        StatedLimits(200_000, 195_000)
    ),
    "max_tokens: 8000 > 4096, which is the maximum allowed number of output tokens": (
        StatedLimits(output=4096)
    ),
    "The maximum tokens you requested exceeds the model limit of 2048.": StatedLimits(output=2048),
    "max_tokens is too large: 8000. This model supports at most 4,096 completion tokens.": (
        StatedLimits(output=4096)
    ),
    "Requests with max_tokens > 4096 are not allowed": StatedLimits(output=4096),
    "maxOutputTokens is 8000, outside the supported range for this model": StatedLimits(),
    "Invalid max_tokens value, the valid range of max_tokens is [1, 4096]": StatedLimits(
        output=4096
    ),
    "`max_tokens` must be less than or equal to `4096`": StatedLimits(output=4096),
    "This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, "
    "but can only afford 3395.": StatedLimits(affordable=3395),
}


def stated_limits(text: str) -> StatedLimits:
    """Returns the numbers of tokens that an error message states."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    matches = (re.search(pattern, text, re.IGNORECASE) for pattern in LIMIT_PATTERNS)
    return StatedLimits(
        *(int(match[match.lastindex or 0][:12]) if match else None for match in matches)
    )


class TokenLimits:
    """What is known of one model's limits.

    `default` is the limit on output where nothing else gives one. None leaves it to the server.
    """

    def __init__(self, endpoint: Endpoint, default: int | None) -> None:
        self.window: int | None = None  # only once a server has told it
        self._endpoint = endpoint
        self._default = default
        self._wanted = endpoint.max_output_tokens
        self._ceiling: int | None = None
        self._next_only: int | None = None

    def set_window(self, tokens: int) -> None:
        """Notes the window that the server has told. A setting can only lower it."""
        endpoint = self._endpoint
        self.window = min(tokens, endpoint.context_window) if endpoint.is_window_set else tokens

    def set_model_max_output(self, tokens: int) -> None:
        """Notes the most that the model can write."""
        self._ceiling, self._wanted = tokens, self._wanted or tokens

    @property
    def max_request_tokens(self) -> int | None:
        """The window less the part that is kept for the reply, if it is known."""
        return self.window and self.window - min(DEFAULT_OUTPUT, self.window // REPLY_SHARE_DIVISOR)

    def take_output(self, request: Request) -> int | None:
        """Returns the output limit to send with this request."""
        limit, self._next_only = self._output(request), None
        return limit

    def raise_output(self, request: Request, sent: int | None) -> int | None:
        """Raises the output limit after a reply that was all reasoning, and returns it.

        Returns None if it cannot be raised.
        """
        if not sent or self._endpoint.max_output_tokens:
            return None
        self._wanted = min(
            sent * OUTPUT_GROWTH_FACTOR, self.window or self._endpoint.context_window
        )
        limit = self._output(request)
        return limit if limit and limit > sent else None

    def learn(self, api_error: ApiError, request: Request, sent: int | None) -> int | None:
        """Notes the limits in an error. Returns a lower output limit, if one may work."""
        window, prompt, output, affordable = stated_limits(api_error.text)
        if window and window >= MIN_WINDOW:
            self.set_window(window)
        if not api_error.matches(ABOUT_OUTPUT):
            return None
        if affordable is not None:
            self._lower_ceiling(min(affordable * AFFORDABLE_PERCENT // 100, THINKING_OUTPUT))
        elif window:
            if prompt and window - prompt < min(MIN_USEFUL_OUTPUT, window // 8):
                return None  # it is the prompt that has to shrink
            self._default = self._default or DEFAULT_OUTPUT
            self._next_only = prompt and window - prompt
        elif output:
            self._lower_ceiling(output)
        elif api_error.matches(LIMIT_NAME) and api_error.matches(TOO_LARGE):
            self._lower_ceiling(sent // 2 if sent else DEFAULT_OUTPUT)
        limit = self._output(request)
        return limit if limit and (not sent or limit < sent) else None

    def _lower_ceiling(self, tokens: int) -> None:
        if tokens >= MIN_OUTPUT:
            self._ceiling = min(tokens, self._ceiling or tokens)

    def _output(self, request: Request) -> int | None:
        window = self.window or self._endpoint.context_window
        wanted = self._wanted or (
            self._default and min(self._default, window // REPLY_SHARE_DIVISOR)
        )
        limit = min(filter(None, (wanted, self._ceiling, self._next_only)), default=None)
        if limit and self.window and limit > window // REPLY_SHARE_DIVISOR:
            return min(limit, max(window // REPLY_SHARE_DIVISOR, window - request_tokens(request)))
        return limit
