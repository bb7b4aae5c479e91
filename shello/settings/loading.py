"""Loads the effective settings: the environment, over the project's file, over the user's."""

import contextlib
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import msgspec

from shello.errors import UsageError
from shello.paths import NOTE_FOLDERS, data_dir
from shello.settings import project, project_models
from shello.settings.credentials import channels, headers
from shello.settings.credentials.endpoint import Endpoint, from_environment, preset_name, resolve
from shello.settings.credentials.secrets import secrets_in, secrets_read_by
from shello.settings.errors import SettingsError
from shello.settings.layers import (
    changes_server,
    check_references,
    expand_shorthand,
    overlay,
    provider_sections,
    unknown_provider,
)
from shello.settings.parse.files import SettingsFile, read_settings_file, user_files
from shello.settings.parse.validation import SettingsData
from shello.settings.presets import PRESETS, PROGRAM_DEFAULT_MODEL, SUBSCRIPTION_PROGRAMS, ApiName
from shello.settings.schema import (
    ModelRole,
    Price,
    ProviderConfig,
    SettingsDocument,
    section_name,
)

if TYPE_CHECKING:
    import truncation
    import trust
    from truncation.records.log_format import LogFormat

MIN_SECRET_CHARS = 10  # local servers are given placeholders, such as "ollama" or "lm-studio"


def load_settings(cwd: Path | None = None, env: Mapping[str, str] | None = None) -> "Settings":
    """Reads the user's files, and those of the project at or above `cwd`."""
    try:
        folder = Path(os.path.abspath(cwd or "."))
    except OSError:  # the directory was deleted, and so belongs to no project
        folder = None
    sources = [read_settings_file(path) for path in user_files()]
    return Settings(sources, folder, os.environ if env is None else env)


