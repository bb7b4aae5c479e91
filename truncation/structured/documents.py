"""Parses a document, or says why it cannot be outlined."""

import msgspec

from truncation.structured.summary import Unstructured

_DEEPEST_YAML = 200


def parse_json(text: bytes) -> object:
    try:
        return msgspec.json.decode(text)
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
        return yaml.load(text, loader)
    except yaml.YAMLError:
        raise Unstructured("the YAML is broken") from None
