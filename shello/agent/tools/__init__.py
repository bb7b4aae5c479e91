"""The tool registry. Each tool is one module."""

from shello.agent.tools.toolbox import Toolbox, standard_toolbox

__all__ = ["Toolbox", "standard_toolbox"]
