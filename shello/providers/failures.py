"""The errors that providers raise."""

from shello.errors import ShelloError


class ProviderError(ShelloError):
    """`retryable` marks an outage or a rate limit, as against a request that can never work."""

    def __init__(
        self, reason: str, remedy: str = "", *, retryable: bool = False, wait: float | None = None
    ) -> None:
        super().__init__(f"{reason} {remedy}".rstrip())
        self.reason = reason
        self.remedy = remedy
        self.retryable = retryable
        self.wait = wait


class ContextOverflow(ProviderError):
    """The request is too long for the model. A shorter one would work."""
