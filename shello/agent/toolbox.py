"""`Toolbox`: offers tools to a model, and checks and runs its calls."""

from collections.abc import Generator, Iterable, Iterator
from typing import Protocol

import msgspec
from msgspec import Struct

from shello.agent.progress import Progress
from shello.agent.tool import Tool, ToolError, define_tool
from shello.agent.workspace import Workspace
from shello.conversation.events import ToolReturned
from shello.errors import ShelloError
from shello.mcp.client.names import owner_of
from shello.messages import ToolCall, ToolSpec
from trust import holds_mask

LoadResult = Generator[Progress, None, str]


class ToolSource(Protocol):
    """Tools or texts that stay out of the prompt, but for a title, until the model loads them."""

    def titles(self) -> dict[str, str]:
        """Returns what can be loaded, by name."""

    def owns(self, name: str) -> bool: ...

    def load(self, name: str) -> LoadResult:
        """Loads it, and returns what to tell the model."""

    def prepare(self, name: str) -> Iterator[Progress]:
        """Makes a tool callable. A call may come with no `load`, as in a resumed conversation."""

    def offered(self) -> dict[str, Tool]:
        """Returns the tools that have been loaded."""


class _LoadArguments(Struct):
    name: str


class Toolbox:
    """The tools of one dialogue, and `load` if any source has something to load."""

    def __init__(
        self, workspace: Workspace, tools: Iterable[Tool], sources: Iterable[ToolSource] = ()
    ):
        self._tools = {tool.spec.name: tool for tool in tools}
        self._sources = tuple(sources)
        self._workspace = workspace

    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec for tool in self.offered().values())

    def run(self, call: ToolCall, workspace: Workspace) -> Iterator[Progress]:
        """Runs a call. It always logs a result, which may be why the call was not run."""
        try:
            if source := self._source_of(call.name):
                yield from source.prepare(call.name)
            offered = self.offered()
            if not (tool := offered.get(call.name)):
                names = ", ".join(offered)
                raise ToolError(f"There is no tool named {call.name}. The tools are: {names}.")
            yield from tool.run(_checked_arguments(call, tool), call.id, workspace)
        except ShelloError as error:
            evidence = error.evidence if isinstance(error, ToolError) else None
            yield workspace.log.append(ToolReturned(call.id, str(error), evidence, failed=True))

    def offered(self) -> dict[str, Tool]:
        """Returns the tools that the model can call now, by name."""
        tools, titles, hidden = dict(self._tools), "", self._workspace.hidden_tools
        for source in self._sources:
            tools |= source.offered()
            shown = (item for item in source.titles().items() if item[0] not in hidden)
            titles += "".join(f"\n{name}: {title}" for name, title in shown)
        if titles:
            description = f"Load one of these when you need it:{titles}"
            tools["load"] = define_tool("load", description, _LoadArguments, self._load)
        described = (tool.offered_in(self._workspace) for tool in tools.values())
        return {tool.spec.name: tool for tool in described if tool and tool.spec.name not in hidden}

    def _load(
        self, arguments: _LoadArguments, call_id: str, workspace: Workspace
    ) -> Iterator[Progress]:
        if not (source := self._source_of(arguments.name)):
            raise ToolError(f"There is nothing named {arguments.name} to load.")
        yield workspace.log.append(ToolReturned(call_id, (yield from source.load(arguments.name))))

    def _source_of(self, name: str) -> ToolSource | None:
        """Returns the name's source, and refuses a hidden name: every call and load comes here."""
        if {name, owner_of(name)} & self._workspace.hidden_tools:
            raise ToolError(f"Refused: the user has hidden {name}.")
        return next((source for source in self._sources if source.owns(name)), None)


def loaded_message(names: Iterable[str]) -> str:
    """Returns what to tell the model once these tools are loaded."""
    return f"You can now call: {', '.join(names)}"


def _checked_arguments(call: ToolCall, tool: Tool) -> object:
    if call.defect:
        raise ToolError(f"Not run: {call.defect}. Send the call again, with complete JSON.")
    if not tool.read_only and holds_mask(msgspec.json.encode(call.arguments).decode()):
        raise ToolError(
            "Refused: the call holds a mask, which is not the real value. "
            "Use the variable or file that holds the secret."
        )
    try:
        return msgspec.convert(call.arguments, tool.arguments, strict=False)
    except msgspec.ValidationError as error:
        raise ToolError(f"Not run: wrong arguments. {error}.") from error
