"""`shello setup`: asks for a provider, a key and a model, tests them, and saves them."""

import os
import re
import signal
from typing import Any

import click
from msgspec.structs import replace

from shello.cli.connection_test import list_models, try_tool_call, window_warning
from shello.cli.prompts import ask, choose, say, search, styled
from shello.errors import ShelloError
from shello.settings import PRESETS, SUBSCRIPTION_PROGRAMS, Endpoint, Settings, load_settings
from shello.settings.addresses import base_of, same_server
from shello.settings.credentials.endpoint import preset_name, resolve
from shello.settings.credentials.keys import store_key, where_stored
from shello.settings.discovery import aws_profiles, aws_variable, discover
from shello.settings.parse.files import read_settings_file, user_file, user_files
from shello.settings.schema import PROVIDER_SUFFIX, ProviderConfig
from shello.settings.summary import describe_address, describe_credentials
from shello.settings.value_types import check_key, check_name, check_url
from shello.settings.write import editing
from shello.text import visible

# Kinds of model that share a listing with the ones that can hold a conversation.
NOT_FOR_CHAT = r"embed|rerank|whisper|tts|transcribe|dall-e|image|moderation|realtime|audio"
DEFAULT_CHAIN, TYPED_KEYS = "(chain)", "(keys)"


@click.command()
@click.argument("what", type=click.Choice(["model", "source"]), default="model")
def command(what: str) -> None:
    """Choose a provider and a model, prove that they work, and save them.

    Run it again to add another provider for /switch. `shello setup source` does the same for a
    source of metrics, logs, traces or alerts. Ctrl-C changes nothing.
    """
    say("Shello setup. Nothing is saved until the end.\n")
    try:
        # What is saved holds everywhere, so no project's file has a say in it.
        settings = Settings([read_settings_file(path) for path in user_files()], None, os.environ)
        if what == "source":
            from shello.cli.source_setup import add_source

            add_source(settings)
            return
        answers = _Answers(settings, _ask_provider(settings))
        answers.ask_access()
        answers.ask_model()
        _test_connection(answers)
    except KeyboardInterrupt:
        say("\nNothing was changed.")
        raise
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # so that all of it is saved
    answers.save()
    _note_overrides(answers.endpoint())
    say("\nRun `shello` to start.")
    if not settings.document.sources:
        say("`shello setup source` connects Prometheus, a log store or your alerts.")


def _ask_provider(settings: Settings) -> str:
    found = discover(settings)
    titles = {
        name: preset.title
        for name, preset in PRESETS.items()
        if preset.api not in SUBSCRIPTION_PROGRAMS or name in found
    }
    titles |= {name: name for name in found if name not in titles}
    width = max(map(len, titles.values()))
    lines = {
        name: f"{title:{width}}  {styled(visible(found[name]), 'green')}"
        if name in found
        else title
        for name, title in titles.items()
    }
    provider = choose("Provider", lines, next(iter(found), "openai"))
    if provider == "custom":
        return ask("A short name for it", "custom", _check_section_name)
    return provider


def _check_section_name(name: str) -> None:
    if not re.fullmatch("[a-z0-9][a-z0-9_-]*", name):
        raise ValueError("use lower-case letters, digits, - and _")
    if name in PRESETS and name != "custom":
        raise ValueError("a preset has that name")


