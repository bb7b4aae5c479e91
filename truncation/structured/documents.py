"""Parses a document, or says why it cannot be outlined.

An object becomes a tuple: first a dict from each key to its value's place in the tuple, which
objects with the same keys share, and then the values. That takes a third of a dict's memory.
"""

import json
from collections.abc import Callable
from typing import Any

from truncation.structured.summary import Unstructured

_DEEPEST_YAML = 200
_MOST_SHARED = 20_000


def parse_json(text: bytes) -> object:
    try:
        return json.loads(text, object_hook=_packer(), strict=False)
    except RecursionError:
        raise Unstructured("the JSON is nested too deeply") from None
    except ValueError as error:
        raise Unstructured(f"the JSON is broken ({error})") from None


def parse_yaml(text: bytes) -> object:
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # every value stays as it was written
    try:
        depth = 0
        for event in yaml.parse(text, loader):  # libyaml's composer would overflow the C stack
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _DEEPEST_YAML or isinstance(event, yaml.AliasEvent):
                raise Unstructured("the YAML has aliases, or is nested too deeply")
        return _packed(yaml.load(text, loader), _packer())
    except yaml.YAMLError:
        raise Unstructured("the YAML is broken") from None


def _packer() -> Callable[[dict[str, Any]], object]:
    layouts: dict[tuple[str, ...], dict[str, int]] = {}
    strings: dict[str, str] = {}  # most values recur, and need be held only once
    share = strings.setdefault

    def pack(members: dict[str, Any]) -> object:
        keys = tuple(members)
        if (layout := layouts.get(keys)) is None:
            layout = layouts[keys] = {key: place for place, key in enumerate(keys, 1)}
        if len(strings) > _MOST_SHARED:
            strings.clear()
        return (layout, *[share(v, v) if type(v) is str else v for v in members.values()])

    return pack


def _packed(value: object, pack: Callable[[dict[str, Any]], object]) -> object:
    if isinstance(value, dict):
        return pack({key: _packed(member, pack) for key, member in value.items()})
    return [_packed(item, pack) for item in value] if isinstance(value, list) else value
