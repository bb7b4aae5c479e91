"""Chooses the model that answers, and keeps the connections to providers."""

import contextlib
import threading
from typing import TYPE_CHECKING

from shello.errors import ShelloError, UsageError
from shello.settings import Endpoint, Settings

if TYPE_CHECKING:
    from shello.providers import Provider

HOW_TO_CONNECT = (
    "No model is connected. Run `shello setup`, or set OPENAI_API_KEY and SHELLO_MODEL "
    "(and OPENAI_BASE_URL for another server)."
)
ROLES = ("leader", "implement", "verify", "research")


class Models:
    """The current model, those of the roles, and the open connections.

    `endpoint` is where each turn starts: the user's choice, the `implement` role, or the default
    model.
    """

    def __init__(self, settings: Settings, model: str | None = None):
        self.effort: str = settings.effort
        self.endpoint: Endpoint | None = None
        self.is_chosen = bool(model)
        self.may_leave_machine = False
        self.windows: dict[Endpoint, int] = {}  # those that servers have told
        self._requested_model = model
        self._switched_to: str | None = None
        self._connected: dict[Endpoint, Provider] = {}
        self._lock = threading.Lock()
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Applies new settings. A conversation that has a model keeps it."""
        self._settings = settings
        if self.endpoint is None:
            by_role = None if self._requested_model else settings.role("implement")
            self.endpoint = (
                by_role or settings.endpoint(model=self._requested_model) or self.role("leader")
            )

    def choose(self, provider: str, model: str | None) -> Endpoint:
        """Switches to the model that the user named."""
        endpoint = self._settings.endpoint(provider, model)
        if endpoint is None:
            raise UsageError(f"{provider} is not set up. Run `shello setup`.")
        self.endpoint, self._switched_to, self.is_chosen = endpoint, provider, True
        return endpoint

    def current(self) -> Endpoint:
        """Returns the current model. Raises UsageError if there is none."""
        if self.endpoint is None:
            raise UsageError(HOW_TO_CONNECT)
        return self.endpoint

    def role(self, name: str) -> Endpoint | None:
        return self._settings.role(name, self._switched_to)

    def roles(self) -> dict[str, Endpoint]:
        return {name: endpoint for name in ROLES if (endpoint := self.role(name))}

    def alternatives(self) -> list[Endpoint]:
        """Returns every model in the settings, but only local ones if the current one is."""
        settings = self._settings
        named = ((name, model) for name in settings.providers() for model in settings.models(name))
        endpoints = (settings.endpoint(*pair) for pair in named)
        return [e for e in endpoints if e and not self.would_leave_machine(e)]

    def would_leave_machine(self, endpoint: Endpoint) -> bool:
        """Returns whether `endpoint` is off this machine, while the current model is on it."""
        if endpoint == self.current() or not self.current().local:
            return False
        return not endpoint.local or self.provider(endpoint).is_relayed()

    def provider(self, endpoint: Endpoint) -> "Provider":
        """Returns the connection to a model, which is made on first use."""
        from shello.providers import connect  # not before the first prompt

        with self._lock:
            if endpoint not in self._connected:
                self._connected[endpoint] = connect(endpoint)
            return self._connected[endpoint]

    def warm(self) -> None:
        """Loads the provider ahead of the first question, which will report any failure."""
        with contextlib.suppress(ShelloError):
            self.provider(self.current())

    def close(self) -> None:
        for provider in list(self._connected.values()):
            provider.close()
