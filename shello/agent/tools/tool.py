"""What a tool is."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from shello.agent.progress import Progress
from shello.agent.workspace import Workspace
from shello.errors import ShelloError
from shello.messages import ToolSpec


class ToolError(ShelloError):
    """The call did not happen. The message is its result, for the model."""


class Tool(Struct, frozen=True):
    """`run` gets the checked arguments and the call's id, and logs the call's result."""

    spec: ToolSpec
    arguments: Any  # the type that msgspec checks them against
    run: Callable[[Any, str, Workspace], Iterator[Progress]]
    takes_masks: bool = False  # only a tool that acts on nothing may


def define(
    name: str,
    description: str,
    arguments: type[Struct],
    run: Callable[[Any, str, Workspace], Iterator[Progress]],
    *,
    takes_masks: bool = False,
) -> Tool:
    (schema,) = msgspec.json.schema(arguments)["$defs"].values()
    fields = {key: _plain(field) for key, field in schema["properties"].items()}
    plain = {"type": "object", "properties": fields, "required": schema["required"]}
    return Tool(ToolSpec(name, description, plain), arguments, run, takes_masks)


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """Optional means absent, not null: several providers reject unions and defaults."""
    kinds = [kind for kind in field.get("anyOf", ()) if kind.get("type") != "null"]
    merged = {**field, **(kinds[0] if kinds else {})}
    return {key: value for key, value in merged.items() if key not in ("anyOf", "default")}