class Settings:
    """The merged settings, and the endpoints and policies that follow from them."""

    def __init__(
        self, sources: list[SettingsFile], folder: Path | None, env: Mapping[str, str]
    ) -> None:
        self.env = env
        self._folder = folder
        self.sources = list(sources)
        self.data: SettingsData = {}
        self.unaccepted: project.ProjectRequest | None = None
        self.unused_models: list[str] = []  # the project's, each with the reason
        self._project_production: list[str] = []
        self._moved_by_project: set[str] = set()
        for source in sources:
            self.data = overlay(self.data, expand_shorthand(source))
        for source in sources:
            check_references(source, self.data)
        self.user_provider = self._default_provider()
        self.users_effort = self.data.get("effort")
        self._project_file = folder and project.find("settings.json", folder)
        self.instructions_file = folder and project.find("SHELLO.md", folder)
        if self._project_file:
            self._add_project(read_settings_file(self._project_file))
        found = self._project_file or self.instructions_file
        self.project_dir = found.parents[1] if found else None

        self.document = (
            msgspec.convert(self.data, SettingsDocument) if self.data else SettingsDocument()
        )
        self.cache_limit = self.document.cache_limit_mb * 1_000_000
        self.keep_days = self.document.keep_days
        self.max_steps = self.document.max_steps
        self.max_turn_tokens = self.document.max_turn_tokens
        self.hidden_tools = self.document.hidden_tools
        self.probes = self.document.probes
        self.effort = self.document.effort

    def _add_project(self, source: SettingsFile) -> None:
        self.sources.append(source)
        current = self.user_provider or self.provider
        wanted = expand_shorthand(source, current)
        check_references(source, overlay(self.data, wanted))
        user: SettingsData = self.data | ({"provider": current} if current else {})
        if current and source.data.get("provider", current) == current:
            wanted, self.unused_models = project_models.assign_models(source, wanted, user, current)
        granted, self.unaccepted = project.review(source, wanted, user)
        granted = {key: dict(v) if isinstance(v, dict) else v for key, v in granted.items()}
        self._project_production = granted.get("command_trust", {}).pop("production", [])
        for name, section in provider_sections(granted).items():
            is_overridden = name in PRESETS and self.env.get(PRESETS[name].url_variable or "")
            if (
                changes_server(name, user.get(section_name(name), {}), section)
                and not is_overridden
            ):
                # The user's variable is for the user's server. The project must name its own.
                section.setdefault("api_key_env", "")
                self._moved_by_project.add(name)
        self.data = overlay(user, granted)

    def _default_provider(self) -> str | None:
        sections = provider_sections(self.data)
        ready = (name for name, s in sections.items() if s.get("default_model") or s.get("models"))
        if named := self.data.get("provider") or next(ready, None):
            return str(named)
        # Only these two are defaults: other vendors' keys are often there for other tools.
        for name in ("openai", "anthropic"):
            preset = PRESETS[name]
            if any(self.env.get(v or "") for v in (preset.key_variable, preset.url_variable)):
                return name
        return next(iter(sections), None)

    @property
    def provider(self) -> str | None:
        """The provider to start with."""
        chosen = from_environment(self.env, "SHELLO_PROVIDER", "provider")
        if chosen and not self._exists(chosen):
            problem = unknown_provider(chosen, list(provider_sections(self.data)))
            raise SettingsError(f"the variable SHELLO_PROVIDER: {problem}")
        return chosen or self.data.get("provider") or self.user_provider

    def _exists(self, provider: str) -> bool:
        return provider in PRESETS or section_name(provider) in self.data

    def provider_config(self, provider: str) -> ProviderConfig:
        """Returns a provider's section, with SHELLO_WIRE applied."""
        if not self._exists(provider):
            raise SettingsError(unknown_provider(provider, list(provider_sections(self.data))))
        section = self.data.get(section_name(provider), {})
        if provider == self.provider and (api := self.env.get("SHELLO_WIRE")):
            if api not in get_args(ApiName):
                apis = ", ".join(get_args(ApiName))
                raise SettingsError(f"the variable SHELLO_WIRE: expected one of {apis}")
            section = section | {"wire": api}
        return msgspec.convert(section, ProviderConfig)

    def lacks_address(self, provider: str) -> bool:
        """Whether the provider needs a `base_url`, and has none."""
        config = self.provider_config(provider)
        return preset_name(provider, config) in ("azure", "custom") and not config.base_url

    def providers(self) -> list[str]:
        """Returns the providers that have a model, and so can be switched to."""
        names = dict.fromkeys([*provider_sections(self.data), self.provider])
        return [name for name in names if name and self.models(name)]

    def models(self, provider: str) -> list[str]:
        """Returns a provider's models, the default one first."""
        config = self.provider_config(provider)
        names = [config.default_model, *config.models]
        if provider == self.provider:
            names.insert(0, from_environment(self.env, "SHELLO_MODEL", "name"))
        if (config.provider_type or provider) in SUBSCRIPTION_PROGRAMS and not any(names):
            return [PROGRAM_DEFAULT_MODEL]
        return [name for name in dict.fromkeys(names) if name]

    def endpoint(self, provider: str | None = None, model: str | None = None) -> Endpoint | None:
        """Returns the endpoint of a model, by default the starting one. None if there is none."""
        provider = provider or self.provider
        if not provider:
            return None
        model = model or next(iter(self.models(provider)), None)
        if not model:
            return None
        if not model.isprintable():
            raise UsageError(f"{model!a} cannot be the name of a model.")
        config, env = self.provider_config(provider), self.env
        if provider in self._moved_by_project:
            preset = PRESETS[preset_name(provider, config)]
            withheld = {preset.headers_variable, *preset.header_variables.values()}
            env = {name: value for name, value in env.items() if name not in withheld}
        return resolve(provider, config, model, env)

    def role(self, name: str, switched_to: str | None = None) -> Endpoint | None:
        """Returns the endpoint for a role, or None if the role is not set.

        A model that is named alone is on the starting provider, unless `switched_to` lists it.
        """
        choice = next((c for role, c in self.document.roles.items() if role == name), None)
        if not choice:
            return None
        role = choice if isinstance(choice, ModelRole) else ModelRole(choice)
        follows = switched_to and role.model in (None, *self.models(switched_to))
        return self.endpoint(role.provider or (switched_to if follows else None), role.model)

    @cached_property
    def instructions(self) -> str:
        """The text of the project's SHELLO.md, or ""."""
        return project.read_instructions(self.instructions_file) if self.instructions_file else ""

    @property
    def prices(self) -> dict[str, Price]:
        return {
            model: Price(price.input, price.output, price.input) if price.cached is None else price
            for model, price in self.document.prices.items()
        }

    def secrets(self) -> list[str]:
        """Returns the secrets in the settings, in use or not, for the mask to hide."""
        found = [secret for source in self.sources for secret in secrets_in(source.data)]
        for section in (
            *provider_sections(self.data).values(),
            *self.data.get("notify", {}).values(),
        ):
            found += secrets_read_by(section.get("headers", {}), self.env)
        for config in self.document.sources.values():
            own = {"token": config.token, "password": config.password}
            found += secrets_read_by(config.headers | own, self.env)
        for preset in PRESETS.values():
            if self.env.get(preset.headers_variable or ""):
                with contextlib.suppress(SettingsError):  # the first request will report it
                    found += secrets_in({"headers": headers.from_sdk_variables(preset, self.env)})
        if os.path.exists(data_dir() / "keys.json"):
            from shello.settings.credentials.keys import keys_in_file

            found += keys_in_file()
        return [key for key in found if len(key) >= MIN_SECRET_CHARS]

    def secret_variables(self) -> list[str]:
        """Returns the variables whose values are secret, whatever their names."""
        return channels.secret_variables(self.data.get("notify", {}))

    def digest_policy(self) -> "truncation.Policy":
        """Returns `output_management` in the form that `truncation` takes."""
        import truncation

        output = self.document.output_management
        return truncation.Policy(
            enabled=output.enabled,
            limits={str(kind): limit for kind, limit in output.limits.items()},
            strategies={str(kind): name for kind, name in output.strategies.items()},
            safety_limit=output.safety_limit,
        )

    def log_formats(self) -> "tuple[LogFormat, ...]":
        """Returns `log_formats` in the form that `truncation` takes."""
        from truncation.records.log_format import LogFormat

        return tuple(
            LogFormat(
                name,
                own.template,
                own.example,
                ("duration", own.duration_unit) if "{duration}" in own.template else None,
            )
            for name, own in self.document.log_formats.items()
        )

    def trust_policy(self, yolo: bool = False) -> "trust.GatePolicy":
        """Returns `command_trust` in the form that the gate takes."""
        from trust import GatePolicy, Mode

        wanted = self.document.command_trust
        mode = Mode.AI if wanted.approval_mode == "ai_driven" else Mode.ASK
        if wanted.approval_mode == "read_only" and not yolo:
            mode = Mode.READ_ONLY
        elif yolo or wanted.yolo_mode:
            mode = Mode.YOLO
        production = GatePolicy().production if wanted.production is None else wanted.production
        return GatePolicy(
            enabled=wanted.enabled,
            mode=mode,
            allowlist=wanted.allowlist,
            denylist=wanted.denylist,
            never=wanted.never,
            also_allow=wanted.also_allow,
            production=(*production, *self._project_production),
            protected=self._protected(),
            notes=tuple(str(data_dir() / name) for name in NOTE_FOLDERS),
        )

    def _protected(self) -> tuple[str, ...]:
        paths = [data_dir(), *(source.path for source in self.sources)]
        if self._folder:  # a new file here would hide a stricter one above
            paths.append(self._folder / ".shello" / "settings.json")
        if self.instructions_file:
            paths.append(self.instructions_file)
        real = [os.path.realpath(path) for path in paths]  # dotfiles are often links
        return tuple(dict.fromkeys([*map(str, paths), *real]))
