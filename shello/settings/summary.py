"""Describes the effective settings for printing, with their secrets hidden."""

import os
from typing import Any

import msgspec

from shello.settings.credentials.endpoint import Endpoint, resolve
from shello.settings.credentials.keys import where_stored
from shello.settings.credentials.secrets import HIDDEN, hide
from shello.settings.layers import provider_sections
from shello.settings.loading import Settings
from shello.settings.parse.validation import SettingsData
from shello.settings.presets import SUBSCRIPTION_PROGRAMS
from shello.settings.schema import SHORTHAND, section_name
from truncation import DEFAULT_LIMITS
from trust import Masker


def effective_settings(settings: Settings) -> SettingsData:
    """Returns every key with the effective value, from defaults and the environment too."""
    data: SettingsData = msgspec.json.decode(msgspec.json.encode(settings.document))
    digest = settings.digest_policy()
    data["output_management"] |= {
        "limits": DEFAULT_LIMITS | digest.limits,
        "strategies": {kind: digest.strategy(kind) for kind in DEFAULT_LIMITS},
    }
    data["command_trust"]["production"] = list(settings.trust_policy().production)
    data["provider"] = settings.provider
    for name in dict.fromkeys([settings.provider, *provider_sections(settings.data)]):
        if name:
            data[section_name(name)] = _effective_provider(settings, name)
    data["mcp_servers"] = _masked(data["mcp_servers"], Masker(os.urandom(32)))
    return dict(hide(data))


def _masked(value: Any, masker: Masker) -> Any:
    """Hides values that look like secrets, since a server's token may have any name."""
    if isinstance(value, dict):
        return {key: _masked(item, masker) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, masker) for item in value]
    is_secret = isinstance(value, str) and masker.mask(hide(value)) != hide(value)
    return HIDDEN if is_secret and "${" not in value else value


def expand_shorthand_path(key_path: tuple[str, ...], provider: str | None) -> tuple[str, ...]:
    """Returns the full path of a shorthand key, such as `default_model`."""
    if key_path[0] not in SHORTHAND:
        return key_path
    return section_name(provider), SHORTHAND[key_path[0]]


def _effective_provider(settings: Settings, name: str) -> SettingsData:
    config = settings.provider_config(name)
    section: dict[str, Any] = msgspec.to_builtins(config) | {"models": list(config.models)}
    section["default_model"] = next(iter(settings.models(name)), None)
    if settings.lacks_address(name):
        return section
    endpoint = resolve(name, config, "", settings.env)
    stored = endpoint.base_url and where_stored(endpoint.base_url)
    return section | {
        "provider_type": endpoint.preset,
        "base_url": endpoint.base_url,
        "api_key": endpoint.key or ("stored" if stored else None),
        "wire": endpoint.api,
        "context_window": endpoint.context_window,
        "aws_region": endpoint.aws_region,
        "aws_profile": endpoint.aws_profile,
    }


def describe_address(endpoint: Endpoint) -> str:
    """Returns where the endpoint's requests go, in words."""
    if endpoint.api in SUBSCRIPTION_PROGRAMS:
        return f"the {endpoint.api} program"
    if endpoint.api == "bedrock" and not endpoint.base_url:
        return endpoint.aws_region or "the region in your AWS files"
    return str(hide(endpoint.base_url))


def describe_credentials(endpoint: Endpoint, settings: Settings) -> str:
    """Returns where the endpoint's credentials come from. It never opens the keyring."""
    if endpoint.api in SUBSCRIPTION_PROGRAMS:
        return f"your {endpoint.api} login"
    if endpoint.api == "bedrock":
        if settings.env.get("AWS_BEARER_TOKEN_BEDROCK"):
            return "the variable AWS_BEARER_TOKEN_BEDROCK"
        if endpoint.aws_access_key:
            return "AWS keys in the settings"
        profile = endpoint.aws_profile
        return f"the AWS profile {profile}" if profile else "AWS's usual credential chain"
    if endpoint.key:
        is_variable = settings.env.get(endpoint.key_variable or "", "").strip()
        return f"the variable {endpoint.key_variable}" if is_variable else "the settings file"
    return where_stored(endpoint.base_url or "") or "none"
