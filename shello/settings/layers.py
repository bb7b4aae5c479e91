"""Merges one file's settings over another's, and checks the providers that they name."""

from typing import Any

from shello.settings.addresses import same_server
from shello.settings.errors import BadValue, suggest
from shello.settings.parse.files import SettingsFile
from shello.settings.parse.validation import SettingsData
from shello.settings.presets import PRESETS
from shello.settings.schema import PROVIDER_SUFFIX, SHORTHAND, section_name

# A later file adds to these lists. It never takes from them.
ADDITIVE_LISTS = {
    ("command_trust", "denylist"),
    ("command_trust", "never"),
    ("command_trust", "also_allow"),
    ("hidden_tools",),
}
# An entry of these is replaced whole, so that one server's token never reaches another.
REPLACED_WHOLE = {
    ("mcp_servers",),
    ("sources",),
    ("log_formats",),
    ("probes",),
    ("roles",),
    ("prices",),
    ("notify",),
}
# These are written for one server, and do not follow a change of address.
SERVER_BOUND_KEYS = ("api_key", "headers")


def provider_sections(data: SettingsData) -> dict[str, SettingsData]:
    """Returns the `NAME_config` sections, by name."""
    return {
        key.removesuffix(PROVIDER_SUFFIX): section
        for key, section in data.items()
        if key.endswith(PROVIDER_SUFFIX)
    }


def expand_shorthand(source: SettingsFile, provider: str | None = None) -> SettingsData:
    """Returns a file's data, with top-level shorthand moved into its provider's section."""
    data = {key: value for key, value in source.data.items() if key not in SHORTHAND}
    provider = data.get("provider", provider)
    is_ambiguous = not provider and provider_sections(data).keys() - {"openai"}
    name = section_name(provider)
    for short, key in SHORTHAND.items():
        if short not in source.data:
            continue
        if is_ambiguous:
            problem = "whose is it? Set `provider`, or move it into a provider's section"
            raise source.error(BadValue((short,), problem))
        data[name] = {key: source.data[short]} | data.get(name, {})
        if data[name][key] != source.data[short]:
            raise source.error(BadValue((short,), f"differs from {name}.{key}; keep one"))
    return data


def overlay(
    under: SettingsData, over: SettingsData, key_path: tuple[str, ...] = ()
) -> SettingsData:
    """Returns `under` with `over` merged into it. Neither is changed."""
    merged = dict(under)
    if (
        len(key_path) == 1
        and key_path[0].endswith(PROVIDER_SUFFIX)
        and changes_server(key_path[0], under, over)
    ):
        merged = {key: value for key, value in under.items() if key not in SERVER_BOUND_KEYS}
    for key, value in over.items():
        old: Any = merged.get(key)
        if old and (*key_path, key) in ADDITIVE_LISTS:
            merged[key] = list(dict.fromkeys([*old, *value]))
        elif isinstance(old, dict) and key_path not in REPLACED_WHOLE:
            merged[key] = overlay(old, value, (*key_path, key))
        else:
            merged[key] = value
    return merged


def default_address(section: str) -> str | None:
    """Returns a preset's base URL, given its name or its section's."""
    preset = PRESETS.get(section.removesuffix(PROVIDER_SUFFIX))
    return preset.base_url if preset else None


def address_of(name: str, section: SettingsData) -> str | None:
    """Returns the base URL that a provider's section sets, or else its preset's."""
    return section.get("base_url") or default_address(section.get("provider_type", name))


def changes_server(name: str, under: SettingsData, over: SettingsData) -> bool:
    """Whether `over` sends the provider's requests to another server."""
    return not same_server(address_of(name, under), address_of(name, under | over))


def check_references(source: SettingsFile, merged: SettingsData) -> None:
    """Refuses a provider that `source` names but that does not exist. None is ever guessed."""
    sections = provider_sections(merged)
    named: dict[tuple[str, ...], str | None] = {("provider",): source.data.get("provider")}
    for role, choice in source.data.get("roles", {}).items():
        if isinstance(choice, dict):
            named["roles", role, "provider"] = choice.get("provider")
    try:
        for key_path, name in named.items():
            if name and name not in sections and name not in PRESETS:
                raise BadValue(key_path, unknown_provider(name, list(sections)))
        for name in provider_sections(source.data):
            _check_section(name, sections.get(name, {}))
    except BadValue as error:
        raise source.error(error) from None


def _check_section(name: str, section: SettingsData) -> None:
    key = section_name(name)
    if "provider_type" in section:
        if section["provider_type"] not in PRESETS:
            raise BadValue((key, "provider_type"), unknown_provider(section["provider_type"], []))
    elif section and name not in PRESETS and "base_url" not in section:
        likely = suggest(name, list(PRESETS))
        advice = f"did you mean {likely}_config?" if likely else "set base_url or provider_type"
        raise BadValue((key,), f"no preset has this name; {advice}")


def unknown_provider(name: str, configured: list[str]) -> str:
    """Returns the message for an unknown provider, with a suggestion."""
    known = list(dict.fromkeys([*configured, *PRESETS]))
    likely = suggest(name, known)
    advice = f"did you mean {likely}?" if likely else f"choose from {', '.join(known)}"
    return f"unknown provider; {advice}"
