"""Stores and reads API keys, each bound to the server that it was given for.

`keys.json` lists the servers. It holds a key itself only where the keyring could not, and null
where the keyring has it. So the keyring, which can hang or ask for a password, is woken only for a
key that is really there.
"""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import msgspec

from shello.errors import ShelloError
from shello.paths import data_dir
from shello.settings.addresses import server_of
from shello.settings.credentials.endpoint import Endpoint
from shello.settings.errors import SettingsError
from shello.settings.parse.files import read_text

SERVICE = "shello"
MAX_KEYRING_SECONDS = 4


class KeyringUnavailable(ShelloError):
    """The keyring cannot be used. The message completes "the keyring ..."."""


def keys_file() -> Path:
    return data_dir() / "keys.json"


def api_key(endpoint: Endpoint) -> str | None:
    """Returns the endpoint's own key, or else the one that is stored for its server."""
    if endpoint.key or not endpoint.base_url:
        return endpoint.key
    try:
        return stored_key(endpoint.base_url)
    except KeyringUnavailable as error:
        export = f"set {endpoint.key_variable}, " if endpoint.key_variable else ""
        raise ShelloError(
            f"The key for {endpoint.provider} is in the keyring, which {error}. "
            f"Unlock it, {export}or run `shello setup` to store the key again."
        ) from None


def stored_key(base_url: str, source: str = "") -> str | None:
    """Returns the key that is stored for a server, or a source on it. Raises KeyringUnavailable."""
    server, stored = _entry(base_url, source), _stored()
    if server not in stored or stored[server]:
        return stored.get(server)
    key: str | None = _ask_keyring(lambda keyring: keyring.get_password(SERVICE, server))
    return key


def store_key(base_url: str, key: str, source: str = "") -> str:
    """Stores a server's key in the keyring, or else in a file. Returns where, in words."""
    from shello.atomic import replace
    from shello.settings.lock import settings_lock

    server = _entry(base_url, source)

    def store(keyring: Any) -> None:
        keyring.set_password(SERVICE, server, key)
        if keyring.get_password(SERVICE, server) != key:
            raise KeyringUnavailable("is switched off")

    try:
        _ask_keyring(store)
        in_file, where = None, "the system keyring"
    except KeyringUnavailable as error:
        in_file, where = key, f"{keys_file()}, which only you can read (the keyring {error})"
    with settings_lock():
        replace(keys_file(), msgspec.json.encode(_stored() | {server: in_file}))
    return where


def forget_key(base_url: str, source: str) -> None:
    """Stops the key that was stored for a source from being used."""
    from shello.atomic import replace
    from shello.settings.lock import settings_lock

    with settings_lock():
        if (entry := _entry(base_url, source)) in (stored := _stored()):
            del stored[entry]
            replace(keys_file(), msgspec.json.encode(stored))


def where_stored(base_url: str) -> str | None:
    """Returns where a server's key is, in words, or None if none is stored."""
    stored, server = _stored(), server_of(base_url)
    if server not in stored:
        return None
    return str(keys_file()) if stored[server] else "the system keyring"


def keys_in_file() -> list[str]:
    return [key for key in _stored().values() if key]


def uses_keyring() -> bool:
    return None in _stored().values()


def check_keyring() -> str:
    """Returns the keyring's name, once it has answered. Raises KeyringUnavailable."""

    def probe(keyring: Any) -> str:
        keyring.get_password(SERVICE, "probe")
        backend = keyring.get_keyring()
        if backend.priority <= 0:
            raise KeyringUnavailable("is switched off")
        return str(backend.name)

    return str(_ask_keyring(probe))


def _entry(base_url: str, source: str) -> str:
    """One gateway may front a model and several sources, each with a key of its own."""
    return server_of(base_url) + (f" for the source {source}" if source else "")


def _stored() -> dict[str, str | None]:
    if not os.path.exists(keys_file()):
        return {}
    try:
        return msgspec.json.decode(read_text(keys_file()), type=dict[str, str | None])
    except msgspec.DecodeError:
        raise SettingsError(
            f"{keys_file()}: is damaged; delete it and run `shello setup`"
        ) from None


def _ask_keyring(operation: Callable[[Any], Any]) -> Any:
    import keyring
    from keyring.errors import KeyringLocked, NoKeyringError

    answers: SimpleQueue[Any] = SimpleQueue()

    def ask() -> None:
        try:
            answers.put(operation(keyring))
        except KeyringUnavailable as error:
            answers.put(error)
        except NoKeyringError:
            answers.put(KeyringUnavailable("is not available here"))
        except KeyringLocked:
            answers.put(KeyringUnavailable("is locked"))
        except Exception as error:  # noqa: BLE001 - backends are plug-ins, and raise what they like
            answers.put(KeyringUnavailable(f"failed with {type(error).__name__}"))

    # A daemon thread, since a call that hangs cannot be cancelled and must not delay the exit.
    threading.Thread(target=ask, daemon=True).start()
    try:
        answer = answers.get(timeout=MAX_KEYRING_SECONDS)
    except Empty:
        raise KeyringUnavailable(f"did not answer in {MAX_KEYRING_SECONDS} s") from None
    if isinstance(answer, KeyringUnavailable):
        raise answer
    return answer
