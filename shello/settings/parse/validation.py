"""Checks parsed data against the schema.

The schema, not the file's syntax, decides what a scalar means. So `enabled: no` is false, while
a command called `yes` and a model called `4.10` stay text.
"""

import re
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from msgspec import Meta, Struct

from shello.settings.errors import BadValue, KeyPath, dotted, suggest
from shello.settings.presets import PRESETS
from shello.settings.schema import (
    CHANNEL_KEYS,
    FORMAT_VERSION,
    PROVIDER_SUFFIX,
    SHORTHAND,
    ChannelConfig,
    McpServer,
    OwnLogFormat,
    ProviderConfig,
    SettingsDocument,
    section_name,
)
from shello.settings.value_types import CURLY_QUOTES, FORMATS

SettingsData = dict[str, Any]

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
HAS_CURLY_QUOTES = "has curly quotes; type straight ones, or none"
# Were these to fall back on a default, requests would go to another server.
NEVER_BLANK = ("base_url", "provider", "provider_type")
MAX_NUMBER = 10**12
MAX_DEPTH = 20  # of nesting, which both parsers enforce


def check_document(data: object) -> SettingsData:
    """Returns the keys that `data` sets, typed. A key with no value counts as absent."""
    data = {} if data is None else data
    if _convert(_entries(data, ()).get("version", 1), int, ("version",)) > FORMAT_VERSION:
        raise BadValue(("version",), "this file is for a newer Shello; upgrade Shello")
    return _section(data, SettingsDocument, ())


def check_value(key_path: tuple[str, ...], value: object) -> Any:
    """Returns one setting's value, typed. Raises BadValue if it is wrong."""
    return _convert(list(value) if isinstance(value, tuple) else value, type_at(key_path), key_path)


def type_at(key_path: tuple[str, ...]) -> Any:
    """Returns the type of a setting. Raises BadValue if there is no such setting."""
    hint: Any = SettingsDocument
    for depth, name in enumerate(key_path):
        hint = unwrap(alternatives(hint)[-1])[0]
        if get_origin(hint) is dict:
            key_type, hint = get_args(hint)
            _dict_key(name, key_type, key_path[:depth])
        elif is_section(hint):
            hint = _field_type(hint, name, key_path[:depth])
        else:
            raise BadValue(key_path[:depth], "has no keys under it")
    return hint


def unwrap(hint: Any) -> tuple[Any, list[Meta]]:
    """Splits an `Annotated` type into the type itself and its metadata."""
    if get_origin(hint) is Annotated:
        inner, *metas = get_args(hint)
        return inner, metas
    return hint, []


def alternatives(hint: Any) -> list[Any]:
    """Returns the members of a union, without None. Of two, the second is a section."""
    inner, _ = unwrap(hint)
    if get_origin(inner) in (Union, UnionType):
        return [member for member in get_args(inner) if member is not NoneType]
    return [hint]


def is_section(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Struct)


def _convert(value: object, hint: Any, key_path: KeyPath) -> Any:
    hint, metas = unwrap(alternatives(hint)[-1 if isinstance(value, dict) else 0])
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is tuple:
        if not isinstance(value, list):
            raise BadValue(key_path, 'expected a list, such as ["one", "two"]')
        return [_convert(item, arguments[0], (*key_path, n)) for n, item in enumerate(value)]
    if origin is dict:
        return {
            _dict_key(key, arguments[0], key_path): _convert(item, arguments[1], (*key_path, key))
            for key, item in _entries(value, key_path).items()
        }
    if is_section(hint):
        return _section(value, hint, key_path)
    try:
        return _scalar(value, hint, metas)
    except ValueError as error:
        raise BadValue(key_path, str(error)) from None


def _entries(value: object, key_path: KeyPath) -> SettingsData:
    if not isinstance(value, dict):
        raise BadValue(key_path, "expected `key: value` pairs, with a space after each colon")
    return {key: item for key, item in value.items() if item is not None}


def _section(value: Any, section: type[Struct], key_path: KeyPath) -> SettingsData:
    checked = {}
    for key, item in _entries(value, key_path).items():
        hint = _field_type(section, key, key_path)
        if item != "":
            checked[key] = _convert(item, hint, (*key_path, key))
    for key in value:
        _field_type(section, key, key_path)
        if key in NEVER_BLANK and key not in checked:
            raise BadValue((*key_path, key), "has no value; give it one, or delete it")
    required = section.__struct_fields__[: -len(section.__struct_defaults__)]
    if missing := [key for key in required if key not in checked]:
        raise BadValue(key_path, f"needs {' and '.join(missing)}")
    if section is McpServer and ("command" in checked) == ("url" in checked):
        raise BadValue(key_path, "needs either command or url")
    if section is ChannelConfig:
        _check_channel(checked, key_path)
    if section is OwnLogFormat:
        from truncation.records.detect import fault_of_format

        if fault := fault_of_format(checked["template"], checked.get("example", "")):
            raise BadValue((*key_path, fault[0]), fault[1])
    return checked


