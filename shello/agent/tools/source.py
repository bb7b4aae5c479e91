"""The tool that queries the user's sources. It is offered only where there are some."""

from collections.abc import Iterator
from datetime import UTC

from shello.agent.progress import Charted, Progress
from shello.agent.tool import ToolError, define_tool
from shello.agent.workspace import Workspace
from shello.sources.registry import SOURCE_TYPES
from shello.sources.request import SourceRequest, sources_of
from shello.text import one_line
from trust import holds_mask

MAX_DESCRIPTION_CHARS = 300


def run(arguments: SourceRequest, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    from shello.agent.sources import run_source

    is_search = arguments.name in sources_of("web", workspace.settings)  # which drops its masks
    if holds_mask(arguments.query) and not is_search:  # no match would pass for an answer
        raise ToolError("Refused: the query holds a mask, which the source does not know.")
    reply = yield from run_source(arguments, workspace, "model", call_id, UTC)
    yield reply.end
    if reply.chart:
        yield Charted(list(reply.chart))


def describe_sources(workspace: Workspace) -> str:
    """Returns the sources by type, with how each type is queried. It holds no address."""
    by_type: dict[str, list[str]] = {}
    for name, config in workspace.settings.document.sources.items():
        kind, about = SOURCE_TYPES[config.type], one_line(config.description, MAX_DESCRIPTION_CHARS)
        listings = "; ".join(f"{key} {query}".strip() for key, query in kind.listings.items())
        usage = f"{kind.title}. query: {kind.language}"
        usage += listings and f". list, and its query: {listings}"
        by_type.setdefault(usage, []).append(f"{name} ({about})" if about else name)
    text = "".join(f"\n{', '.join(names)}: {usage}" for usage, names in by_type.items())
    return text and workspace.masker.mask(text)


TOOL = define_tool(
    "source",
    "Query a source in its own language, or list its names so that you need not guess. Let it "
    "filter and count. Times are UTC. The reply is cached and digested like a command's output. "
    "The sources, by name:",
    SourceRequest,
    run,
    read_only=True,
    on_demand="query the user's metrics, logs, traces, alerts or web search",
    served_over_mcp=True,
    details=describe_sources,
)
