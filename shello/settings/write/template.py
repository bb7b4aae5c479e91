"""Writes the commented settings file, and the reference in the docs, from the schema."""

import textwrap
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, get_args, get_origin

from msgspec import Struct, structs

from shello.settings.parse.validation import alternatives, is_section, unwrap
from shello.settings.presets import PRESETS
from shello.settings.schema import FORMAT_VERSION, ProviderConfig, SettingsDocument
from shello.settings.write.splice import block, inline

HEADER = f"""\
# Shello's settings. Only what you change needs to be here.
# `shello config` shows the effective settings, and `shello doctor` checks it.

version: {FORMAT_VERSION}

# Everything else that can be set follows, with its default or an example.
# To use a line, delete the "# " before it and before the heading above it.
"""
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
    keys = [*_rows(SettingsDocument, ""), *_rows(ProviderConfig, "NAME_config.")]
    presets = [
        f"| `{name}` | {preset.title} | {preset.api} | {_code(preset.base_url)} "
        f"| {_code(preset.key_variable)} | {_code(preset.url_variable)} |"
        for name, preset in PRESETS.items()
    ]
    return "\n".join(
        [
            "## Presets\n",
            "| Name | Provider | API | Address | Key variable | Address variable |",
            "|---|---|---|---|---|---|",
            *presets,
            "\n## Every setting\n",
            "| Key | Default | Meaning |",
            "|---|---|---|",
            *keys,
            "",
        ]
    )


def _rows(section: type[Struct], prefix: str) -> Iterator[str]:
    for entry in entries(section):
        key, text = prefix + entry.name, entry.description
        if is_section(entry.hint):
            yield from _rows(entry.hint, f"{key}.")
            continue
        name_type, value_type = None, entry.hint
        if get_origin(entry.hint) is dict:
            name_type, value_type = get_args(entry.hint)
        text += f" Keys: {_choices(name_type)}." if _choices(name_type) else ""
        text += f" One of {_choices(value_type)}." if _choices(value_type) else ""
        default = None if entry.default is None else inline(entry.default)
        yield f"| `{key}` | {_code(default)} | {text} |"
        if is_section(member := alternatives(value_type)[-1]):
            yield from _rows(member, f"{key}.NAME.")


def _code(text: str | None) -> str:
    return f"`{text}`" if text else ""
