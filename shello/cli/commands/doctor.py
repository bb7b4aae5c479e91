"""`shello doctor`: checks each thing that Shello needs, and names a remedy for what fails."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Literal, NamedTuple

import click

from shello.cli.connection_test import try_tool_call, window_warning
from shello.cli.prompts import styled
from shello.conversation import Store
from shello.errors import ShelloError
from shello.mcp.client import ServerError, Servers
from shello.notify.backlog import describe_backlog
from shello.notify.channel import channels_in, missing_program
from shello.notify.outbox import Outbox
from shello.outputs import open_cache
from shello.paths import data_dir, private_dir
from shello.settings import Endpoint, Settings, SettingsError, load_settings
from shello.settings.addresses import is_loopback
from shello.settings.credentials.keys import (
    KeyringUnavailable,
    check_keyring,
    keys_file,
    uses_keyring,
)
from shello.settings.credentials.secrets import secrets_in
from shello.settings.summary import describe_address, describe_credentials
from shello.shell import Execution, ShellState, model_shell, open_user_shell
from shello.sources.request import open_source
from shello.text import visible
from truncation import CacheError

MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failure": ("✗", "red")}
RC_FILES_SECONDS = 10
PROBE = "shello-doctor"


class CheckResult(NamedTuple):
    level: Literal["ok", "warning", "failure"]
    text: str
    remedy: str = ""


CheckResults = Iterator[CheckResult]


@click.command()
def command() -> int:
    """Check the shell, settings, keyring, storage, sources and provider.

    Each configured model and source gets one small request. The exit code is 1 if a check fails,
    and 2 if the settings do not load.
    """
    has_failed = _report("shell", _shell)
    try:
        settings: Settings | None = load_settings()
    except SettingsError as error:
        settings = None
        remedy = "Fix it with `shello config --edit`, or start again with `shello config reset`."
        _print("settings", CheckResult("failure", str(error), remedy))
    if settings:
        has_failed |= _report("settings", lambda: _settings(settings))
    has_failed |= _report("keyring", _keyring)
    has_failed |= _report("storage", lambda: _storage(settings or Settings([], None, {})))
    if not settings:
        _print("provider", CheckResult("warning", "not checked, as the settings do not load"))
        return SettingsError.exit_code
    has_failed |= _report("notify", lambda: _channels(settings))
    for name in settings.document.sources:
        has_failed |= _report("source", partial(_source, name, settings))
    return int(has_failed | _report("provider", lambda: _providers(settings)))


def _report(topic: str, check: Callable[[], CheckResults]) -> bool:
    """Prints a check's results, and returns whether it failed. It never stops the others."""
    levels = set()
    try:
        for result in check():
            _print(topic, result)
            levels.add(result.level)
    except (ShelloError, OSError) as error:
        _print(topic, CheckResult("failure", str(error)))
        return True
    return "failure" in levels


def _print(topic: str, result: CheckResult) -> None:
    click.echo(f"{styled(*MARKS[result.level])} {topic:9} {visible(result.text)}")
    if result.remedy:
        click.echo(f"{'':12}{visible(result.remedy)}")


def _shell() -> CheckResults:
    state = ShellState.inherit()
    with closing(open_user_shell(state, interactive=sys.stdin.isatty())) as shell:
        if shell.vocabulary(RC_FILES_SECONDS):
            yield CheckResult("ok", f"your commands run in {shell.name}")
        else:
            problem = f"{shell.name} did not finish its rc files in {RC_FILES_SECONDS} s"
            yield CheckResult(
                "warning", problem, "Look in them for a command that waits for input."
            )
    description = model_shell(state).description
    with Execution(f"echo {PROBE}", state, deadline=RC_FILES_SECONDS) as execution:
        works = PROBE.encode() in b"".join(execution)
    if works:
        yield CheckResult("ok", f"the model's commands run in {description}")
    else:
        yield CheckResult(
            "failure", f"{description} cannot run `echo`", "Check the bash on your PATH."
        )


