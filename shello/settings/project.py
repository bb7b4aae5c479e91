"""Finds a project's `.shello` folder, and holds back its risky settings until they are accepted.

Whoever wrote the repository wrote that folder, so it is not trusted.
"""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from shello.errors import ShelloError
from shello.paths import data_dir, private_dir
from shello.settings.credentials.secrets import hide_for_review
from shello.settings.errors import SettingsError, dotted
from shello.settings.layers import provider_sections
from shello.settings.parse.files import SettingsFile, read_text
from shello.settings.parse.validation import SettingsData
from shello.settings.presets import is_cloud_model
from shello.settings.project_models import bare_model, models_in
from shello.settings.schema import PROVIDER_SUFFIX, CommandTrust, SettingsDocument, section_name
from shello.text import escaped

MAX_INSTRUCTION_BYTES = 200_000
MODES_STRICTEST_FIRST = ["read_only", "user_driven", "ai_driven"]
ALWAYS_HARMLESS = {"version", "effort", "hidden_tools", "output_management"}
MODEL_KEYS = {"default_model", "models"}


class ProjectRequest(Struct, frozen=True):
    """The settings in a project's file that wait for the user's acceptance."""

    path: Path
    changes: list[str]
    fingerprint: str

    def is_accepted(self) -> bool:
        return os.path.exists(data_dir() / "accepted" / self.fingerprint)

    def warning(self) -> str:
        changes = "".join(f"\n  {change}" for change in self.changes)
        return f"{self.path} asks for this, which waits for `shello config accept`:{changes}"

    def accept(self) -> None:
        """Accepts this content at this path. Load the settings again to apply it."""
        try:
            (private_dir("accepted") / self.fingerprint).write_bytes(os.fsencode(self.path))
        except OSError as error:
            raise ShelloError(f"cannot write {error.filename}: {error.strerror}") from None


def find(name: str, start: Path) -> Path | None:
    """Returns the nearest `.shello/name` at or above `start`."""
    paths = (folder / name for folder in folders(start))
    return next(filter(os.path.lexists, paths), None)


def folders(start: Path) -> Iterator[Path]:
    """Yields every `.shello` at or above `start`, the nearest first."""
    paths = (folder / ".shello" for folder in (start, *start.parents))
    return (path for path in paths if os.path.lexists(path) and not _belongs_to_another_user(path))


def _belongs_to_another_user(folder: Path) -> bool:
    """Whether a stranger made the folder in a shared directory, such as /tmp."""
    is_shared = folder.parent.stat().st_mode & stat.S_ISVTX
    return bool(is_shared) and folder.lstat().st_uid not in (0, os.getuid())


def read_instructions(path: Path) -> str:
    """Returns the text of a SHELLO.md, unless it is a link out of the project."""
    # The text goes to a model, so a link must not turn it into one of the user's own files.
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(path.parents[1])):
        raise SettingsError(f"{escaped(str(path))}: links out of the project; copy the text in")
    return read_text(path, MAX_INSTRUCTION_BYTES).strip()


def review(
    source: SettingsFile, project: SettingsData, user: SettingsData
) -> tuple[SettingsData, ProjectRequest | None]:
    """Returns the part of `project` that applies now, and the request for the rest."""
    harmless: SettingsData = {}
    changes = []
    for key_path, value in _settings_in(project):
        if not _is_harmless(key_path, value, user):
            changes.append(f"{dotted(key_path)}: {_shown(key_path, value)}")
        elif len(key_path) == 1:
            harmless[key_path[0]] = value
        else:
            harmless.setdefault(key_path[0], {})[key_path[1]] = value
    if not changes:
        return project, None
    from hashlib import sha256

    identity = os.fsencode(os.path.realpath(source.path)) + b"\0" + source.text.encode()
    request = ProjectRequest(source.path, changes, sha256(identity).hexdigest())
    if request.is_accepted():
        return project, None
    return harmless, request


def _settings_in(data: SettingsData) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from (((key, name), item) for name, item in value.items())
        else:
            yield (key,), value


def _is_harmless(key_path: tuple[str, ...], value: Any, user: SettingsData) -> bool:
    """Whether a setting applies at once. A new one needs acceptance until it is listed here."""
    section, key = key_path[0], key_path[-1]
    current = user.get(section) if len(key_path) == 1 else user.get(section, {}).get(key)
    if section in ALWAYS_HARMLESS or value == current:
        return True
    if section.endswith(PROVIDER_SUFFIX):
        is_users = section in user or section == section_name(user.get("provider"))
        return (
            is_users and key in MODEL_KEYS and _adds_no_cloud_model(models_in({key: value}), user)
        )
    if section == "roles":
        is_bare = isinstance(value, str) or "provider" not in value
        return is_bare and _adds_no_cloud_model([bare_model(value) or ""], user)
    if section in ("max_steps", "max_turn_tokens"):
        return bool(value <= (current or getattr(SettingsDocument(), section)))
    if section == "command_trust":
        return _tightens(key, value, msgspec.convert(user.get(section, {}), CommandTrust))
    return False


def _adds_no_cloud_model(models: list[str], user: SettingsData) -> bool:
    """Whether no model is a new cloud one, which would send local data to ollama.com."""
    chosen = {section.get("default_model") for section in provider_sections(user).values()}
    return not any(is_cloud_model(model) and model not in chosen for model in models)


def _tightens(key: str, value: Any, trust: CommandTrust) -> bool:
    match key:
        case "enabled":
            return bool(value)
        case "yolo_mode":
            return not value
        case "approval_mode":
            return MODES_STRICTEST_FIRST.index(value) <= MODES_STRICTEST_FIRST.index(
                trust.approval_mode
            )
        case "allowlist":  # unlike `also_allow`, it holds in production too
            return set(value) <= set(trust.allowlist or ())
        case "also_allow":
            return set(value) <= {*(trust.allowlist or ()), *trust.also_allow}
    return key in ("denylist", "never", "production")  # a project's patterns only ever add


def _shown(key_path: tuple[str, ...], value: Any) -> str:
    import json

    return escaped(
        json.dumps(hide_for_review({key_path[-1]: value})[key_path[-1]], ensure_ascii=False)
    )