class _Answers:
    """The answers so far. Only `save` writes anything."""

    def __init__(self, settings: Settings, provider: str) -> None:
        self._settings = settings
        self._provider = provider
        is_known = provider in PRESETS or provider + PROVIDER_SUFFIX in settings.data
        self._saved = settings.provider_config(provider) if is_known else ProviderConfig()
        self._kind = preset_name(provider, self._saved)
        self._values: dict[str, Any] = {}
        self._key: str | None = None

    def endpoint(self) -> Endpoint:
        config = replace(self._saved, **self._values)
        written_for = self._saved.base_url or PRESETS[self._kind].base_url
        if written_for and not same_server(config.base_url or written_for, written_for):
            config = replace(config, api_key=None, headers={})
        endpoint = resolve(self._provider, config, config.default_model or "", self._settings.env)
        return replace(endpoint, key=self._key or endpoint.key)

    def ask_access(self) -> None:
        api = self._saved.wire or PRESETS[self._kind].api
        if api == "bedrock":
            self._ask_aws()
        elif api not in SUBSCRIPTION_PROGRAMS:
            self._ask_address()
            self._ask_key()

    def ask_model(self) -> None:
        endpoint = self.endpoint()
        say(f"\nAsking {describe_address(endpoint)} for its models...")
        try:
            names = list_models(endpoint)
        except ShelloError as error:
            say(f"  {getattr(error, 'reason', error)}", "yellow")
            names = []
        names = [name for name in names if not re.search(NOT_FOR_CHAT, name)] or names
        default = self._saved.default_model or self._settings.env.get("SHELLO_MODEL")
        if endpoint.api in SUBSCRIPTION_PROGRAMS:
            default = default or "default"
        question = "Model (a number, or part of a name)" if names else "Model name"
        if self._kind == "azure":  # it lists base models, but answers only to deployments
            question, names = "Deployment name", []
        self._values["default_model"] = search(question, names, default, check_name)

    def save(self) -> None:
        section, endpoint = self._provider + PROVIDER_SUFFIX, self.endpoint()
        changes, notes = editing.pin_roles(self._provider)
        changes["provider",] = self._provider
        if url := self._values.get("base_url"):
            removed, more = editing.detach_secrets(section, url)
            changes, notes = changes | removed, notes + more
        changes |= {(section, key): value for key, value in self._values.items()}
        if self._key and endpoint.base_url:
            say(f"✓ The key is in {store_key(endpoint.base_url, self._key)}.", "green")
            changes[section, "api_key"] = None
        editing.change(changes)
        has_keys = self._values.get("aws_secret_key")
        say(f"✓ Saved {user_file()}{', which holds the AWS keys' if has_keys else ''}.", "green")
        for note in notes:
            say(f"Note: {note}")

    def _ask_address(self) -> None:
        preset = PRESETS[self._kind]
        has_address = preset.base_url or replace(self._saved, **self._values).base_url
        url = self.endpoint().base_url if has_address else None
        if self._provider == self._kind and self._settings.env.get(preset.url_variable or ""):
            say(f"Using {describe_address(self.endpoint())}, from {preset.url_variable}.")
        elif preset.self_hosted or not preset.base_url:
            example = (
                "https://NAME.openai.azure.com/openai" if self._kind == "azure" else "http://HOST"
            )
            shown = describe_address(self.endpoint()) if url else None
            answer = ask("Address" if url else f"Address ({example}/v1)", shown, check_url)
            url = url if answer == shown else base_of(answer)
        if not same_server(url, self._values.get("base_url")):
            self._key = None  # it was typed for another server
        self._values["base_url"] = url

    def _ask_key(self) -> None:
        endpoint, is_retry = self.endpoint(), "default_model" in self._values
        if self._settings.env.get(endpoint.key_variable or "", "").strip():
            say(f"Using the key in {endpoint.key_variable}. It stays there, and is not saved.")
        elif is_retry or not PRESETS[self._kind].self_hosted:
            has_key = endpoint.key or where_stored(endpoint.base_url or "")
            on_enter = "keeps the current one" if has_key else "for none"
            question = f"API key (hidden; Enter {on_enter})"
            self._key = ask(question, "", check_key, hidden=True) or self._key

    def _ask_aws(self) -> None:
        env, profiles = self._settings.env, aws_profiles()
        source = env.get("AWS_PROFILE", "")
        if variable := aws_variable(self._settings):
            say(f"Using the credentials from {variable}.")
            if variable == "AWS_PROFILE":
                self._values["aws_profile"] = source
        else:
            source = self._ask_aws_source(list(profiles))
        region = env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION")
        usual = self._saved.aws_region or profiles.get(source) or "us-east-1"
        self._values["aws_region"] = region or ask("Region", usual, _check_region)

    def _ask_aws_source(self, profiles: list[str]) -> str:
        say()
        options = {name: f"The profile {visible(name)}" for name in profiles}
        options[DEFAULT_CHAIN] = "This machine's role, or AWS variables that are set later"
        options[TYPED_KEYS] = "An access key and its secret"
        usual = next(n for n in (self._saved.aws_profile, "default", *options) if n in options)
        source = choose("AWS credentials", options, usual or DEFAULT_CHAIN)
        is_typed = source == TYPED_KEYS
        self._values |= {
            "aws_profile": source if source in profiles else None,
            "aws_access_key": ask("Access key id", None, check_key) if is_typed else None,
            "aws_secret_key": (
                ask("Secret key (hidden)", None, check_key, hidden=True) if is_typed else None
            ),
        }
        return source


def _check_region(text: str) -> None:
    if not re.fullmatch(r"[a-z]+(-[a-z]+)+-\d+", text):
        raise ValueError("expected a region such as eu-west-1")


def _test_connection(answers: _Answers) -> None:
    remedies = {
        "model": "Choose another model",
        "access": "Change the address or the credentials",
        "again": "Try again",
        "save": "Save it anyway",
        "quit": "Quit without saving",
    }
    while True:
        endpoint = answers.endpoint()
        say(f"\nTrying {endpoint.model} with one small tool call...")
        try:
            warning = window_warning(try_tool_call(endpoint))
        except ShelloError as error:
            # Setup is already running, so a remedy that says to run it is no help.
            problem = re.sub(r"\s*[^.]*`shello (setup|doctor)`[^.]*\.", "", str(error))
            say(f"✗ {problem or error}\n", "red")
            is_access = re.search("key|credentials|reach", problem)
        else:
            say("✓ It works.", "green")
            if warning:
                say(f"! {warning}", "yellow")
            return
        match choose("What now", remedies, "access" if is_access else "model"):
            case "access":
                answers.ask_access()
                answers.ask_model()
            case "model":
                answers.ask_model()
            case "save":
                return
            case "quit":
                raise ShelloError("Nothing was changed.")


def _note_overrides(chosen: Endpoint) -> None:
    settings = load_settings()
    actual = settings.endpoint()
    if not actual:
        return
    if (actual.provider, actual.model) != (chosen.provider, chosen.model):
        say(f"Note: here, a SHELLO_ variable or the project's file chooses {actual.model}.")
    elif actual.key not in (None, chosen.key):
        say(f"Note: the key in {describe_credentials(actual, settings)} comes before the new one.")
