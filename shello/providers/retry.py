"""The one retry loop. The SDKs' own are turned off."""

import time
from collections.abc import Generator

from shello.messages import Request
from shello.providers.failures import ProviderError
from shello.providers.protocol import Notice, Provider, Reply, Retrying, TextDelta

TRIES = 5
FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0


def complete(
    provider: Provider, request: Request
) -> Generator[TextDelta | Retrying | Notice | Reply, None, None]:
    """Ends with one Reply or raises. Calls come only in the Reply, so none is seen twice."""
    for attempt in range(1, TRIES + 1):
        try:
            yield from provider.stream(request)
            return
        except ProviderError as error:
            if not error.retryable:
                raise
            if attempt == TRIES:
                raise ProviderError(
                    f"{error.reason} Gave up after {TRIES} tries.", error.remedy, retryable=True
                ) from None
            wait = _backoff(attempt) if error.wait is None else min(error.wait, LONGEST_WAIT)
            reason = error.reason
        yield Retrying(attempt + 1, TRIES, wait, reason)
        time.sleep(wait)


def _backoff(attempt: int) -> float:
    import random

    # The jitter keeps jobs that failed together from coming back together.
    return FIRST_WAIT * 2.0 ** (attempt - 1) * random.uniform(1, 1.25)
