"""The tools of one dialogue. Those that are rarely needed wait on a shelf, out of the prompt."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import NamedTuple

import msgspec
from msgspec import Struct

from shello.agent.progress import Announced, Progress
from shello.agent.tools import get_cached_output, run_shell_command
from shello.agent.tools.notes import AGENT, NoteShelf
from shello.agent.tools.outside import OutsideTools
from shello.agent.tools.tool import Tool, ToolError, define
from shello.agent.workspace import Workspace
from shello.conversation.events import ToolReturned
from shello.errors import ShelloError
from shello.messages import ToolCall, ToolSpec
from shello.outside.names import owner_of
from trust import holds_mask

CORE_TOOLS = (run_shell_command.TOOL, get_cached_output.TOOL)
# By module, each of which has a TOOL of the same name.
SHELVED_TOOLS = {
    "each": "run a command on many ssh hosts or pods, or compare pods' logs",
    "edit_file": "change or create a file, with a diff and undo",
    "investigate": "hand read-only inquiries to several sub-agents at once",
}


class Fetched(NamedTuple):
    text: str = ""
    tools: tuple[Tool, ...] = ()


class Shelved(NamedTuple):
    """Something of which the prompt holds only the name and the title."""

    name: str
    title: str
    fetch: Callable[[], Fetched]


class _LoadArguments(Struct):
    name: str


class Toolbox:
    def __init__(self, workspace: Workspace, tools: Iterable[Tool], shelf: Iterable[Shelved] = ()):
        self.tools = {tool.spec.name: tool for tool in tools}
        self.shelf = {item.name: item for item in shelf}
        self.hidden = workspace.hidden_tools
        self.outside: OutsideTools | None = None
        self.notes: NoteShelf | None = None

    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec for tool in self._offered().values())

    def run(self, call: ToolCall, workspace: Workspace) -> Iterator[Progress]:
        """Every call ends with a result, which may be why it was not run."""
        try:
            if self.outside:
                yield from self.outside.wake(call.name)
            tool = self._find(call.name)
            yield from tool.run(_arguments(call, tool), call.id, workspace)
        except ShelloError as error:
            evidence = error.evidence if isinstance(error, ToolError) else None
            yield workspace.log.append(ToolReturned(call.id, str(error), evidence, failed=True))

    def load(self, name: str) -> Fetched:
        if name in self.hidden or name not in self.shelf:
            raise ToolError(f"There is nothing named {name} to load.")
        fetched = self.shelf[name].fetch()
        self.tools |= {tool.spec.name: tool for tool in fetched.tools}
        return fetched

    def _offered(self) -> dict[str, Tool]:
        tools = dict(self.tools)
        shelf = {item.name: item.title for item in self.shelf.values()}
        if self.outside:
            tools |= self.outside.offered()
            shelf |= self.outside.titles()
        if self.notes:
            shelf |= self.notes.titles()
        if titles := "".join(
            f"\n{n}: {title}" for n, title in shelf.items() if n not in self.hidden
        ):
            description = f"Load one of these when you need it:{titles}"
            tools["load"] = define("load", description, _LoadArguments, self._run_load)
        return {name: tool for name, tool in tools.items() if name not in self.hidden}

    def _run_load(
        self, arguments: _LoadArguments, call_id: str, workspace: Workspace
    ) -> Iterator[Progress]:
        if self.outside and self.outside.owns(arguments.name):
            yield from self.outside.wake(arguments.name)
            yield workspace.log.append(ToolReturned(call_id, self.outside.load(arguments.name)))
            return
        if self.notes and arguments.name not in self.shelf and self.notes.owns(arguments.name):
            text = self.notes.load(arguments.name)
            tools = self.load("investigate").tools if arguments.name.startswith(AGENT) else ()
            yield Announced(f"Reading {arguments.name}")
        else:
            text, tools = self.load(arguments.name)
        names = ", ".join(tool.spec.name for tool in tools if tool.spec.name not in self.hidden)
        note = f"{text}\nYou can now call: {names}" if names else text
        yield workspace.log.append(ToolReturned(call_id, note.strip()))

    def _find(self, name: str) -> Tool:
        if {name, owner_of(name)} & self.hidden:
            raise ToolError(f"Refused: the user has hidden {name}.")
        if self.outside and self.outside.owns(name) and name not in self.outside.offered():
            self.outside.load(name)
        if name in self.shelf and name not in self.tools:
            self.load(name)  # a resumed conversation remembers what it had loaded
        offered = self._offered()
        if name not in offered:
            raise ToolError(f"There is no tool named {name}. The tools are: {', '.join(offered)}.")
        return offered[name]


def standard_toolbox(workspace: Workspace) -> Toolbox:
    shelf = [_shelved_tool(name, title) for name, title in SHELVED_TOOLS.items()]
    toolbox = Toolbox(workspace, CORE_TOOLS, shelf)
    toolbox.outside = OutsideTools(workspace)
    toolbox.notes = NoteShelf(workspace)
    return toolbox


def _shelved_tool(name: str, title: str) -> Shelved:
    return Shelved(
        name, title, lambda: Fetched(tools=(import_module(f"{__package__}.{name}").TOOL,))
    )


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
