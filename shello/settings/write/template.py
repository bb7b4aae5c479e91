"""Writes the commented settings file, and the reference in the docs, from the schema."""

import textwrap
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, get_args, get_origin

from msgspec import Struct, structs

from shello.settings.parse.validation import alternatives, is_section, unwrap
from shello.settings.presets import PRESETS, Preset
from shello.settings.schema import FORMAT_VERSION, ProviderConfig, SettingsDocument
from shello.settings.write.splice import block, inline

HEADER = f"""\
# Shello's settings. Only what you change needs to be here.
# `shello config` shows the effective settings, and `shello doctor` checks it.

version: {FORMAT_VERSION}

# Everything else that can be set follows, with its default or an example.
# To use a line, delete the "# " before it and before the heading above it.
"""
PRESETS_HEADING = (
    "## Presets\n\nEach has an address, and variables for its key or another address.\n"
)
SETTINGS_HEADING = "\n## Every setting\n\nDefaults stand in brackets.\n"
PROVIDER_EXAMPLE = {
    "provider_type": "openai",
    "base_url": "https://HOST/v1",
    "default_model": "MODEL",
    "models": ["MODEL"],
    "api_key": "KEY",
    "api_key_env": "WORK_API_KEY",
    "headers": {"X-Team": "sre"},
    "wire": "chat",
    "context_window": 128000,
    "images": True,
    "max_output_tokens": 8000,
    "timeout": 180,
    "aws_region": "us-east-1",
    "aws_profile": "default",
    "aws_access_key": "KEY_ID",
    "aws_secret_key": "KEY",
}


class SettingEntry(NamedTuple):
    """One setting, as the schema describes it."""

    name: str
    hint: Any
    description: str
    default: Any
    example: Any


def entries(section: type[Struct]) -> Iterator[SettingEntry]:
    """Yields the settings of one section."""
    for field in structs.fields(section):
        hint, metas = unwrap(field.type)
        about = metas[-1]
        default = field.default if isinstance(field.default, int | str) else None
        example = about.examples[0] if about.examples else default
        yield SettingEntry(field.name, hint, about.description or "", default, example)


def template() -> str:
    """Returns the text of a new settings file, with every setting commented out."""
    parts = [HEADER]
    for entry in entries(SettingsDocument):
        if entry.name not in ("version", "provider"):
            parts.append(_commented(_lines(entry, 0)))
    about = "One NAME_config section for each provider; `provider: NAME` picks one. Presets: "
    lines = [*_note(about + ", ".join(PRESETS) + ".", 0), "work_config:"]
    for entry in entries(ProviderConfig):
        lines += _lines(entry._replace(example=PROVIDER_EXAMPLE[entry.name]), 2)
    return "\n".join([*parts, _commented(lines)])


def _lines(entry: SettingEntry, indent: int) -> list[str]:
    choices = _choices(entry.hint)
    note = _note(entry.description + (f" One of {choices}." if choices else ""), indent)
    heading = f"{' ' * indent}{entry.name}:"
    if is_section(entry.hint):
        return [*note, heading, *(line for e in entries(entry.hint) for line in _lines(e, 2))]
    value = f" {inline(entry.example)}" if isinstance(entry.example, list) else None
    return [*note, *(heading + (value or block(entry.example, indent))).split("\n")]


def _note(text: str, indent: int) -> list[str]:
    margin = " " * indent + "# "
    return textwrap.wrap(text, 96, initial_indent=margin, subsequent_indent=margin)


def _commented(lines: list[str]) -> str:
    return "".join(f"{line}\n" if line.startswith("#") else f"# {line}\n" for line in lines)


def _choices(hint: Any) -> str:
    hint = alternatives(hint)[0]
    return ", ".join(get_args(hint)) if get_origin(hint) is Literal else ""


def reference() -> str:
    """Returns the Markdown that ends docs/settings.md."""
    presets = [_preset_line(name, preset) for name, preset in PRESETS.items()]
    keys = [*_items(SettingsDocument, 0), "- `NAME_config`", *_items(ProviderConfig, 2)]
    return "\n".join([PRESETS_HEADING, *presets, SETTINGS_HEADING, *keys, ""])


def _preset_line(name: str, preset: Preset) -> str:
    given = (preset.base_url, preset.key_variable, preset.url_variable)
    return f"- `{name}`: " + (", ".join(f"`{text}`" for text in given if text) or preset.title)


def _items(section: type[Struct], indent: int) -> Iterator[str]:
    """Yields a list item for each setting, with those of its members under it."""
    for entry in entries(section):
        key, text = entry.name, entry.description
        name_type, value_type = None, entry.hint
        if get_origin(entry.hint) is dict:
            name_type, value_type = get_args(entry.hint)
        has_members = is_section(member := alternatives(value_type)[-1])
        key += ".NAME" if name_type and has_members else ""
        text += f" Keys: {_choices(name_type)}." if _choices(name_type) else ""
        text += f" One of {_choices(value_type)}." if _choices(value_type) else ""
        default = "" if entry.default in (None, "") else f" (`{inline(entry.default)}`)"
        yield f"{' ' * indent}- `{key}`{default}: {text}"
        if has_members:
            yield from _items(member, indent + 2)
