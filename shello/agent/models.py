"""Which model answers, and the connection to it."""

import contextlib
import threading

from shello.errors import ShelloError, UsageError
from shello.providers import Provider, connect
from shello.settings import Endpoint

HOW_TO_CONNECT = (
    "No model is connected. Run `shello setup`, or set OPENAI_API_KEY and SHELLO_MODEL "
    "(and OPENAI_BASE_URL for another server)."
)


class Models:
    def __init__(self, endpoint: Endpoint | None):
        self.endpoint = endpoint
        self._connected: dict[Endpoint, Provider] = {}
        self._lock = threading.Lock()

    def current(self) -> Endpoint:
        if self.endpoint is None:
            raise UsageError(HOW_TO_CONNECT)
        return self.endpoint

    def provider(self, endpoint: Endpoint) -> Provider:
        with self._lock:
            if endpoint not in self._connected:
                self._connected[endpoint] = connect(endpoint)
            return self._connected[endpoint]

    def warm(self) -> None:
        """Loads the SDK ahead of the first question, which will report any failure."""
        with contextlib.suppress(ShelloError):
            self.provider(self.current())

    def close(self) -> None:
        for provider in list(self._connected.values()):
            provider.close()
