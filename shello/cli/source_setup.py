"""`shello setup source`: asks for a service and its credentials, proves them, and saves them."""

import os
import re
import signal
from typing import Any

import msgspec

from shello.cli.prompts import ask, choose, say
from shello.errors import ShelloError
from shello.settings import Settings
from shello.settings.addresses import base_of, is_loopback
from shello.settings.credentials.keys import forget_key, store_key
from shello.settings.parse.files import user_file
from shello.settings.schema import SourceConfig
from shello.settings.value_types import check_header_value, check_url
from shello.settings.write import editing
from shello.sources.registry import SOURCE_TYPES, SourceType
from shello.sources.request import open_source

REMEDIES = {
    "again": "Change the address or the credentials",
    "retry": "Try again",
    "save": "Save it anyway",
    "quit": "Quit without saving",
}
VARIABLE = r"\$\{?([A-Z_][A-Z0-9_]*)\}?"
# What a browser shows is a page of the service, and that is what gets pasted.
PAGE = r"/(graph|query|alerts|targets|vmui|search|api/v[12](/\w+)?)/?(\?.*)?$"


def add_source(settings: Settings) -> None:
    """Sends one request, to the address that is typed. Nothing is written before the end."""
    titles = {name: f"{kind.title} ({kind.holds})" for name, kind in SOURCE_TYPES.items()}
    type_name = choose("Service", dict(titles.items()), "prometheus")
    kind = next(kind for name, kind in SOURCE_TYPES.items() if name == type_name)
    taken = settings.document.sources
    usual = next((name for name in (kind.holds, type_name) if name not in taken), None)
    if (name := ask("A short name for it", usual, _check_name)) in taken:
        say(f"This will replace the source {name}.", "yellow")
    entry: dict[str, Any] = {"type": type_name}
    secret, step = "", "again"
    while step != "save":
        if step == "again":
            entry, secret = _ask_access(kind, entry)
        step = _prove(name, entry, secret)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # so that all of it is saved
    url = entry.get("url", kind.default_url)
    if secret:
        say(f"✓ The credential is in {store_key(url, secret, name)}.", "green")
    else:
        forget_key(url, name)
    editing.change({("sources", name): entry})
    say(f"✓ Saved {user_file()}.", "green")
    first = f"source {name} " + next((f"--list {one}" for one in kind.listings), "WORDS")
    say(f"\nTry `shello {'alerts' if kind.holds == 'alerts' else first}`.")


def _check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w-]*", name):
        raise ValueError("use letters, digits, - and _")


def _check_address(url: str) -> None:
    if "@" in check_url(url).split("/")[2]:
        raise ValueError("leave the login out; it is asked for next")


def _check_file(path: str) -> None:
    if not os.path.isfile(os.path.expanduser(path)):
        raise ValueError("there is no such file")


def _ask_access(kind: SourceType, before: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """Returns the source's settings, and the secret for the keyring."""
    entry, secret, method = {"type": before["type"]}, "", "aws"
    if kind.needs_url:
        url = ask("Address", before.get("url") or kind.default_url or None, _check_address)
        entry["url"] = re.sub(PAGE, "", base_of(url))
        method = _ask_method(kind, entry["url"])
    if method == "aws":
        named = re.search(r"\.([a-z]+(?:-[a-z]+)+-\d)\.", entry.get("url", ""))
        entry["aws_region"] = ask("Region", named[1] if named else os.environ.get("AWS_REGION"))
        entry["aws_profile"] = ask("AWS profile (Enter for the usual credentials)", "")
    elif method != "none":
        entry["username"] = ask("User") if method == "password" else ""
        question = f"{method.title()} (hidden), or $NAME for a variable"
        secret = ask(question, None, check_header_value if method == "token" else str, hidden=True)
        if (variable := re.fullmatch(VARIABLE, secret)) and variable[1] in os.environ:
            entry[method], secret = f"${{{variable[1]}}}", ""
        if entry["url"].startswith("http:") and not is_loopback(entry["url"]):
            say(f"! Over http, the {method} is sent unencrypted.", "yellow")
    if before["type"] in ("mimir", "loki"):
        entry["tenant"] = ask("Tenant (Enter for none)", "", check_header_value)
    if "url" in before and entry.get("url", "").startswith("https:"):
        path = ask("A file of certificates to trust (Enter for the system's)", "", _check_file)
        entry["ca_file"] = path and os.path.abspath(os.path.expanduser(path))
    return {key: value for key, value in entry.items() if value}, secret


def _ask_method(kind: SourceType, url: str) -> str:
    if kind.default_url:
        return "token"
    methods = {"none": "None", "token": "A token", "password": "A user and a password"}
    methods |= {"aws": "AWS's signature"} if kind.aws_service else {}
    is_aws = kind.aws_service and ".amazonaws.com" in url
    return choose("Credentials", methods, "aws" if is_aws else "none")


def _prove(name: str, entry: dict[str, Any], secret: str) -> str:
    """Returns "save" if the source answers, or else the remedy that the user chooses."""
    field = "password" if "username" in entry else "token"
    config = msgspec.convert(entry | ({field: "${SECRET}"} if secret else {}), SourceConfig)
    env = dict(os.environ) | ({"SECRET": secret} if secret else {})
    say(f"\nAsking {name}...")
    try:
        # Under another name, so that no credential stored for an earlier source stands in.
        with open_source(f"The source {name}", config, env) as source:
            say(f"✓ {source.check()}.", "green")
            return "save"
    except ShelloError as error:
        say(f"✗ {error}\n", "red")
    if (remedy := choose("What now", REMEDIES, "again")) == "quit":
        raise ShelloError("Nothing was changed.")
    return remedy