def _check_channel(channel: SettingsData, key_path: KeyPath) -> None:
    needed, optional = CHANNEL_KEYS[channel["type"]]
    if missing := [key for key in needed if key not in channel]:
        raise BadValue(key_path, f"needs {' and '.join(missing)}")
    if stray := [key for key in channel if key not in ("type", *needed, *optional)]:
        raise BadValue((*key_path, stray[0]), f"is not for a channel of type {channel['type']}")


def _field_type(section: type[Struct], key: str, key_path: KeyPath) -> Any:
    if key in section.__annotations__:
        return section.__annotations__[key]
    if section is SettingsDocument and key in SHORTHAND:
        return ProviderConfig.__annotations__[SHORTHAND[key]]
    if section is SettingsDocument and re.fullmatch(rf"[a-z0-9][a-z0-9_-]*{PROVIDER_SUFFIX}", key):
        return ProviderConfig
    raise _unknown(key, list(section.__annotations__), key_path)


def _dict_key(key: str, hint: Any, key_path: KeyPath) -> str:
    if get_origin(hint) is Literal and key not in get_args(hint):
        raise _unknown(key, list(get_args(hint)), key_path)
    return str(_convert(key, hint, key_path))


def _unknown(key: str, known: list[str], key_path: KeyPath) -> BadValue:
    if key.startswith(tuple(CURLY_QUOTES)):
        return BadValue(key_path, f"a key {HAS_CURLY_QUOTES}")
    if not key.isprintable() or key != key.strip():
        return BadValue(key_path, "a key has an invisible character, such as a no-break space")
    if not re.fullmatch(r"[A-Za-z_ .-]{1,30}\d?", key):  # it may be a secret, pasted astray
        return BadValue(key_path, "a key is not a setting; is a space missing after a colon?")
    if not key_path:
        known = [*known, *SHORTHAND, "openai_config", "bedrock_config"]
    likely, home = suggest(SHORTHAND.get(key, key), known), _where_it_belongs(key)
    if home:
        advice = f"it belongs {home}; check the indentation"
    elif likely:
        advice = f"did you mean {likely}?"
    else:
        advice = f"the keys here are {', '.join(known)}"
    return BadValue((*key_path, key), f"unknown setting; {advice}")


def _where_it_belongs(key: str) -> str | None:
    if key in SettingsDocument.__annotations__ or key in (section_name(name) for name in PRESETS):
        return "at the top level"
    homes = [
        dotted((name,))
        for name, hint in SettingsDocument.__annotations__.items()
        if key in getattr(unwrap(hint)[0], "__struct_fields__", ())
    ]
    if key in ProviderConfig.__annotations__:
        homes.append("a provider's section, such as openai_config")
    return f"under {' or '.join(homes)}" if homes else None


def _scalar(value: object, hint: Any, metas: list[Meta]) -> object:
    if isinstance(value, dict):
        raise ValueError("expected one value; put quotes around text that holds `: ` or `{`")
    if value is None or isinstance(value, list):
        raise ValueError("expected one value, not a list or a blank")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if text.startswith(tuple(CURLY_QUOTES)):
        raise ValueError(HAS_CURLY_QUOTES)
    if re.search("[\0\ud800-\udfff]", text):
        raise ValueError("has a character that is not text")
    if hint is bool:
        return _boolean(text.strip().lower())
    if hint in (int, float):
        return _number(text.strip(), hint, next((m.ge for m in metas if m.ge is not None), 0))
    if get_origin(hint) is Literal:
        return _choice(text, list(get_args(hint)))
    for title in (meta.title for meta in metas if meta.title):
        text = FORMATS[title](text.strip())
    return text


def _boolean(word: str) -> bool:
    if word not in BOOLEANS:
        raise ValueError("expected true or false")
    return BOOLEANS[word]


def _number(text: str, kind: type, minimum: float) -> float:
    # "8.000" is eight to some and eight thousand to others, so a count takes no point or comma.
    form = r"\d[\d_]*(\.0)?" if kind is int else r"(\d+|\d*\.\d+)([eE][-+]?\d+)?"
    if re.fullmatch(form, text):
        number = float(text.replace("_", ""))
        if number > MAX_NUMBER:
            raise ValueError("is too large")
        if number >= minimum:
            return int(number) if kind is int else number
    if kind is int:
        raise ValueError(f"expected a whole number of {minimum} or more, in digits alone")
    raise ValueError("expected a number such as 2.5")


def _choice(text: str, choices: list[str]) -> str:
    word = text.strip().lower().replace("-", "_")
    if word in choices:
        return word
    likely = suggest(word, choices)
    advice = f"; did you mean {likely}?" if likely else ""
    raise ValueError(f"expected one of {', '.join(choices)}{advice}")
