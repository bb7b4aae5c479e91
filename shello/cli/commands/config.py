"""`shello config`: shows, changes, resets and accepts settings."""

import contextlib
import sys
from typing import Any, get_origin

import click

from shello.cli import prompts
from shello.errors import UsageError
from shello.settings import Settings, SettingsError, load_settings
from shello.settings.credentials.endpoint import resolve
from shello.settings.credentials.keys import store_key, where_stored
from shello.settings.errors import BadSyntax, BadValue, dotted
from shello.settings.parse import yaml_text
from shello.settings.parse.files import user_file, user_files
from shello.settings.parse.validation import alternatives, check_value, type_at, unwrap
from shello.settings.schema import PROVIDER_SUFFIX, SHORTHAND
from shello.settings.summary import (
    describe_address,
    describe_credentials,
    effective_settings,
    expand_shorthand_path,
)
from shello.settings.write import editing, splice
from shello.text import visible


@click.group(invoke_without_command=True)
@click.option("--edit", is_flag=True, help="Open your settings in $VISUAL or $EDITOR.")
@click.pass_context
def command(context: click.Context, edit: bool) -> None:
    """Show the effective settings, or change them. Secrets are never printed."""
    if context.invoked_subcommand and edit:
        raise click.UsageError(f"--edit does not go with '{context.invoked_subcommand}'.")
    if edit:
        _edit()
    elif not context.invoked_subcommand:
        _show(load_settings())


# The forms that other programs have.
command.add_command(click.Command("edit", callback=lambda: _edit(), hidden=True))
for name in ("show", "list"):
    command.add_command(click.Command(name, callback=lambda: _show(load_settings()), hidden=True))


@command.command()
@click.argument("key")
def get(key: str) -> None:
    """Print the effective value, such as that of command_trust.yolo_mode."""
    settings = load_settings()
    key_path = expand_shorthand_path(_known_key_path(key), settings.provider)
    value = _only_set(editing.value_at(effective_settings(settings), key_path))
    if isinstance(value, dict | list):
        _say(splice.block(value, -2).strip())
    elif value is not None:
        _say(value if isinstance(value, str) else splice.inline(value))
    else:
        click.echo(f"{dotted(key_path)} is not set.", err=True)


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("values", metavar="VALUE...", nargs=-1, required=True)
def set_(key: str, values: tuple[str, ...]) -> None:
    """Change one value in your file. A list takes several, or [a, b].

    An api_key goes to the keyring. Give it as - to read it from stdin.
    """
    key_path = _known_key_path(key)
    if key_path[0] in SHORTHAND:
        key_path = _in_section(key_path)
    is_provider = len(key_path) == 2 and key_path[0].endswith(PROVIDER_SUFFIX)
    if is_provider and key_path[1] == "api_key" and values == ("-",):
        values = (_read_key(),)
    value = _parse(key_path, values)
    if is_provider and key_path[1] == "api_key":
        _store_key(key_path[0], value)
        return
    is_move = is_provider and key_path[1] == "base_url"
    changes: editing.Changes = {}
    notes: list[str] = []
    if is_move:
        changes, notes = editing.detach_secrets(key_path[0], value)
    elif key_path == ("provider",):
        changes, notes = editing.pin_roles(value)
        with contextlib.suppress(SettingsError):
            load_settings()  # ties this project's model to the provider that it was chosen for
    editing.change(changes | {key_path: value})
    _say(f"Set {dotted(key_path)} in {user_file()}")
    for note in notes + (load_settings().unused_models if key_path == ("provider",) else []):
        _say(f"Note: {note}", err=True)
    _note_if_overridden(key_path, value)
    if is_move and not where_stored(value):
        _say(f"If this server needs a key, set {key_path[0]}.api_key.", err=True)


@command.command()
@click.argument("key")
def unset(key: str) -> None:
    """Remove one value from your file, so that its default applies."""
    key_path = editing.parse_key_path(key)  # a misspelt key can be removed too
    if editing.remove(key_path) or (key in SHORTHAND and editing.remove(_in_section(key_path))):
        _say(f"Removed it from {user_file()}")
    else:
        _say(f"{dotted(_known_key_path(key))} is not set in {user_file()}")


@command.command()
def reset() -> None:
    """Go back to the defaults, keeping a backup. Stored keys stay."""
    backups = editing.reset()
    _say(f"Reset {user_file()} to the defaults.")
    for backup in backups:
        _say(f"The old settings are in {backup}")


