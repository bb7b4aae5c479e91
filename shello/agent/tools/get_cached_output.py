"""The tool that reads part of a cached output, masked and within a budget."""

from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct, structs

from shello.agent.progress import LookingUp, Progress
from shello.agent.tool import ToolError, authorize_reading, define_tool
from shello.agent.untrusted import result_overhead
from shello.agent.workspace import Workspace
from shello.conversation.events import Evidence, ToolReturned
from truncation import CacheError, QueryError

MAX_RESULT_CHARS = 8000


class LookupArguments(Struct):
    cache_id: Annotated[str, Meta(description="Such as cmd_001")]
    lines: Annotated[str, Meta(description="+N (first), -N (last), +N,-M or N-M")] | None = None
    grep: Annotated[str, Meta(description="Regular expression; shows context")] | None = None
    jq: Annotated[str, Meta(description="Filter, for JSON output")] | None = None
    since: Annotated[str, Meta(description="03:10, ISO or 5m")] | None = None
    until: str | None = None


def run(arguments: LookupArguments, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    # Some models fill every optional argument with an empty string.
    asked = structs.asdict(arguments)
    query = {name: value for name, value in asked.items() if value and name != "cache_id"}
    try:
        output = workspace.outputs.open(arguments.cache_id)
        yield from authorize_reading(output.id, call_id, workspace)
        yield LookingUp(output.id, query)
        excerpt = workspace.outputs.look_up(
            output, MAX_RESULT_CHARS - result_overhead("", output.id), **query
        )
    except (CacheError, QueryError) as error:
        raise ToolError(str(error)) from error
    evidence = Evidence(output.id, excerpt.text, excerpt.shown)
    yield workspace.log.append(ToolReturned(call_id, evidence=evidence))


TOOL = define_tool(
    "get_cached_output",
    "Read more of an earlier output, yours or the user's, without running it again.",
    LookupArguments,
    run,
    read_only=True,
    served_over_mcp=True,
)
