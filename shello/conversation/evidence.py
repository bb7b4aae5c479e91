"""Works out from the log which output a model has been shown."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from shello.conversation.events import (
    Asked,
    CommandFinished,
    Event,
    Evidence,
    Told,
    ToolReturned,
    is_tool_call,
)


def evidence_shown(record: Sequence[Event], branch: str = "") -> Iterator[Evidence]:
    """Yields what one dialogue's model got as a tool's result, with a question, or from Shello."""
    own = [event for event in record if event.branch == branch]
    attached = {name for event in own if isinstance(event, Asked) for name in event.attached}
    for event in record:
        match event:
            case Told(evidence=Evidence() as evidence) if event.branch == branch:
                yield evidence
            case CommandFinished() if event.cache_id in attached:
                yield _with_findings(event)
            case CommandFinished() if event.branch == branch and is_tool_call(event.call_id):
                yield _with_findings(event)
            case ToolReturned() if event.branch == branch:
                if event.evidence and is_tool_call(event.call_id):
                    yield event.evidence


def _with_findings(finished: CommandFinished) -> Evidence:
    """A summary of metrics quotes no line, but each of its findings names one to cite."""
    lines = ((finding.line, finding.line) for finding in finished.findings)
    return replace(finished.evidence, shown=(*finished.evidence.shown, *lines))
