"""Settings files, and keyrings that behave in a chosen way."""

import json
import textwrap

import pytest

from tests.support.program import INSTALLED, SHELLO

KEYRINGS = """
import json, os, pathlib, threading
from keyring.backend import KeyringBackend

STORE = pathlib.Path(os.environ["HOME"], "vault.json")


class Working(KeyringBackend):
    priority = 1

    def get_password(self, service, name):
        return json.loads(STORE.read_text()).get(name) if STORE.exists() else None

    def set_password(self, service, name, password):
        STORE.write_text(json.dumps({name: password}))


class Silent(Working):
    def get_password(self, *names):
        STORE.with_name("asked").touch()
        threading.Event().wait()

    set_password = get_password
"""


def use_keyring(shello, kind):
    """Through the keyring library's own plug-in mechanism."""
    if str(INSTALLED) != SHELLO:
        pytest.skip("the binary loads no plug-ins; tests/rigs tries it with a real keyring")
    (shello.cwd / "keyrings.py").write_text(KEYRINGS)
    shello.env |= {"PYTHONPATH": str(shello.cwd), "PYTHON_KEYRING_BACKEND": f"keyrings.{kind}"}


def write_user(home, content, name="user-settings.yml"):
    return _write(home / ".shello_cli" / name, content)


def write_project(folder, content, name="settings.json"):
    return _write(folder / ".shello" / name, content)


def _write(path, content):
    if isinstance(content, dict):
        content = json.dumps(content, indent=2)
    if isinstance(content, str):
        content = textwrap.dedent(content).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path
