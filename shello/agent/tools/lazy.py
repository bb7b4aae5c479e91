"""The built-in tools that the model loads on demand."""

from collections.abc import Iterable, Iterator

from shello.agent.progress import Progress
from shello.agent.tool import Tool
from shello.agent.toolbox import LoadResult, loaded_message
from shello.agent.workspace import Workspace


class LazyTools:
    """A `ToolSource` of tools that have an `on_demand` title."""

    def __init__(self, workspace: Workspace, tools: Iterable[Tool]):
        self._workspace = workspace
        self._tools = {tool.spec.name: tool for tool in tools}
        self._loaded: dict[str, Tool] = {}

    def titles(self) -> dict[str, str]:
        return {name: tool.on_demand for name, tool in self._tools.items() if self.owns(name)}

    def owns(self, name: str) -> bool:
        return name in self._tools and bool(self._tools[name].offered_in(self._workspace))

    def load(self, name: str) -> LoadResult:
        yield from self.prepare(name)
        return loaded_message([name])

    def prepare(self, name: str) -> Iterator[Progress]:
        self._loaded[name] = self._tools[name]
        return iter(())

    def offered(self) -> dict[str, Tool]:
        return self._loaded
