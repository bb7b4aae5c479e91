"""Retries a request after an outage, a rate limit or an adaptation. boto3's own are off."""

import math
import time
from collections.abc import Callable, Generator

from shello.messages import Request
from shello.providers.failures import Adapted, ProviderError, RateLimited
from shello.providers.protocol import Notice, Provider, Reply, Retrying, TextDelta

MAX_TRIES = 5
MAX_ADAPTATIONS = 6  # a request that has been changed is a new one, and is counted apart
MAX_WAIT_SECONDS = 300.0
OUTAGE_WAITS = 0.5, 1, 2, 4
# Most limits are by the minute, so together these outlast one.
RATE_LIMIT_WAITS = 1, 4, 20, 36
POLL_SECONDS = 0.1


def complete(
    provider: Provider, request: Request, check: Callable[[], None] = lambda: None
) -> Generator[TextDelta | Retrying | Notice | Reply, None, None]:
    """Streams a request with retries, and ends with one Reply or raises.

    Calls come only in the Reply, so none is seen twice. `check` is called during a wait, and ends
    it by raising.
    """
    attempt, adaptations = 1, 0
    while True:
        try:
            yield from provider.stream(request)
            return
        except Adapted as error:
            adaptations += 1
            if adaptations > MAX_ADAPTATIONS:
                raise ProviderError(error.reason, error.remedy) from None
            retrying = Retrying(attempt, MAX_TRIES, 0, error.reason, error.change, error.usage)
        except ProviderError as error:
            if not error.retryable:
                raise
            wait = _wait_after(error, attempt)
            attempt += 1
            retrying = Retrying(attempt, MAX_TRIES, wait, error.reason)
        yield retrying
        deadline = time.monotonic() + retrying.wait
        while (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, POLL_SECONDS))
            check()


def _wait_after(error: ProviderError, attempt: int) -> float:
    """Returns the seconds until the next try. Raises if there is to be none."""
    import random

    if attempt == MAX_TRIES:
        why = f"Gave up after {MAX_TRIES} tries."
    elif error.wait is None:
        waits = RATE_LIMIT_WAITS if isinstance(error, RateLimited) else OUTAGE_WAITS
        # The jitter keeps jobs that failed together from coming back together.
        return waits[attempt - 1] + random.uniform(0, min(1, waits[attempt - 1] / 4))
    elif error.wait <= MAX_WAIT_SECONDS:
        return error.wait
    else:
        why = f"It asks for a wait of {math.ceil(error.wait / 60):,} minutes."
    raise ProviderError(f"{error.reason} {why}", error.remedy, retryable=True) from None
