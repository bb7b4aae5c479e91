"""`Tool`, and what every tool is written with. The tools themselves are in `tools/`."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from shello.agent.approval import Authorization, Proposal
from shello.agent.progress import Progress
from shello.agent.workspace import Workspace
from shello.conversation import commands_in
from shello.conversation.events import Evidence
from shello.errors import ShelloError
from shello.messages import ToolSpec
from trust import Level, Verdict


class ToolError(ShelloError):
    """The call did not happen. The message is its result, for the model."""

    def __init__(self, message: str, evidence: Evidence | None = None):
        super().__init__(message)
        self.evidence = evidence


class Tool(Struct, frozen=True):
    """Something that a model can call.

    `run` gets the checked arguments and the call's id, and logs the call's result.
    """

    spec: ToolSpec
    arguments: Any  # the type that msgspec checks them against
    run: Callable[[Any, str, Workspace], Iterator[Progress]]
    read_only: bool = False  # it can change nothing, so its arguments may hold masks
    on_demand: str = ""  # if set, the prompt holds only this title until the model loads the tool
    served_over_mcp: bool = False  # by `shello mcp serve`
    # The end of its description, from the settings. While that is empty, it is not offered.
    details: Callable[[Workspace], str] | None = None

    def offered_in(self, workspace: Workspace) -> "Tool | None":
        """Returns the tool with its whole description, or None if it has nothing to work on."""
        if not self.details:
            return self
        if not (details := self.details(workspace)):
            return None
        spec = ToolSpec(self.spec.name, self.spec.description + details, self.spec.schema)
        return msgspec.structs.replace(self, spec=spec)


def authorize_call(
    proposal: Proposal, workspace: Workspace
) -> Generator[Progress, None, Authorization]:
    """Puts the proposal to the gate. A refusal ends the call, and is its result."""
    authorization = yield from workspace.guard.authorize(proposal, workspace.log)
    if authorization.refusal:
        raise ToolError(authorization.refusal)
    return authorization


def authorize_reading(cache_id: str, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    """Asks before the model reads credentials that the user printed: no gate has seen that."""
    command = commands_in(workspace.conversation.record).get(cache_id)
    if not (command and command.started.by == "user" and command.started.reads_credentials):
        return
    reason = f"{cache_id} is the output of a command that read credentials"
    verdict = Verdict(Level.ASK, reason, rule="cached credentials", reads_credentials=True)
    proposal = Proposal(f"Look up {command.describe()}", workspace.state.cwd, verdict, call_id)
    yield from authorize_call(proposal, workspace)


def define_tool(
    name: str,
    description: str,
    arguments: type[Struct],
    run: Callable[[Any, str, Workspace], Iterator[Progress]],
    *,
    read_only: bool = False,
    on_demand: str = "",
    served_over_mcp: bool = False,
    details: Callable[[Workspace], str] | None = None,
) -> Tool:
    """Returns a tool whose JSON schema, for providers and for MCP, is made from `arguments`."""
    (schema,), definitions = msgspec.json.schema_components([arguments], ref_template="{name}")
    spec = ToolSpec(name, description, _simplified(schema, definitions))
    return Tool(spec, arguments, run, read_only, on_demand, served_over_mcp, details)


def _simplified(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Returns the schema without unions, references and defaults, which some providers reject."""
    schema = definitions.get(schema.get("$ref", ""), schema)
    kinds = [kind for kind in schema.get("anyOf", ()) if kind.get("type") != "null"]
    merged = {**schema, **(kinds[0] if kinds else {})}
    if "items" in merged:
        merged["items"] = _simplified(merged["items"], definitions)
    if fields := merged.get("properties"):
        merged["properties"] = {
            key: _simplified(field, definitions) for key, field in fields.items()
        }
    return {key: value for key, value in merged.items() if key not in ("anyOf", "default", "title")}