def _settings(settings: Settings) -> CheckResults:
    paths = [str(source.path) for source in settings.sources]
    if settings.instructions:
        paths.append(str(settings.instructions_file))
    yield CheckResult("ok", ", ".join(paths) or "no file, so the defaults apply")
    if request := settings.unaccepted:
        problem = f"part of {request.path} is ignored"
        yield CheckResult("warning", problem, "Review it with `shello config accept`.")
    yield from (CheckResult("warning", note) for note in settings.unused_models)
    trust = settings.document.command_trust
    if not trust.enabled or trust.yolo_mode:
        key, usual = ("yolo_mode", "false") if trust.enabled else ("enabled", "true")
        remedy = f"To be asked: shello config set command_trust.{key} {usual}"
        yield CheckResult("warning", "the model's commands run without approval", remedy)
    secret_files = [source.path for source in settings.sources if secrets_in(source.data)]
    for path in [*secret_files, keys_file()]:
        if sys.platform != "win32" and path.exists() and path.stat().st_mode & 0o044:
            yield CheckResult(
                "warning", f"{path} holds a key, and is not private", f"chmod 600 {path}"
            )
    for server in Servers(settings):
        try:
            server.resolve(settings.env)
        except ServerError as error:
            problem = f"the MCP server {server.name} cannot start: {error}"
            yield CheckResult(
                "warning", problem, f"Supply it, or change mcp_servers.{server.name}."
            )


def _keyring() -> CheckResults:
    try:
        yield CheckResult("ok", check_keyring())
    except KeyringUnavailable as error:
        if uses_keyring():
            remedy = "Unlock it, or run `shello setup` to store the key again."
            yield CheckResult("failure", f"it holds a key of yours, but {error}", remedy)
        else:
            yield CheckResult("ok", f"it {error}, so setup keeps keys in {keys_file()}")


def _storage(settings: Settings) -> CheckResults:
    remedy = f"Check that you own {data_dir()} and that its disk has room."
    try:
        free = shutil.disk_usage(private_dir()).free
        Store().check()
        with closing(open_cache(settings)) as cache:
            writer = cache.writer(conversation := f"{PROBE}-{os.getpid()}")
            writer.write(PROBE.encode())
            writer.close()
            read_back = (
                b"" if writer.problem else b"".join(cache.open(conversation, writer.id).chunks())
            )
            cache.forget(conversation)
    except (ShelloError, CacheError, OSError) as error:
        yield CheckResult("failure", str(error), remedy)
        return
    if read_back != PROBE.encode():
        yield CheckResult("failure", writer.problem or "the cache lost what was written", remedy)
    elif free < settings.cache_limit:
        yield CheckResult("warning", f"only {free // 10**6:,} MB are free for the cache", remedy)
    else:
        yield CheckResult("ok", f"conversations and the cache work, in {data_dir()}")


def _channels(settings: Settings) -> CheckResults:
    """Checks each channel's settings, and posts nothing."""
    for channel in channels_in(settings, settings.env):
        name, url = channel.name, channel.config.url or ""
        backlogs = map(describe_backlog, Outbox.of(channel).with_earlier_addresses())
        if channel.problem:
            yield CheckResult(
                "failure", f"{name}: {channel.problem}", f"Supply it, or change notify.{name}."
            )
        elif program := missing_program(channel, settings.env):
            yield CheckResult(
                "failure",
                f"{name}: there is no program {program}",
                f"Change notify.{name}.command.",
            )
        elif backlog := " ".join(filter(None, backlogs)):
            yield CheckResult("warning", f"{name}: {backlog}")
        elif url.startswith("http:") and not is_loopback(url):
            yield CheckResult("warning", f"{name}: its messages travel unencrypted", "Use https.")
        else:
            yield CheckResult(
                "ok", f"{name}: {channel.destination}; `shello notify test` posts to it"
            )


def _source(name: str, settings: Settings) -> CheckResults:
    with open_source(name, settings.document.sources[name], settings.env) as source:
        yield CheckResult("ok", f"{name}: {source.check()}")


def _providers(settings: Settings) -> CheckResults:
    current = settings.role("implement") or settings.endpoint() or settings.role("leader")
    if not current:
        remedy = "Run `shello setup`, or set OPENAI_API_KEY and SHELLO_MODEL."
        yield CheckResult("failure", "no model is set up", remedy)
    endpoints = [current, *map(settings.endpoint, settings.providers())]
    for role in settings.document.roles:
        endpoints.append(settings.role(role))
        if not endpoints[-1]:
            yield CheckResult(
                "warning", f"the role {role} has no model", f"Set roles.{role}.model."
            )
    for endpoint in dict.fromkeys(filter(None, endpoints)):
        yield _provider(endpoint, settings, is_current=endpoint == current)


def _provider(endpoint: Endpoint, settings: Settings, *, is_current: bool) -> CheckResult:
    which = f"{endpoint.provider}: {endpoint.model}, through {describe_address(endpoint)}"
    key = f"key: {describe_credentials(endpoint, settings)}"
    try:
        warning = window_warning(try_tool_call(endpoint))
    except ShelloError as error:
        advice = re.sub(r" `shello doctor`[^.]*\.", "", str(error))
        return CheckResult("failure" if is_current else "warning", f"{which} ({key})", advice)
    return CheckResult("warning" if warning else "ok", f"{which}, calls tools ({key})", warning)
