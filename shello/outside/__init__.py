"""The MCP servers that bring outside tools. The SDK is imported when the first one starts."""

from shello.outside.records import Answer, Listing, ServerError
from shello.outside.servers import Server, Servers

__all__ = ["Answer", "Listing", "Server", "ServerError", "Servers"]
