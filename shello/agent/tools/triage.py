"""The tool that ranks the suspects of an incident."""

from collections.abc import Iterator

from msgspec.structs import replace

from shello.agent.progress import Progress
from shello.agent.tool import ToolError, define_tool
from shello.agent.workspace import Workspace
from shello.triage.request import TriageRequest
from truncation import CacheError


def run(arguments: TriageRequest, call_id: str, workspace: Workspace) -> Iterator[Progress]:
    from shello.agent.fleet.authorize import Caller
    from shello.agent.triage import run_triage
    from truncation.text.inputs import InputError

    hosts = tuple(filter(None, arguments.hosts))  # some models fill in every argument
    try:
        yield from run_triage(replace(arguments, hosts=hosts), workspace, Caller("model", call_id))
    except (CacheError, InputError) as error:
        raise ToolError(str(error)) from error


TOOL = define_tool(
    "triage",
    "Find what is broken and what changed, in seconds. Give one of: a Kubernetes namespace, "
    "all_namespaces, hosts, an input, or nothing for this host. It only reads. Returns ranked "
    "suspects, causes before effects, with lines to cite. Check the first before you answer.",
    TriageRequest,
    run,
    read_only=True,
    on_demand="rank what is broken, and what changed, in a namespace, host or bundle",
    served_over_mcp=True,
)
