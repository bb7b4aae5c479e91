"""A server's schema, made fit to send: one that a provider rejects would fail every request."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

LARGEST = 8000
DESCRIPTION_CHARS = (600, 100, 0)  # tried in turn, until the schema fits
PROPERTY_NAME = r"[A-Za-z0-9_.-]{1,64}"
UNIONS = ("allOf", "anyOf", "oneOf")
BY_NAME = ("properties", "$defs", "definitions", "patternProperties")
NESTED = ("items", "additionalProperties", "not", "prefixItems", *UNIONS)
NOISE = ("title", "$schema", "$id", "$comment", "examples")
DEEPEST = 20

Schema = dict[str, Any]


def fit(schema: Schema, clean: Callable[[str, int], str]) -> Schema:
    """`clean` masks a text and cuts it to a length. The server checks what is left out here."""
    top = _as_one_object(schema)
    for chars in DESCRIPTION_CHARS:
        tidied: Schema = _tidy(top, clean, chars, DEEPEST)
        if len(msgspec.json.encode(tidied)) <= LARGEST:
            return tidied
    return {"type": "object", "properties": {}, "additionalProperties": True}


def _as_one_object(schema: Schema) -> Schema:
    """Providers want an object at the top, with no union, and with plain names."""
    branches = [branch for union in UNIONS for branch in _of(schema, union, list)]
    properties = {
        name: field
        for part in (*branches, schema)
        for name, field in _of(part, "properties", dict).items()
        if re.fullmatch(PROPERTY_NAME, name)
    }
    required = [name for name in properties if name in _of(schema, "required", list)]
    kept = {key: schema[key] for key in (*BY_NAME[1:], "additionalProperties") if key in schema}
    return {"type": "object", "properties": properties, "required": required, **kept}


def _of(schema: object, key: str, kind: type) -> Any:
    value = schema.get(key) if isinstance(schema, dict) else None
    return value if isinstance(value, kind) else kind()


def _tidy(schema: Any, clean: Callable[[str, int], str], chars: int, depth: int) -> Any:
    if isinstance(schema, list) and depth:
        return [_tidy(part, clean, chars, depth - 1) for part in schema]
    if not (isinstance(schema, dict) and depth):
        return schema if isinstance(schema, bool) else {}
    tidied: Schema = {"items": {}} if schema.get("type") == "array" else {}
    for key, value in schema.items():
        if key in BY_NAME:
            parts = _of(schema, key, dict).items()
            tidied[key] = {clean(n, LARGEST): _tidy(p, clean, chars, depth - 1) for n, p in parts}
        elif key in NESTED:
            tidied[key] = _tidy(value, clean, chars, depth - 1)
        elif key == "description":
            tidied |= {key: clean(str(value), chars)} if chars else {}
        elif key not in NOISE:
            tidied[clean(key, LARGEST)] = _cleaned(value, clean)
    return tidied


def _cleaned(value: Any, clean: Callable[[str, int], str]) -> Any:
    match value:
        case str():
            return clean(value, LARGEST)
        case list():
            return [_cleaned(item, clean) for item in value]
        case dict():
            return {clean(key, LARGEST): _cleaned(item, clean) for key, item in value.items()}
    return value
