"""The tool registry. Each tool is one module."""

from collections.abc import Iterable, Iterator

import msgspec

from shello.agent.progress import Progress
from shello.agent.tools import get_cached_output, run_shell_command
from shello.agent.tools.tool import Tool, ToolError
from shello.agent.workspace import Workspace
from shello.conversation.events import ToolReturned
from shello.errors import ShelloError
from shello.messages import ToolCall, ToolSpec
from shello.settings import Settings
from trust import holds_mask


class Toolbox:
    def __init__(self, tools: Iterable[Tool], hidden: Iterable[str] = ()):
        self.tools = {tool.spec.name: tool for tool in tools}
        self.hidden = set(hidden)

    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec for name, tool in self.tools.items() if name not in self.hidden)

    def run(self, call: ToolCall, workspace: Workspace) -> Iterator[Progress]:
        """Every call ends with a result, which may be why it was not run."""
        try:
            tool = self._find(call.name)
            yield from tool.run(_arguments(call, tool), call.id, workspace)
        except ShelloError as error:
            yield workspace.log.append(ToolReturned(call.id, str(error), failed=True))

    def _find(self, name: str) -> Tool:
        if name in self.hidden:
            raise ToolError(f"Refused: the user has hidden {name}.")
        if name not in self.tools:
            offered = ", ".join(spec.name for spec in self.specs())
            raise ToolError(f"There is no tool named {name}. The tools are: {offered}.")
        return self.tools[name]


def standard_toolbox(settings: Settings) -> Toolbox:
    return Toolbox((run_shell_command.TOOL, get_cached_output.TOOL), settings.hidden_tools)


def _arguments(call: ToolCall, tool: Tool) -> object:
    if call.defect:
        raise ToolError(f"Not run: {call.defect}. Send the call again, with complete JSON.")
    if not tool.takes_masks and holds_mask(msgspec.json.encode(call.arguments).decode()):
        raise ToolError(
            "Refused: the call holds a mask, which is not the real value. "
            "Use the variable or file that holds the secret."
        )
    try:
        return msgspec.convert(call.arguments, tool.arguments, strict=False)
    except msgspec.ValidationError as error:
        raise ToolError(f"Not run: wrong arguments. {error}.") from error
