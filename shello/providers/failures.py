"""The errors that providers raise."""

from shello.errors import ShelloError
from shello.messages import Usage


class ProviderError(ShelloError):
    """A request that failed. It is `retryable` after an outage or a rate limit."""

    def __init__(
        self, reason: str, remedy: str = "", *, retryable: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(f"{reason} {remedy}".rstrip())
        self.reason = reason
        self.remedy = remedy
        self.retryable = retryable
        self.wait = wait
        self.usage: Usage | None = None  # of a reply that was billed, but is of no use


class RateLimited(ProviderError):
    """Too many requests or tokens for now."""


class ImagesRefused(ProviderError):
    """The model cannot see, or will not take these images. The request may work without them."""


class Adapted(ProviderError):
    """A failure that the provider has adapted to. Its next request will differ by `change`."""

    def __init__(self, failure: ProviderError, change: str) -> None:
        super().__init__(failure.reason, failure.remedy, retryable=True, wait=0)
        self.usage = failure.usage
        self.change = change


class ContextOverflow(ProviderError):
    """The request is too long for the model. A shorter one would work."""

    max_request_tokens: int | None = (
        None  # the tokens that a request may have, where the window is known
    )