@command.command()
@click.option("--yes", "-y", is_flag=True, help="Accept without asking.")
def accept(yes: bool) -> None:
    """Let this project's file loosen trust, change an endpoint or start a server."""
    request = load_settings().unaccepted
    if not request:
        _say("Nothing here needs accepting.")
        return
    _say("\n  ".join([f"{request.path} asks for:", *request.changes]))
    if not yes and not sys.stdin.isatty():
        raise UsageError("There is no terminal to ask on. Add --yes to accept.")
    if yes or prompts.confirm("Accept it?"):
        request.accept()
        _say("Accepted, until the file changes.")


def _show(settings: Settings) -> None:
    files = [str(source.path) for source in settings.sources]
    if settings.instructions_file:
        files.append(str(settings.instructions_file))
    notes = [f"From {path}" for path in files] or ["There is no settings file."]
    if endpoint := settings.endpoint():
        notes.append(f"Model: {endpoint.model}, through {describe_address(endpoint)}")
        notes.append(f"Key: {describe_credentials(endpoint, settings)}")
    else:
        notes.append("No model is set up. Run `shello setup`.")
    notes += settings.unused_models
    if request := settings.unaccepted:
        notes.append("Ignored until you run `shello config accept`:")
        notes += [f"  {line}" for line in request.changes]
    values = _only_set(effective_settings(settings))
    first = [key for key in values if key == "provider" or key.endswith(PROVIDER_SUFFIX)]
    _say("\n".join(f"# {note}" for note in notes))
    _say(splice.block({key: values[key] for key in first} | values, -2))


def _only_set(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    # An empty allowlist means something: nothing runs without asking.
    return {
        key: _only_set(item)
        for key, item in value.items()
        if item not in (None, "", {}, []) or (key == "allowlist" and item == [])
    }


def _edit() -> None:
    if not user_files():
        editing.change({})
    path = user_files()[-1]
    while True:
        click.edit(filename=str(path))
        try:
            load_settings()
            return
        except SettingsError as error:
            if not sys.stdin.isatty():
                raise
            _say(str(error), err=True)
            if not prompts.confirm("Edit again?", default=True):
                sys.exit(error.exit_code)


def _in_section(key_path: tuple[str, ...]) -> tuple[str, ...]:
    return expand_shorthand_path(key_path, load_settings().provider)


def _known_key_path(key: str) -> tuple[str, ...]:
    key_path = editing.parse_key_path(key)
    try:
        type_at(key_path)
    except BadValue as error:
        raise SettingsError(str(error)) from None
    return key_path


def _parse(key_path: tuple[str, ...], words: tuple[str, ...]) -> Any:
    is_list = get_origin(unwrap(alternatives(type_at(key_path))[0])[0]) is tuple
    if len(words) > 1 and not is_list:
        raise UsageError(f"{dotted(key_path)} takes one value. Put quotes around it.")
    value: object = list(words) if is_list else words[0]
    try:
        if len(words) == 1 and words[0].startswith(("[", "{")):
            value = yaml_text.parse(words[0])[0]
        elif is_list and len(words) == 1 and key_path[-1] in ("models", "hidden_tools", "allow"):
            value = [name.strip() for name in words[0].split(",")]
        if not words[0].strip():
            raise BadValue(key_path, "the value is empty; `shello config unset` removes one")
        return check_value(key_path, value)
    except (BadSyntax, BadValue) as error:
        raise SettingsError(str(error)) from None


def _read_key() -> str:
    return prompts.ask("Key", hidden=True) if sys.stdin.isatty() else sys.stdin.readline()


def _store_key(section: str, key: str) -> None:
    settings = load_settings()
    provider = section.removesuffix(PROVIDER_SUFFIX)
    endpoint = resolve(provider, settings.provider_config(provider), "", settings.env)
    if not endpoint.base_url or endpoint.api == "bedrock":
        raise UsageError(f"{provider} takes no api_key.")
    _say(f"Stored the key for {describe_address(endpoint)} in {store_key(endpoint.base_url, key)}.")
    if editing.remove((section, "api_key")):
        settings = load_settings()
        endpoint = resolve(provider, settings.provider_config(provider), "", settings.env)
    if endpoint.key not in (None, key):
        _say(
            f"Note: the key in {describe_credentials(endpoint, settings)} comes before it.",
            err=True,
        )


def _note_if_overridden(key_path: tuple[str, ...], value: Any) -> None:
    settings = load_settings()
    mine = Settings([s for s in settings.sources if s.path in user_files()], None, {})
    if editing.value_at(effective_settings(settings), key_path) != editing.value_at(
        effective_settings(mine), key_path
    ):
        _say("Note: here, the environment or the project's file overrides it.", err=True)
    elif key_path == ("provider",) and not settings.models(value):
        _say(f"Note: {value} has no model yet. Run `shello setup`.", err=True)


def _say(text: str, err: bool = False) -> None:
    click.echo(visible(text), err=err)
