"""The tool that reads part of a cached output, masked and within a budget."""

import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta, Struct

from shello.agent.progress import LookingUp, Progress
from shello.agent.tool import ToolError, authorize_reading, define_tool
from shello.agent.untrusted import result_overhead
from shello.agent.workspace import Workspace
from shello.conversation.events import Asked, Evidence, ToolReturned
from truncation import CacheError, QueryError

MAX_RESULT_CHARS = 8000
SHOWN = "Shello has printed this look-up for the user. Do not repeat its lines."
_FILTERS = ("lines", "grep", "jq", "since", "until")
_ASKS_FOR_LINES = (
    r"(?i)\b(show|print|display|give me|(me|to|I) see)\b"
    r"(?! (me |us )?(why|how|if|whether|what)\b).{0,60}\b(lines?|rows|output|logs?|trace)\b"
)


class LookupArguments(Struct):
    cache_id: Annotated[str, Meta(description="Such as cmd_001")]
    lines: Annotated[str, Meta(description="+N (first), -N (last), +N,-M or N-M")] | None = None
    grep: Annotated[str, Meta(description="Regular expression; shows context")] | None = None
    jq: Annotated[str, Meta(description="Filter, for JSON output")] | None = None
    since: Annotated[str, Meta(description="03:10, ISO or 5m")] | None = None
    until: str | None = None


class ShowingArguments(LookupArguments):
    show: Annotated[bool, Meta(description="Print it for the user")] | None = None


def run(arguments: LookupArguments, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    # Some models fill every optional argument with an empty string.
    query = {name: value for name in _FILTERS if (value := getattr(arguments, name))}
    is_for_user = _is_for_user(arguments, workspace)
    note = SHOWN if is_for_user else ""
    try:
        output = workspace.outputs.open(arguments.cache_id)
        yield from authorize_reading(output.id, call_id, workspace)
        yield LookingUp(output.id, query, is_for_user)
        excerpt = workspace.outputs.look_up(
            output, MAX_RESULT_CHARS - result_overhead(note, output.id), **query
        )
    except (CacheError, QueryError) as error:
        raise ToolError(str(error)) from error
    evidence = Evidence(output.id, excerpt.text, excerpt.shown)
    yield workspace.log.append(ToolReturned(call_id, note, evidence))


def _is_for_user(arguments: LookupArguments, workspace: Workspace) -> bool:
    """Whether to print the lines: as the model says, or else by the wording of the question."""
    if not isinstance(arguments, ShowingArguments):
        return False
    if arguments.show is not None:
        return arguments.show
    asked = workspace.log.last(Asked)
    return bool(asked and not asked.is_pasted and re.search(_ASKS_FOR_LINES, asked.text))


TOOL = define_tool(
    "get_cached_output",
    "Read more of an earlier output, yours or the user's, without running it again.",
    LookupArguments,
    run,
    read_only=True,
    served_over_mcp=True,
)
# For the REPL. Elsewhere the answer is all that is read, so the model must quote the lines.
SHOWING_TOOL = define_tool(
    TOOL.spec.name, TOOL.spec.description, ShowingArguments, run, read_only=True
)
