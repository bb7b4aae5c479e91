"""The built-in tools, one module each, and the toolbox of the main dialogue.

Each tool says whether it only reads, whether it loads on demand, and whether MCP serves it. All
these modules are imported at start-up, so a tool imports what is slow inside its `run`.
"""

from shello.agent.toolbox import Toolbox
from shello.agent.tools import (
    each,
    edit_file,
    get_cached_output,
    investigate,
    query,
    run_shell_command,
    search_history,
    source,
    triage,
)
from shello.agent.tools.lazy import LazyTools
from shello.agent.tools.mcp_tools import McpTools
from shello.agent.tools.notes import NoteTools
from shello.agent.workspace import Workspace

_TOOLS = (
    run_shell_command.TOOL,
    get_cached_output.TOOL,
    query.TOOL,
    triage.TOOL,
    source.TOOL,
    each.TOOL,
    edit_file.TOOL,
    search_history.TOOL,
)

# These are always in the prompt, and are all that sub-agents, plans and watches get.
CORE_TOOLS = tuple(tool for tool in _TOOLS if not tool.on_demand)
BUILTIN_TOOLS = (*_TOOLS, investigate.tool(subagent_tools=CORE_TOOLS))


def standard_toolbox(workspace: Workspace, *, shows_lookups: bool = False) -> Toolbox:
    """Returns the core tools, with the others, MCP servers' tools and notes ready to load."""
    lazy = LazyTools(workspace, (tool for tool in BUILTIN_TOOLS if tool.on_demand))
    tools = (*CORE_TOOLS, get_cached_output.SHOWING_TOOL) if shows_lookups else CORE_TOOLS
    return Toolbox(workspace, tools, (lazy, McpTools(workspace), NoteTools(workspace, lazy)))
